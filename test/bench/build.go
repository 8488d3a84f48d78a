package main

import (
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"shc/test/world"
)

const contextBytes, contextFiles = 100e6, 2000

// builder is one way to build a folder and run it.
type builder struct {
	contender
	stack stack
	// first, edited and same are the times for new files, for one changed file, and for no change.
	first, edited, same sample
}

// building is Compose with --build, without which it would keep the first image.
type building struct{ compose }

func (c building) up(s stack) error {
	cmd := exec.Command(c.program, "--project-name", s.name, "up", "-d", "--wait", "--build")
	cmd.Dir = s.dir
	return run(cmd)
}

func (c building) again(s stack) error { return c.up(s) }

func raceBuilds(b bench) (missed bool) {
	server := b.serve()
	both := []*builder{{contender: shc{console{}, server}}, {contender: building{compose{b.compose, b.engine}}}}
	for turn := range b.runs * len(both) {
		one := both[turn%len(both)]
		one.stack = largeContext()
		one.first = append(one.first, one.time(one.up, "first"))
		one.edited = append(one.edited, one.time(one.again, "second"))
		one.same = append(one.same, one.time(one.again, "second"))
		must(one.down(one.stack))
		must(os.RemoveAll(one.stack.dir))
	}
	fmt.Print("\n| A build context of 100 MB | shc | Compose | Compose ÷ shc |\n|---|---|---|---|\n")
	row := func(title string, ours, theirs sample) {
		fmt.Printf("| %s | %s | %s | %.2fx |\n", title, ours, theirs, theirs.median()/ours.median())
	}
	row("The first time", both[0].first, both[1].first)
	row("One file changed", both[0].edited, both[1].edited)
	row("Nothing changed", both[0].same, both[1].same)
	fmt.Printf("\nThe server's memory peaked at %.0f MB.\n", memoryOf(strconv.Itoa(server.PID()), "VmHWM")/megabyte)
	return false
}

// largeContext is new each time, so that no cache has it. Half of its files are noise, and half are text.
func largeContext() stack {
	s := scenario{name: "built", services: 1}.prepare()
	files := map[string]string{
		"compose.yaml": strings.Replace(s.composeFile(), "image: "+world.Image, "build: .", 1),
		"Dockerfile":   "FROM " + world.Image + "\nCOPY assets /assets\nCOPY edition /edition\n",
	}
	for i := range contextFiles {
		content := make([]byte, contextBytes/contextFiles)
		if i%2 == 0 {
			_, _ = rand.Read(content) // it never fails
		} else {
			copy(content, strings.Repeat("const name = '"+rand.Text()+"';\n", len(content)/20))
		}
		files[fmt.Sprintf("assets/%d/%d", i%50, i)] = string(content)
	}
	s.dir = world.Folder(console{}, s.name, files)
	return s
}

func (b *builder) time(act func(stack) error, edition string) time.Duration {
	must(os.WriteFile(filepath.Join(b.stack.dir, "edition"), []byte(edition), 0o644))
	took := clock(func() { must(act(b.stack)) })
	// Compose does not wait for the port.
	world.Await(console{}, "the built app", func() bool { return b.stack.answers() == nil })
	if page := (&world.Server{HTTPPort: b.stack.ports[0]}).Fetch("", "/file/edition"); page.Body != edition {
		log.Fatalf("%T serves %q, and not the edition %s", b.contender, page.Body, edition)
	}
	return took
}
