package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"shc/test/world"
)

const (
	treeStacks = 50
	// An unchanged tree must take less than this, and be this many times faster than Compose.
	treeLimit, treeTarget = time.Second, 20
)

// treeRace times a tree of stacks that are up, and have not changed.
type treeRace struct{ shc, compose sample }

func raceTree(o options, server *world.Server, peer compose) (race treeRace) {
	files, ours, theirs := map[string]string{}, []stack{}, []stack{}
	for i := range treeStacks {
		s := scenario{name: fmt.Sprint("stack-", i), services: 1}
		mine, other := s.prepare(), s.prepare().inSubnet(i)
		files[s.name+"/compose.yaml"] = mine.composeFile()
		ours, theirs = append(ours, mine), append(theirs, other)
	}
	root := world.Folder(console{}, "tree", files)
	var summary string
	deploy := func() { summary = server.Must(console{}, "deploy", "--dir", root) }
	up := func() {
		for _, s := range theirs {
			must(peer.up(s))
		}
	}
	deploy()
	up()
	before := starts()
	for range o.runs {
		race.shc, race.compose = append(race.shc, clock(deploy)), append(race.compose, clock(up))
		if strings.Count(summary, "unchanged") != treeStacks || !slices.Equal(starts(), before) {
			log.Fatalf("something was deployed or restarted:\n%s", summary)
		}
	}
	for i := range ours {
		must(ours[i].answers())
		must(peer.down(theirs[i]))
	}
	server.Must(console{}, "down", "--dir", root)
	return race
}

func (r treeRace) ratio() float64 { return r.compose.median() / r.shc.median() }

func (r treeRace) missed() bool { return median(r.shc) >= treeLimit || r.ratio() < treeTarget }

func (r treeRace) print() {
	fmt.Printf("\n| Tree | `shc deploy --dir` | Compose, stack by stack | Compose ÷ shc | Target |\n|---|---|---|---|---|\n")
	fmt.Printf("| %d unchanged stacks | %s | %s | %.1fx | under %s and %dx, %s |\n",
		treeStacks, r.shc, r.compose, r.ratio(), treeLimit, treeTarget, outcome(r.missed()))
}
