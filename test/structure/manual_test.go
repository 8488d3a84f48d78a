package structure

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manual returns the text of the README and of each page of the docs, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"README.md", "CHANGELOG.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are well formed
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = string(text)
		}
	}
	return pages
}

func anchorsOf(page string) (anchors []string) {
	signs := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(signs.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsSomewhereAndTheReadmeToEveryPage(t *testing.T) {
	pages, readme := manual(t), filepath.Join(root, "README.md")
	fromReadme := []string{readme}
	for path, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchorsOf(pages[target]), link[2]) {
				t.Errorf("%s: the link %s leads nowhere", path, link[0][1:])
			} else if path == readme {
				fromReadme = append(fromReadme, target)
			}
		}
	}
	for path := range pages {
		if !slices.Contains(fromReadme, path) {
			t.Errorf("the README has no link to %s", path)
		}
	}
}

func TestTheManualsCommandsParse(t *testing.T) {
	blocks, commands := regexp.MustCompile("(?ms)^```sh\n.*?^```$"), regexp.MustCompile(`(?m)(?:^|&& )(?:sudo )?(shc [^#&\n]*)`)
	for path, text := range manual(t) {
		script := strings.ReplaceAll(strings.Join(blocks.FindAllString(text, -1), "\n"), "\\\n", "")
		for _, command := range commands.FindAllStringSubmatch(script, -1) {
			if err := parse(command[1]); err != nil {
				t.Errorf("%s: %s: %v", path, command[1], err)
			}
		}
	}
}
