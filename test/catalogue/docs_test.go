package catalogue

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"shc/test/world"
)

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileName = regexp.MustCompile(`^(?:#|<!--) (\S+/\S+)`)
)

// On each page a block that starts with a path is saved, a sh block is run, and a text block has
// lines that the last one must have printed, in that order.
func TestTheAuthorsPagesDoAsTheySay(t *testing.T) {
	world.OneIn(t, 3)
	withImages(t, "postgres", "static-site")
	pages, _ := filepath.Glob("../../docs/app-development/*.md")
	if len(pages) != 6 {
		t.Fatalf("the pages are %q", pages)
	}
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			blocks := fenced.FindAllStringSubmatch(string(text), -1)
			if err != nil || len(blocks) == 0 || blocks[len(blocks)-1][1] != "text" {
				t.Fatalf("the page does not end its examples with what they print (%v)", err)
			}
			r := &reader{server: (&world.Server{Flags: []string{"--http=127.0.0.1:80", "--https=off"}}).Start(t), dir: world.Folder(t, "home", nil)}
			for _, block := range blocks {
				r.follow(t, block[1], block[2])
			}
		})
	}
}

type reader struct {
	server       *world.Server
	dir, printed string
}

func (r *reader) follow(t *testing.T, language, block string) {
	t.Helper()
	switch name := fileName.FindStringSubmatch(block); {
	case language == "sh":
		shell := exec.Command("sh", "-ec", block)
		shell.Dir, shell.Env = r.dir, append(os.Environ(), "PATH="+filepath.Dir(world.Program("shc"))+":"+os.Getenv("PATH"), "SHC_URL="+r.server.URL, "SHC_TOKEN="+r.server.Token)
		result := world.Run(shell)
		if r.printed = result.Stdout; result.Code != 0 {
			t.Fatalf("%s%s", block, result)
		}
	case language == "text":
		for line := range strings.Lines(block) {
			_, rest, found := strings.Cut(r.printed, strings.TrimSpace(line))
			if !found {
				t.Fatalf("%q is missing from:\n%s", line, r.printed)
			}
			r.printed = rest
		}
	case name == nil:
		t.Fatalf("nothing runs this example:\n%s", block)
	default:
		path := filepath.Join(r.dir, name[1])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(block), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}
