package plan_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"shc/modules/placement"
	"shc/modules/plan"
	"shc/modules/spec"
)

var ample = plan.Room{Node: placement.Cost{CPU: 1 << 40, Memory: 1 << 40}, Quota: placement.Cost{CPU: 1 << 40, Charged: 1 << 40}}

// site has a routed web that depends on db, which has a volume.
func site(change func(web, db *spec.Service, st *spec.Stack)) *spec.Stack {
	attached := []spec.Attachment{{Network: "default"}}
	st := &spec.Stack{
		Services: []spec.Service{
			{Name: "db", Replicas: 1, Image: "db:1", Networks: attached},
			{Name: "web", Replicas: 2, Image: "web:1", Networks: attached, DependsOn: []spec.Dependency{{Service: "db"}}, Mounts: []spec.Mount{{Target: "/site", Volume: "./site", ReadOnly: true}}},
		},
		Networks: []spec.Network{{Name: "default"}},
		Volumes:  []spec.Volume{{Name: "./site", Files: []spec.File{{Path: "index"}}}},
		Routes:   []spec.Route{{Host: "a", Service: "web", Port: 80}},
	}
	if change != nil {
		change(&st.Services[1], &st.Services[0], st)
	}
	return st
}

// upgrade is the input of a stack that runs whole in the layout.
func upgrade(before *spec.Stack, layout spec.Layout, after *spec.Stack, generation int) plan.Input {
	in := plan.Input{
		Before: plan.Side{Stack: before, Layout: layout}, After: plan.Side{Stack: after},
		Generation: generation, Room: ample, Writes: map[string][]string{"db": {"data"}},
	}
	for _, service := range before.Services {
		for _, replica := range spec.UpTo(service.Replicas) {
			seat := layout.Services[service.Name].Seats[replica-1]["default"]
			in.Seen = append(in.Seen, plan.Seen{Container: layout.Container(service.Name, replica), Running: true, Seats: map[spec.NetworkKey]int{layout.Network("default"): seat}})
		}
	}
	return in
}

func installed(st *spec.Stack) spec.Layout {
	return plan.Plan(plan.Input{Before: plan.Side{Stack: &spec.Stack{}}, After: plan.Side{Stack: st}}).Layout
}

func TestEachChangeHasItsCause(t *testing.T) {
	type edit = func(web, db *spec.Service, st *spec.Stack)
	newImage := func(web, _ *spec.Service, _ *spec.Stack) { web.Image = "web:2" }
	for _, test := range []struct {
		edit  edit
		input func(*plan.Input)
		want  string
	}{
		{nil, nil, ""},
		{newImage, nil, "replace service web: image web:1 → web:2; rolls"},
		{func(web, _ *spec.Service, _ *spec.Stack) { web.Replicas = 5 }, nil, "scale service web: replicas 2 → 5"},
		{func(_, db *spec.Service, _ *spec.Stack) { db.Env, db.User = map[string]string{"KEY": "hidden"}, "1" }, nil,
			"replace service db: environment KEY; user; stops first, as it has a writable volume (interrupts)"},
		{func(_, _ *spec.Service, st *spec.Stack) { st.Volumes[0].Files[0].Content = []byte("new") }, nil,
			"update volume ./site: files index\nreplace service web: files at /site; rolls"},
		{func(web, _ *spec.Service, _ *spec.Stack) { web.Image, web.DependsOn = "web:2", nil }, nil,
			"replace service web: image web:1 → web:2; rolls, back to its old addresses"},
		{func(web, _ *spec.Service, _ *spec.Stack) { web.Image, web.Order = "web:2", spec.StopFirst }, nil, "replace service web: image web:1 → web:2; stops first"},
		{newImage, func(in *plan.Input) { in.Room.Node.Memory = 0 }, "replace service web: image web:1 → web:2; stops first, as the node has no room for an extra replica"},
		{newImage, func(in *plan.Input) { in.Room.Quota.Charged, in.Room.OneOver = 0, true }, "replace service web: image web:1 → web:2; rolls"},
		{nil, func(in *plan.Input) {
			in.Before.Images, in.After.Images = map[string]string{"web:1": "web@sha256:aaaa"}, map[string]string{"web:1": "sha256:bbbb"}
		}, "replace service web: image web:1 aaaa → bbbb; rolls"},
		{nil, func(in *plan.Input) { in.Seen = in.Seen[:2] }, "replace service web: a container is missing; rolls"},
		{nil, func(in *plan.Input) { in.Seen[0].Running = false }, "start service db: it is not running"},
		{newImage, func(in *plan.Input) { in.Seen[0].Adrift = true },
			"keep service db: unchanged; reconnects once, to fix its address (interrupts)\nreplace service web: image web:1 → web:2; rolls"},
		{func(web, _ *spec.Service, st *spec.Stack) {
			web.DependsOn, st.Routes[0].Port, st.Services = nil, 81, st.Services[1:]
		}, nil,
			"update host a: to web:81, and was to web:80\ndelete service db: the new revision does not run it (interrupts)"},
		{func(web, _ *spec.Service, _ *spec.Stack) { web.Replicas = 100 }, nil, `replace network default: it has too few addresses
replace service db: network default is replaced; stops first, as it has a writable volume (interrupts)
replace service web: network default is replaced; replicas 2 → 100; rolls (interrupts)`},
	} {
		in := upgrade(site(nil), installed(site(nil)), site(test.edit), 2)
		if test.input != nil {
			test.input(&in)
		}
		var got []string
		for _, c := range plan.Diff(in.Before.Stack, in.After.Stack, plan.Plan(in), plan.Data{}) {
			if c.Cause != "unchanged" {
				got = append(got, fmt.Sprintf("%s %s %s: %s%s", c.Op, c.Resource, c.Name, c.Cause, map[bool]string{true: " (interrupts)"}[c.Interrupts]))
			}
		}
		if strings.Join(got, "\n") != test.want {
			t.Errorf("plan:\n%s\nwant:\n%s", strings.Join(got, "\n"), test.want)
		}
	}
}

func TestWhatAnotherServiceTakesIsGivenUpFirst(t *testing.T) {
	before := site(func(web, _ *spec.Service, _ *spec.Stack) {
		web.Mounts = []spec.Mount{{Target: "/data", Volume: "data"}}
	})
	takesVolume := site(func(_, db *spec.Service, _ *spec.Stack) { db.Mounts = []spec.Mount{{Target: "/data", Volume: "data"}} })
	if web := plan.Plan(upgrade(before, installed(before), takesVolume, 2)).Moves[1]; !web.Early {
		t.Errorf("db takes web's volume, and web's move is %+v", web)
	}
	split := upgrade(site(nil), installed(site(nil)), site(nil), 3)
	split.Split, split.Seen[1].Generation, split.Seen[1].Exclusive = true, 2, true
	if web := plan.Plan(split).Moves[1]; !web.Early {
		t.Errorf("a failed revision's web holds a port, and its move is %+v", web)
	}
}

// Over any run of upgrades, a seat passes only from a replica to its own successor, and one that stops first always keeps it.
func TestNoTwoContainersWantOneSeat(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	before := site(nil)
	layout := installed(before)
	for generation := 2; generation < 500; generation++ {
		after := site(func(web, db *spec.Service, _ *spec.Stack) {
			web.Image, web.Replicas, db.Image = fmt.Sprint("web:", random.IntN(2)), 1+random.IntN(1+generation/8), fmt.Sprint("db:", random.IntN(2))
			if random.IntN(2) == 0 {
				web.DependsOn = nil
			}
		})
		in := upgrade(before, layout, after, generation)
		rollout, holders := plan.Plan(in), map[int]spec.Container{}
		for _, seen := range in.Seen {
			holders[seen.Seats[rollout.Layout.Network("default")]] = seen.Container
		}
		for _, move := range rollout.Moves {
			for i, seats := range rollout.Layout.Services[move.Service].Seats {
				seat, own := seats["default"], rollout.Layout.Container(move.Service, i+1)
				holder, held := holders[seat]
				follows := holder == layout.Container(move.Service, i+1) && move.Method != plan.StartFirst
				if held && !follows || seat < 2 || seat >= 1<<(32-rollout.Layout.Networks["default"].Bits)-1 || move.Service == "db" && !held && len(rollout.NewNetworks) == 0 {
					t.Fatalf("in generation %d, %v takes seat %d from %v", generation, own, seat, holder)
				}
				holders[seat] = own
			}
		}
		before, layout = after, rollout.Layout
	}
}
