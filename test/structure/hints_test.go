package structure

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"shc/modules/api"
	"shc/modules/narrate"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// hints returns the text of each, by the module that gives it.
func hints(t *testing.T) map[string][]string {
	t.Helper()
	found, modules := map[string][]string{}, path.Join(root, "modules")
	for _, entry := range errs.Catalogue() {
		found["errs"] = append(found["errs"], entry.Hint)
	}
	err := fs.WalkDir(os.DirFS(modules), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(modules, name), nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if text, ok := hintText(node); ok {
				found[path.Dir(name)] = append(found[path.Dir(name)], text)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func hintText(node ast.Node) (string, bool) {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "", false
	}
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	literal, isLiteral := call.Args[0].(*ast.BasicLit)
	if !isMethod || !isLiteral || method.Sel.Name != "Hint" {
		return "", false
	}
	text, err := strconv.Unquote(literal.Value)
	return text, err == nil
}

func hasFlag(cmd *cobra.Command, flag string) bool {
	const tars = "--numeric-owner"
	filledIn := strings.Contains(flag, "%") || strings.HasSuffix(flag, "-")
	return cmd.Flag(flag[2:]) != nil || flag == "--help" || flag == tars || filledIn
}

func TestHintsNameRealCommandsThatEachDoorCanWord(t *testing.T) {
	tree := commandTree()
	every := slices.Collect(commandsUnder(tree))
	programs := slices.DeleteFunc(slices.Clone(every), func(cmd *cobra.Command) bool { return cmd.Name() != "serve" && cmd.Name() != "agent" })
	for module, texts := range hints(t) {
		local := slices.Contains([]string{"cli", "client", "server", "agent", "project"}, module) // only the command line shows these
		for _, text := range texts {
			commands, flags := narrate.Mentions(text)
			for _, words := range commands {
				cmd, rest, _ := tree.Find(words)
				if cmd.HasSubCommands() && cmd.Name() != "deployments" && !strings.HasPrefix(words[0], "%") ||
					slices.ContainsFunc(rest, func(word string) bool { return strings.HasPrefix(word, "--") && !hasFlag(cmd, word) }) {
					t.Errorf("%s: %q names a command or a flag that shc lacks", module, text)
				} else if name, _ := narrate.CommandName(words); !local && "shc "+name != cmd.CommandPath() {
					t.Errorf("%s: %q needs an entry in narrate.Commands", module, text)
				}
			}
			for _, flag := range flags {
				has := func(cmd *cobra.Command) bool { return hasFlag(cmd, flag) }
				if _, worded := narrate.Flags[flag]; !slices.ContainsFunc(every, has) {
					t.Errorf("%s: %q names a flag that shc lacks", module, text)
				} else if !local && !worded && !slices.ContainsFunc(programs, has) {
					t.Errorf("%s: %q needs %s in narrate.Flags", module, text, flag)
				}
			}
		}
	}
}

func TestTheAPIHasWhatItsHintsName(t *testing.T) {
	reply := httptest.NewRecorder()
	api.New(nil, nil, nil, api.Access{}, slog.New(slog.DiscardHandler)).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	parameter := regexp.MustCompile(`\{\w+\}`)
	var document struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal(parameter.ReplaceAll(reply.Body.Bytes(), []byte("NAME")), &document); err != nil {
		t.Fatal(err)
	}
	door := narrate.API(spec.Scope{Tenant: "NAME", Environment: "NAME"})
	for name, wording := range narrate.Commands {
		method, call, _ := strings.Cut(door.Reword(errs.Conflict.Newf("").Hint("`shc %s`", name)).Next, " ")
		if wording.API != "" && document.Paths[call][strings.ToLower(method)] == nil {
			t.Errorf("%s is worded as %s %s, which the API lacks", name, method, call)
		}
	}
	for flag, wording := range narrate.Flags {
		if strings.HasPrefix(wording.API, "`") && !strings.Contains(reply.Body.String(), strings.ReplaceAll(wording.API, "`", `"`)) {
			t.Errorf("%s is worded as %s, which the API lacks", flag, wording.API)
		}
	}
}
