package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"shc/modules/cli/screen"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/project"
)

// chosenFiles are the flags that say which stacks validate, plan, deploy and down are for.
type chosenFiles struct {
	project.Options
	dir       string
	noNetwork bool
	cmd       *cobra.Command
}

var fileFlags = []string{"file", "dir", "stack", "only", "no-network"}

func (f *chosenFiles) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.cmd = cmd
	flags.StringArrayVarP(&f.Chosen, "file", "f", nil, "read this compose `file` or shc.yaml, and its folder, in place of the current folder; further compose files are laid over it")
	flags.StringVar(&f.dir, "dir", "", "take each folder in this `root` for a stack")
	flags.StringVar(&f.Stack, "stack", "", "the stack's `name` (default: the file's name, else the folder's)")
	flags.StringSliceVar(&f.Only, "only", nil, "with --dir, only the folders or stacks of these `names`")
	flags.BoolVar(&f.noNetwork, "no-network", false, "with --dir, leave the virtual network of network.yaml as it is")
}

func (f *chosenFiles) check() error {
	given := f.cmd.Flags().Changed
	for _, name := range []string{"file", "stack", "service", "idempotency-key", "expected-revision", "wait"} {
		if f.dir != "" && given(name) && f.cmd.Flag(name).Value.String() != f.cmd.Flag(name).DefValue {
			return misuse(f.cmd, "--%s is for one stack, and cannot go with --dir", name)
		}
	}
	switch {
	case f.dir == "" && (given("only") || given("no-network")):
		return misuse(f.cmd, "--only and --no-network go with --dir")
	case given("only") && len(f.Only) == 0:
		return misuse(f.cmd, "--only is empty")
	}
	return nil
}

func lookUpEnv(name string) (string, error) {
	if value, set := os.LookupEnv(name); set {
		return value, nil
	}
	return "", manifest.ErrUnset
}

// read returns the stacks, whose problems have paths that start at the current folder.
func (f *chosenFiles) read() (*project.Tree, []errs.Finding, error) {
	if err := f.check(); err != nil {
		return nil, nil, err
	}
	o, given := f.Options, cmp.Or(f.dir, filepath.Dir(append(f.Chosen, ".")[0]))
	o.Env, o.Chosen = lookUpEnv, nil
	for _, file := range f.Chosen {
		inside, err := filepath.Rel(given, file)
		if err != nil || !filepath.IsLocal(inside) || isFolder(file) {
			return nil, nil, misuse(f.cmd, "--file %q is not a file in %s", file, given)
		}
		o.Chosen = append(o.Chosen, filepath.ToSlash(inside))
	}
	root, err := openFolder(given)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	tree := &project.Tree{}
	if f.dir == "" {
		tree.Stacks = []*project.Stack{project.ReadStack(root.FS(), ".", filepath.Base(root.Name()), o)}
	} else if tree, err = project.ReadTree(root.FS(), o); err != nil {
		return nil, nil, err
	}
	problems := tree.Problems()
	for i, problem := range problems {
		if problem.File != "" {
			problems[i].File = filepath.Join(given, problem.File)
		}
	}
	return tree, problems, nil
}

// readValid refuses files that have any problem.
func (f *chosenFiles) readValid() (*project.Tree, error) {
	tree, problems, err := f.read()
	if err == nil {
		err = project.Refusal(problems)
	}
	return tree, err
}

// validated is one line of validate's answer.
type validated struct {
	Stack  string   `json:"stack"`
	Folder string   `json:"folder"`
	OK     bool     `json:"ok"`
	Grants []string `json:"grants"`
}

func (s *session) validate() *cobra.Command {
	var files chosenFiles
	cmd := s.offline("validate", "Check the files that deploy would read, with no server", func(context.Context, []string) error {
		tree, problems, err := files.read()
		if err != nil {
			return err
		}
		verdicts, rows := []validated{}, [][]string{}
		for _, stack := range tree.Stacks {
			verdict := "ok"
			if len(stack.Problems) > 0 {
				verdict = fmt.Sprint("problems: ", len(stack.Problems))
			} else if stack.Request.App != "" {
				verdict += "; the server checks it against the app " + stack.Request.App
			}
			if len(stack.Grants) > 0 {
				verdict += "; needs the grants " + strings.Join(stack.Grants, ", ")
			}
			verdicts = append(verdicts, validated{stack.Name, stack.Folder, len(stack.Problems) == 0, append([]string{}, stack.Grants...)})
			rows = append(rows, []string{stack.Name, verdict})
		}
		if err := s.out.print(verdicts, screen.Columns(rows...)...); err != nil {
			return err
		}
		return project.Refusal(problems)
	})
	files.register(cmd)
	cmd.Flags().StringVar(&files.Service, "service", "", "also check that the compose files have the service of this `name`; the server does so for an app of the catalogue")
	acceptReplace(cmd)
	return cmd
}

// acceptReplace lets a script give all four commands the same flags.
func acceptReplace(cmd *cobra.Command) {
	cmd.Flags().Bool("replace", false, "changes nothing here, and is for deploy")
}
