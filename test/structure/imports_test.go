// Package structure tests the shape of the code, and keeps the generated reference current.
package structure

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	root         = "../.."
	modulePrefix = "shc/modules/"
)

// graph maps each package, by its path below modules/, to what it imports outside its tests.
type graph map[string][]string

func readGraph(t *testing.T) graph {
	t.Helper()
	found, modules := graph{}, os.DirFS(path.Join(root, "modules"))
	err := fs.WalkDir(modules, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			found[path.Dir(name)] = append(found[path.Dir(name)], importsOf(t, path.Join(root, "modules", name))...)
		}
		return err
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("found %d packages: %v", len(found), err)
	}
	for name, imports := range found {
		slices.Sort(imports)
		found[name] = slices.Compact(imports)
	}
	return found
}

func importsOf(t *testing.T, file string) (imports []string) {
	t.Helper()
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range parsed.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		if err != nil {
			t.Fatal(err)
		}
		imports = append(imports, imported)
	}
	return imports
}

// reach returns what a package imports, itself or through other modules.
func (g graph) reach(name string) []string {
	reached := slices.Clone(g[name])
	for i := 0; i < len(reached); i++ {
		if inner, ours := strings.CutPrefix(reached[i], modulePrefix); ours {
			for _, imported := range g[inner] {
				if !slices.Contains(reached, imported) {
					reached = append(reached, imported)
				}
			}
		}
	}
	return reached
}

// moduleOf returns the module that a package belongs to. Each folder of platform is one.
func moduleOf(name string) string {
	parts := strings.Split(name, "/")
	if parts[0] == "platform" && len(parts) > 1 {
		return path.Join(parts[:2]...)
	}
	return parts[0]
}

// under reports whether an import path is one of the trees, or inside one.
func under(imported string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return strings.HasPrefix(imported+"/", tree+"/") })
}
