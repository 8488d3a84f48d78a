package structure

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shc/modules/platform/errs"
)

var update = flag.Bool("update", false, "write the generated docs")

const referenceHead = "<!-- Generated from modules/platform/errs by `make docs`. -->\n\n# Error codes\n\n" +
	"A code is `X`, or `A` for an audit event, then an HTTP status, a serial and six letters.\n" +
	"Codes never change, so scripts can match on them. Every error has a hint: the one below, or one for its own cause.\n"

func errorReference() string {
	var failures, events strings.Builder
	for _, entry := range errs.Catalogue() {
		if entry.Code[0] == 'A' {
			fmt.Fprintf(&events, "| `%s` | %s |\n", entry.Code, entry.Title)
		} else {
			fmt.Fprintf(&failures, "| `%s` | %s | %s | %s |\n", entry.Code, entry.Title, entry.Meaning, entry.Hint)
		}
	}
	return referenceHead +
		"\n## Errors\n\n| Code | Title | Meaning | Hint |\n|---|---|---|---|\n" + failures.String() +
		"\n## Audit events\n\n| Code | Event |\n|---|---|\n" + events.String()
}

func requireGenerated(t *testing.T, name, want string) {
	t.Helper()
	page := filepath.Join(root, "docs", name)
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if text, err := os.ReadFile(page); err != nil || string(text) != want {
		t.Errorf("docs/%s is not what the code gives (%v); run `make docs`", name, err)
	}
}

func TestErrorReferenceIsCurrent(t *testing.T) { requireGenerated(t, "errors.md", errorReference()) }

func TestCodesAreWellFormedAndUnique(t *testing.T) {
	form := regexp.MustCompile(`^([XA]\d{6})([A-Z]{6})$`)
	holders := map[string]errs.Code{}
	for _, entry := range errs.Catalogue() {
		parts := form.FindStringSubmatch(string(entry.Code))
		if parts == nil || http.StatusText(entry.Code.Status()) == "" || entry.Title == "" || entry.Code[0] == 'X' && (entry.Meaning == "" || entry.Hint == "") {
			t.Errorf("malformed entry %+v", entry)
			continue
		}
		for _, part := range parts[1:] {
			if other, taken := holders[part]; taken {
				t.Errorf("%s and %s share %s", other, entry.Code, part)
			}
			holders[part] = entry.Code
		}
	}
}

func TestCatalogueListsEveryCode(t *testing.T) {
	declared := declaredCodes(t)
	for name, code := range declared {
		if !slices.ContainsFunc(errs.Catalogue(), func(entry errs.Entry) bool { return entry.Code == code }) {
			t.Errorf("errs.%s is not in the catalogue", name)
		}
	}
	if len(declared) != len(errs.Catalogue()) {
		t.Errorf("%d constants of type Code, but %d entries", len(declared), len(errs.Catalogue()))
	}
}

// declaredCodes reads the source, since a program cannot list its constants.
func declaredCodes(t *testing.T) map[string]errs.Code {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(root, "modules", "platform", "errs", "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	codes := map[string]errs.Code{}
	for _, file := range files {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(parsed) {
			if spec, ok := node.(*ast.ValueSpec); ok && fmt.Sprint(spec.Type) == "Code" {
				addCodes(codes, spec)
			}
		}
	}
	return codes
}

func addCodes(codes map[string]errs.Code, spec *ast.ValueSpec) {
	for i, value := range spec.Values {
		if literal, ok := value.(*ast.BasicLit); ok {
			codes[spec.Names[i].Name] = errs.Code(strings.Trim(literal.Value, `"`))
		}
	}
}
