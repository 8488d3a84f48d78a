package chaos

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"shc/modules/client"
)

// stack is what a tenant has been told about a slot. Only the operation whose turn it is changes it.
type stack struct {
	slot
	api            *client.Client
	bundle, ledger string

	stage stage
	// good has the settings of each good revision, and revision is the last one's number.
	good     []settings
	revision int
	// generations has the revision that last replaced each service, or 0 for an install.
	generations map[string]int
	password    string
	// hashes has each label shc.hash that an audit has seen, by what its container answers with.
	hashes map[string]string
	values values
}

func newStack(t *testing.T, s slot, api *client.Client, bundle, ledgers string) *stack {
	t.Helper()
	ledger := filepath.Join(ledgers, s.name)
	if err := os.Mkdir(ledger, 0o755); err != nil {
		t.Fatal(err)
	}
	return &stack{slot: s, api: api, bundle: bundle, ledger: ledger, hashes: map[string]string{}}
}

func (s *stack) exists() bool { return s.stage >= installed }

func (s *stack) live() settings { return s.good[len(s.good)-1] }

func (s *stack) copies() int { return max(1, len(s.nodes)) }

// gateways are the nodes that serve the stack.
func (s slot) gateways() []string {
	if s.runtime == "swarm" {
		return nodes[:1]
	}
	return s.nodes
}

// promote follows an install, an upgrade or a rollback that succeeded.
func (s *stack) promote(v verb, next settings, revision int) {
	if v.installs() {
		s.good, s.generations = nil, map[string]int{}
	} else {
		for service, mark := range next.marks {
			if mark != s.live().marks[service] {
				s.generations[service] = revision
			}
		}
	}
	s.stage, s.good, s.revision = s.stage.after(v), append(s.good, next), revision
}

// forgetData follows the deletion of the slot's volumes and secrets.
func (s *stack) forgetData() {
	s.stage, s.password = empty, ""
	s.values.forget()
}

// requireSigned empties a page of the ledger, which must have only those names: each at most once for each copy, and just that if whole.
func (s *stack) requireSigned(page string, names []string, whole bool) error {
	path := filepath.Join(s.ledger, page)
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.Remove(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	signed, due := strings.Fields(string(text)), slices.Repeat(names, s.copies())
	for _, name := range signed {
		at := slices.Index(due, name)
		if at < 0 {
			return fmt.Errorf("%s ran once too often: the ledger has %v", name, signed)
		}
		due = slices.Delete(due, at, at+1)
	}
	if whole && len(due) > 0 {
		return fmt.Errorf("%v did not run: the ledger has %v", due, signed)
	}
	return nil
}

// values are those that a slot's stores have acknowledged, by the gateway that they went through.
type values struct {
	mu sync.Mutex
	// era counts the deletions of the data.
	era   int
	taken map[string][]string
}

// begin comes before a write, and returns what to call once it is acknowledged.
func (v *values) begin(gateway, value string) (acknowledged func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	era := v.era
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.taken == nil {
			v.taken = map[string][]string{}
		}
		if era == v.era {
			v.taken[gateway] = append(v.taken[gateway], value)
		}
	}
}

func (v *values) through(gateway string) []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.taken[gateway])
}

func (v *values) forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.era, v.taken = v.era+1, nil
}
