package structure

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const architecture = root + "/docs/architecture.md"

var (
	inCode = regexp.MustCompile("`([^`\n]+)`")
	// A path, and then perhaps names that its file declares.
	place    = regexp.MustCompile(`^(\w+/[\w./]*)(?:: (.+))?$`)
	stepKind = regexp.MustCompile(`^[a-z]+\.[a-z-]+$`)
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheArchitectureHasEveryModuleInItsTier(t *testing.T) {
	page := readPage(t, architecture)
	for name := range readGraph(t) {
		tier, _ := tierOf(moduleOf(name))
		row := fmt.Sprintf("(?m)^\\| %s \\|[^|]*`%s`", strings.Replace(fmt.Sprint(tier), "-1", "below", 1), moduleOf(name))
		if !regexp.MustCompile(row).MatchString(page) {
			t.Errorf("%s has no row for %s in its tier", architecture, moduleOf(name))
		}
	}
}

func TestWhatThePagesOnTheCodeNameExists(t *testing.T) {
	flows, _ := filepath.Glob(root + "/docs/flows/*.md")
	if len(flows) == 0 {
		t.Fatal("there are no flows")
	}
	sources, _ := filepath.Glob(root + "/modules/*/*.go")
	var code strings.Builder
	for _, source := range sources {
		code.WriteString(readPage(t, source))
	}
	for _, page := range append(flows, architecture) {
		for _, span := range inCode.FindAllStringSubmatch(readPage(t, page), -1) {
			if named := place.FindStringSubmatch(span[1]); named != nil {
				if err := checkPlace(named[1], named[2]); err != nil {
					t.Errorf("%s: %v", page, err)
				}
			} else if page != architecture && stepKind.MatchString(span[1]) && !strings.Contains(code.String(), `"`+span[1]+`"`) {
				t.Errorf("%s: there is no step %s", page, span[1])
			}
		}
	}
}

func checkPlace(name, wanted string) error {
	file := filepath.Join(root, "modules", name)
	if _, err := os.Stat(file); err != nil {
		file = filepath.Join(root, name)
	}
	if _, err := os.Stat(file); err != nil || wanted == "" {
		return err
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	declared := declaredIn(parsed)
	for one := range strings.SplitSeq(wanted, ", ") {
		if !slices.Contains(declared, one) {
			return fmt.Errorf("%s does not declare %s", name, one)
		}
	}
	return nil
}

func declaredIn(file *ast.File) (names []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch declaration := node.(type) {
		case *ast.FuncDecl:
			names = append(names, declaration.Name.Name)
		case *ast.TypeSpec:
			names = append(names, declaration.Name.Name)
		case *ast.ValueSpec:
			names = append(names, declaration.Names[0].Name)
		default:
			return true
		}
		return false
	})
	return names
}
