package limit_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"shc/modules/platform/limit"
)

func through(ticket *limit.Ticket) bool {
	select {
	case <-ticket.Turn():
		return true
	default:
		return false
	}
}

func TestTheFirstOfEachLineAreThrough(t *testing.T) {
	const width = 3
	gate, lines, random := limit.NewGate(width), map[string][]*limit.Ticket{}, rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		key := fmt.Sprint(random.IntN(3))
		if at := random.IntN(2*len(lines[key]) + 1); at < len(lines[key]) {
			lines[key][at].Leave()
			lines[key][at].Leave()
			lines[key] = slices.Delete(lines[key], at, at+1)
		} else {
			lines[key] = append(lines[key], gate.Join(key))
		}
		for at, ticket := range lines[key] {
			if through(ticket) != (at < width) {
				t.Fatalf("ticket %d of %d is through: %t", at, len(lines[key]), through(ticket))
			}
		}
	}
}

func TestOneThatGivesUpLeavesTheLine(t *testing.T) {
	gate := limit.NewGate(1)
	first := gate.Join("a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := gate.Enter(ctx, "a"); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if first.Leave(); !through(gate.Join("a")) {
		t.Error("it kept its place")
	}
}

func TestManyOtherKeysDoNotResetOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rate := limit.NewRate(2, 4)
		rate.Take("a", 4)
		for i := range 5000 {
			if wait := rate.Take(fmt.Sprint(i), 1); wait != 0 {
				t.Fatalf("a new key waits %s", wait)
			}
		}
		wait := rate.Take("a", 3)
		if time.Sleep(wait); wait != 1500*time.Millisecond || rate.Take("a", 3) != 0 {
			t.Errorf("it was told to wait %s", wait)
		}
	})
}

func TestThoseWhoShareWaitOnlyForThoseWhoDoNot(t *testing.T) {
	gate := limit.NewGate(1)
	tickets := []*limit.Ticket{gate.Share("k"), gate.Share("k"), gate.Join("k"), gate.Share("k"), gate.Share("k"), gate.Join("k")}
	for left, want := range []string{"01", "1", "2", "34", "4", "5"} {
		through := ""
		for i := left; i < len(tickets); i++ {
			select {
			case <-tickets[i].Turn():
				through += strconv.Itoa(i)
			default:
			}
		}
		if tickets[left].Leave(); through != want {
			t.Errorf("after %d have left, %q are through, want %q", left, through, want)
		}
	}
}
