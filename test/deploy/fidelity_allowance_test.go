package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shc/test/world"
)

// rewrite is something that shc does on purpose, and Compose does not.
type rewrite struct {
	// page, in docs, must have the words.
	page, words string
	// differences has lines of PROJECT/SUBJECT FIELD | COMPOSE'S VALUE | SHC'S VALUE, with - for absent.
	differences string
}

// These stand for what is not the same in each run, or in each subject. {any} is a container, a network or a volume.
var placeholders = strings.NewReplacer(
	`\{any\}`, `\w+/[^ ]+`, `\{container\}`, `\w+/\w+\.\d`, `\{word\}`, `[\w-]+`, `\{n\}`, `\d+`,
	`\{id\}`, `[a-z2-7]{12}`, `\{hex\}`, `[0-9a-f]{32,64}`, `\{path\}`, `/[\w/.-]+`, `\{version\}`, `[\d.]*`, `\{conditions\}`, `[\w:,]*`,
)

type allowance struct {
	line    string
	pattern *regexp.Regexp
}

func allowances(t *testing.T) (all []allowance) {
	t.Helper()
	expected := slices.Clone(rewrites)
	if world.Docker(t, "info", "--format", "{{.CgroupVersion}}") == "1" {
		expected = append(expected, onCgroupV1)
	}
	for _, r := range expected {
		page, err := os.ReadFile(filepath.Join("..", "..", "docs", r.page))
		if !strings.Contains(strings.Join(strings.Fields(string(page)), " "), r.words) {
			t.Errorf("docs/%s no longer says %q (%v)", r.page, r.words, err)
		}
		for line := range strings.Lines(strings.TrimSpace(r.differences)) {
			for _, line := range expanded(strings.TrimSpace(line)) {
				all = append(all, allowance{line, regexp.MustCompile("^" + placeholders.Replace(regexp.QuoteMeta(line)) + "$")})
			}
		}
	}
	return all
}

var choices = regexp.MustCompile(`\(([^()]*)\)`)

// expanded makes a line for each choice in (a,b), so that each must occur. Groups that read the same take the same choice.
func expanded(line string) (lines []string) {
	match := choices.FindStringSubmatch(line)
	if match == nil {
		return []string{line}
	}
	for choice := range strings.SplitSeq(match[1], ",") {
		lines = append(lines, expanded(strings.ReplaceAll(line, match[0], choice))...)
	}
	return lines
}
