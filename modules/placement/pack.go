package placement

import (
	"cmp"
	"slices"
)

// A search gives up after this many looks at a node, which take about a tenth of a second.
const searchBudget = 20_000_000

// Demand is a number of like replicas to place. Nodes are known by their positions.
type Demand struct {
	Name  string
	Need  Resources
	Count int
	// MaxPerNode is 0 for no limit. It counts the replicas of Beside too.
	MaxPerNode int
	// Beside has the node of each replica that stays as it is.
	Beside []int
	// RuledOut says, for each node, why the replicas cannot run there whatever its room. It may be nil.
	RuledOut []string
	// Stays may give each replica a node on which it needs less, since it takes over the room of the one before it.
	Stays []Stay
}

// Stay is what a replica needs on one node. Node is -1 if there is none.
type Stay struct {
	Node int
	Need Resources
}

func (d *Demand) allows(node int) bool { return d.RuledOut == nil || d.RuledOut[node] == "" }

// NeedOn is what a replica, counted from 0, needs on a node.
func (d *Demand) NeedOn(replica, node int) Resources {
	if d.Stays != nil && d.Stays[replica].Node == node {
		return d.Stays[replica].Need
	}
	return d.Need
}

// least is what a replica needs wherever it goes.
func (d *Demand) least(replica int) Resources {
	if d.Stays != nil && d.Stays[replica].Node >= 0 {
		return d.Stays[replica].Need
	}
	return d.Need
}

type replica struct{ demand, number int }

type packing struct {
	demands []Demand
	order   []replica
	free    []Resources
	// held counts each demand's replicas by node, and load all of them.
	held   [][]int32
	load   []int
	placed [][]int
	budget int
}

// Pack returns the node of each demand's replicas. It spreads them if it can, and else packs them as tightly as it must.
func Pack(free []Resources, demands []Demand) (placed [][]int, fits bool) {
	for _, attempt := range []func(*packing) bool{(*packing).spread, (*packing).tighten, (*packing).searchAll} {
		if p := newPacking(free, demands); attempt(p) {
			return p.placed, true
		}
	}
	return nil, false
}

func newPacking(free []Resources, demands []Demand) *packing {
	p := &packing{demands: demands, free: slices.Clone(free), load: make([]int, len(free)), budget: searchBudget}
	pool, byHardness := Sum(free), make([]int, len(demands))
	choices := make([]int, len(demands))
	for i := range demands {
		d, held := &demands[i], make([]int32, len(free))
		for _, node := range d.Beside {
			held[node]++
		}
		for node := range free {
			if d.allows(node) {
				choices[i]++
			}
		}
		byHardness[i], p.held, p.placed = i, append(p.held, held), append(p.placed, make([]int, d.Count))
	}
	slices.SortStableFunc(byHardness, func(a, b int) int {
		return cmp.Or(cmp.Compare(min(choices[a], 2), min(choices[b], 2)), cmp.Compare(demands[b].Need.shareOf(pool), demands[a].Need.shareOf(pool)))
	})
	for _, i := range byHardness {
		for number := range demands[i].Count {
			p.order = append(p.order, replica{i, number})
		}
	}
	return p
}

func (p *packing) takes(r replica, node int) bool {
	d := &p.demands[r.demand]
	return p.free[node].Covers(d.NeedOn(r.number, node)) && d.allows(node) && (d.MaxPerNode == 0 || int(p.held[r.demand][node]) < d.MaxPerNode)
}

// move puts a replica on a node, or with by -1 takes it off.
func (p *packing) move(r replica, node, by int) {
	p.free[node] = p.free[node].Plus(p.demands[r.demand].NeedOn(r.number, node).Times(-by))
	p.held[r.demand][node] += int32(by)
	p.load[node] += by
	p.placed[r.demand][r.number] = node
}

func (p *packing) greedily(better func(r replica, a, b int) bool) bool {
	for _, r := range p.order {
		best := -1
		for node := range p.free {
			if p.takes(r, node) && (best < 0 || better(r, node, best)) {
				best = node
			}
		}
		if best < 0 {
			return false
		}
		p.move(r, best, 1)
	}
	return true
}

func (p *packing) staysOn(r replica, node int) bool {
	stays := p.demands[r.demand].Stays
	return stays != nil && stays[r.number].Node == node
}

func (p *packing) spread() bool {
	return p.greedily(func(r replica, a, b int) bool {
		switch held := p.held[r.demand]; {
		case held[a] != held[b]:
			return held[a] < held[b]
		case p.staysOn(r, a) || p.staysOn(r, b):
			return p.staysOn(r, a)
		case p.load[a] != p.load[b]:
			return p.load[a] < p.load[b]
		}
		return p.free[a].Memory > p.free[b].Memory
	})
}

func (p *packing) tighten() bool {
	return p.greedily(func(r replica, a, b int) bool {
		if p.staysOn(r, a) || p.staysOn(r, b) {
			return p.staysOn(r, a)
		}
		need := p.demands[r.demand].Need
		return need.shareOf(p.free[a]) > need.shareOf(p.free[b])
	})
}

func (p *packing) searchAll() bool {
	var total Resources
	for _, r := range p.order {
		total = total.Plus(p.demands[r.demand].least(r.number))
	}
	return Sum(p.free).Covers(total) && p.search(0)
}

// search tries every way to place the replicas from that one on, but only one order of those that are alike.
func (p *packing) search(from int) bool {
	if from == len(p.order) {
		return true
	}
	r, first := p.order[from], 0
	if r.number > 0 && p.demands[r.demand].Stays == nil {
		first = p.placed[r.demand][r.number-1]
	}
	for node := first; node < len(p.free) && p.budget > 0; node++ {
		if p.budget--; !p.takes(r, node) {
			continue
		}
		if p.move(r, node, 1); p.search(from + 1) {
			return true
		}
		p.move(r, node, -1)
	}
	return false
}
