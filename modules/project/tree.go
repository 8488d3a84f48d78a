package project

import (
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Tree is a folder of stacks.
type Tree struct {
	// Stacks are in the order of their names.
	Stacks []*Stack
	// Network is nil if the root has no network.yaml.
	Network *wire.Network
	// problems are those of the whole.
	problems []errs.Finding
}

// Problems returns those of the whole and of every stack.
func (t *Tree) Problems() []errs.Finding {
	problems := slices.Clone(t.problems)
	for _, s := range t.Stacks {
		problems = append(problems, s.Problems...)
	}
	return problems
}

// ReadTree takes each folder at the top of root that is not hidden, and has YAML files, for a stack.
func ReadTree(root fs.FS, o Options) (*Tree, error) {
	entries, err := fs.ReadDir(root, ".")
	if err != nil {
		return nil, errs.InvalidFiles.Newf("cannot read the folder: %v", errs.WithoutPath(err))
	}
	t := &Tree{}
	o.Only = slices.Clone(o.Only)
	for i, name := range o.Only {
		o.Only[i] = path.Clean(strings.TrimSpace(name)) // as a shell completes it
	}
	for _, entry := range entries {
		name := entry.Name()
		switch info, err := fs.Stat(root, name); {
		case strings.HasPrefix(name, "."):
		case err != nil && len(o.Only) == 0: // a link that leads out may be a stack
			t.problems = append(t.problems, errs.Finding{File: name, Message: "cannot be read: " + errs.WithoutPath(err).Error()})
		case err == nil && info.IsDir():
			t.Stacks = append(t.Stacks, &Stack{Folder: name, Options: o, root: root})
		case strings.EqualFold(name, "network.yaml") || strings.EqualFold(name, "network.yml"):
			t.readNetwork(root, name)
		}
	}
	t.each(func(s *Stack) {
		if !s.identify(s.Folder, false) || len(o.Only) > 0 && !slices.Contains(o.Only, s.Folder) && !slices.Contains(o.Only, s.Name) {
			s.root = nil
			return
		}
		s.load()
	})
	t.Stacks = slices.DeleteFunc(t.Stacks, func(s *Stack) bool { return s.root == nil })
	slices.SortStableFunc(t.Stacks, func(a, b *Stack) int { return strings.Compare(a.Name, b.Name) })
	t.check()
	return t, t.requireChosen(o.Only)
}

func (t *Tree) each(act func(*Stack)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range t.Stacks {
		group.Go(func() error { act(s); return nil })
	}
	_ = group.Wait() // none fails
}

func (t *Tree) readNetwork(root fs.FS, name string) {
	content, err := input.ReadStart(root, name)
	network, faults := manifest.ReadNetwork(name, content)
	if err != nil {
		faults = []errs.Finding{{File: name, Message: "cannot be read: " + errs.WithoutPath(err).Error()}}
	} else if t.Network != nil {
		faults = append(faults, errs.Finding{File: name, Message: "is the second network file; keep one"})
	}
	t.Network, t.problems = &network, append(t.problems, faults...)
}

func (t *Tree) requireChosen(only []string) error {
	for _, name := range only {
		if !slices.ContainsFunc(t.Stacks, func(s *Stack) bool { return s.Name == name || s.Folder == name }) {
			return errs.NotFound.Newf("--only %.60q is neither a stack's folder nor its name", name).Hint("check its spelling, or leave out --only")
		}
	}
	if len(t.Stacks) == 0 && t.Network == nil {
		return errs.InvalidFiles.Newf("no folder there holds a stack").Hint("for the folder itself, leave out --dir")
	}
	return nil
}

func (t *Tree) check() {
	for i, s := range t.Stacks {
		if i > 0 && s.Name != "" && t.Stacks[i-1].Name == s.Name {
			s.problem("", "is stack %s, and so is %s", s.Name, t.Stacks[i-1].Folder)
		}
		for _, joined := range slices.Compact(slices.Sorted(slices.Values(s.Segments))) {
			if name, segment, _ := strings.Cut(joined, "/"); t.Network != nil && name == t.Network.Name && !s.NamesOnly && !slices.Contains(t.Network.Segments[segment].Stacks, s.Name) {
				s.problem("", "joins %s, which network.yaml does not grant to stack %s", joined, s.Name)
			}
		}
	}
	if _, cycle := t.Order(nil); cycle != nil {
		t.problems = append(t.problems, errs.Finding{Field: "integrate", Message: "the stacks plug into each other in a circle: " + strings.Join(cycle, " → ")})
	}
}

// Order returns the stacks by name, but each after its providers and those that after lists for it; or else a cycle.
func (t *Tree) Order(after map[string][]string) (ordered []*Stack, cycle []string) {
	needs, byName := map[string][]string{}, map[string]*Stack{}
	for _, s := range t.Stacks {
		byName[s.Name] = s
	}
	for name, s := range byName {
		needs[name] = slices.DeleteFunc(slices.Concat(s.Providers(), after[name]), func(other string) bool { return byName[other] == nil })
		slices.Sort(needs[name])
	}
	names, cycle := spec.Sorted(needs)
	for _, name := range names {
		ordered = append(ordered, byName[name])
	}
	return ordered, cycle
}
