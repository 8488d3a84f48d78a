package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// checks each compare two accounts of the installation.
var checks = map[string]func(*rig) error{
	"deployments": (*rig).checkDeployments,
	"stacks":      (*rig).checkStacks,
	"replicas":    (*rig).checkReplicas,
	"objects":     (*rig).checkObjects,
	"routes":      (*rig).checkRoutes,
	"pages":       (*rig).checkPages,
	"quotas":      (*rig).checkQuotas,
	"secrets":     (*rig).checkSecrets,
	"values":      (*rig).checkValues,
	"ledgers":     (*rig).checkLedgers,
}

// requireAgreement gives healing and the sweep their time, until one audit passes every check.
func (r *rig) requireAgreement() {
	began := time.Now()
	for told := began; ; time.Sleep(time.Second) {
		err := r.audit()
		switch {
		case err == nil:
			r.logf("all agrees after %.0fs", time.Since(began).Seconds())
			return
		case time.Since(began) > patience:
			r.t.Errorf("%s after the last fault:\n%v", patience, err)
			return
		case time.Since(told) > time.Minute:
			told = time.Now()
			r.logf("still waiting:\n%v", err)
		}
	}
}

func (r *rig) audit() (all error) {
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		if err := checks[name](r); err != nil {
			all = errors.Join(all, fmt.Errorf("%s: %w", name, err))
		}
	}
	return all
}

// same compares two lists in any order.
func same(what string, got, want []string) error {
	var lines []string
	want = slices.Clone(want)
	for _, line := range got {
		if at := slices.Index(want, line); at >= 0 {
			want = slices.Delete(want, at, at+1)
		} else {
			lines = append(lines, "extra:   "+line)
		}
	}
	for _, line := range want {
		lines = append(lines, "missing: "+line)
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("%s:\n  %s", what, strings.Join(lines, "\n  "))
}

// line joins values with spaces.
func line(values ...any) string { return strings.TrimSpace(fmt.Sprintln(values...)) }

// rows returns the columns of each row as a line.
func (r *rig) rows(from string, columns ...string) []string {
	return r.server.Query(r.t, "SELECT '' || "+strings.Join(columns, " || ' ' || ")+" FROM "+from)
}

// existing returns the slots that should have a stack.
func (r *rig) existing() []*stack {
	return slices.DeleteFunc(slices.Clone(r.stacks), func(s *stack) bool { return !s.exists() })
}
