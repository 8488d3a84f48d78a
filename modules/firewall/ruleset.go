package firewall

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/mdlayher/netlink"

	"shc/modules/wire"
)

// A netlink attribute holds 64 KiB, and one batch must hold every port of the node.
const (
	elementsPerMessage = 1000
	socketBuffer       = 16 << 20
)

// Clouds serve credentials on link-local addresses, and on these three.
var alwaysBlocked = []string{"169.254.0.0/16", "fe80::/10", "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::254/128"}

// ruleset is one table of its own. A packet must pass every table, so it only ever takes away from
// what Docker and the node's own firewall allow.
type ruleset struct {
	wire.FirewallRules
	table                              *nftables.Table
	ports, portsAtAddress, portsBeyond *nftables.Set
	chains                             []chain
}

type chain struct {
	*nftables.Chain
	rules []rule
}

func newRuleset(name string, rules wire.FirewallRules) *ruleset {
	r := &ruleset{FirewallRules: rules, table: &nftables.Table{Name: name, Family: nftables.TableFamilyINet}}
	set := func(id uint32, name string, key ...nftables.SetDatatype) *nftables.Set {
		return &nftables.Set{Table: r.table, ID: id, Name: name, KeyType: nftables.MustConcatSetType(key...)}
	}
	r.ports = set(1, "ports", nftables.TypeInetProto, nftables.TypeInetService)
	r.portsAtAddress = set(2, "ports-at-address", nftables.TypeInetProto, nftables.TypeInetService, nftables.TypeIPAddr)
	r.portsBeyond = set(3, "ports-beyond", nftables.TypeInetProto, nftables.TypeInetService, nftables.TypeIPAddr)
	if len(rules.Bridges) > 0 {
		r.fence("to-bridges", nftables.ChainHookPrerouting, r.toBridges())
		r.fence("to-node", nftables.ChainHookInput, r.toNode())
		r.fence("beyond-node", nftables.ChainHookForward, r.beyondNode())
	}
	if rules.Discard != 0 {
		into := slices.Concat(onInterface(expr.MetaKeyOIFNAME, rules.Bridges[len(rules.Bridges)-1]), toPort("udp", rules.Discard))
		r.chains = append(r.chains, chain{r.hooked("discard", nftables.ChainHookPostrouting), []rule{into.then(drop)}})
	}
	return r
}

// toBridges repeats the engine's own isolation, which a reload of the node's firewall can drop.
func (r *ruleset) toBridges() []rule {
	rules := []rule{translated().then(accept), routedBack().then(accept)}
	for _, bridge := range []string{"shc*", "br-*", "docker*"} {
		rules = append(rules, routedTo(bridge).then(drop))
	}
	return rules
}

func (r *ruleset) toNode() []rule {
	return slices.Concat(toDNS(), []rule{
		neighbourDiscovery().then(accept),
		portIn(r.ports).then(accept),
		portAndAddressIn(r.portsAtAddress).then(accept),
		rule{}.then(reject),
	})
}

func (r *ruleset) beyondNode() []rule {
	rules := append(toDNS(), translated().then(accept))
	for _, text := range alwaysBlocked {
		rules = append(rules, to(netip.MustParsePrefix(text)).then(reject))
	}
	// Traffic inside a bridge passes this hook too, and an operator's range may include shc's own.
	for _, bridge := range r.Bridges {
		rules = append(rules, onInterface(expr.MetaKeyOIFNAME, bridge).then(accept))
	}
	rules = append(rules, portAndAddressIn(r.portsBeyond).then(accept))
	for _, prefix := range r.Blocked {
		rules = append(rules, to(prefix).then(reject))
	}
	return rules
}

// The node itself may be the resolver, and some clouds' are link-local.
func toDNS() []rule {
	return []rule{toPort("udp", 53).then(accept), toPort("tcp", 53).then(accept)}
}

// fence has the rules judge each new connection from a fenced bridge. It comes after address
// translation, and before the engine's filter.
func (r *ruleset) fence(name string, hook *nftables.ChainHook, rules []rule) {
	entry := chain{Chain: r.hooked(name+"-entry", hook)}
	for _, bridge := range r.Bridges {
		entry.rules = append(entry.rules, onInterface(expr.MetaKeyIIFNAME, bridge).then(&expr.Verdict{Kind: expr.VerdictJump, Chain: name}))
	}
	judge := chain{&nftables.Chain{Table: r.table, Name: name}, append([]rule{established().then(accept)}, rules...)}
	r.chains = append(r.chains, judge, entry)
}

func (r *ruleset) hooked(name string, hook *nftables.ChainHook) *nftables.Chain {
	return &nftables.Chain{Table: r.table, Name: name, Type: nftables.ChainTypeFilter, Hooknum: hook, Priority: nftables.ChainPriorityRef(-10)}
}

// load replaces the table in one transaction, so no packet meets half of it.
func (r *ruleset) load() error {
	conn, err := nftables.New(nftables.WithSockOptions(func(c *netlink.Conn) error {
		if err := c.SetReadBuffer(socketBuffer); err != nil {
			return err
		}
		return c.SetWriteBuffer(socketBuffer)
	}))
	if err != nil {
		return err
	}
	conn.DelTable(conn.AddTable(r.table)) // deleting a missing one would fail
	if len(r.chains) > 0 {
		if err := r.add(conn); err != nil {
			return err
		}
	}
	if err := conn.Flush(); err != nil {
		return fmt.Errorf("load the nftables rules: %w", err)
	}
	return nil
}

func (r *ruleset) add(conn *nftables.Conn) error {
	conn.AddTable(r.table)
	elements := map[*nftables.Set][]nftables.SetElement{r.ports: nil, r.portsAtAddress: nil, r.portsBeyond: nil}
	for _, port := range r.Open {
		if key := portKey(port); !port.Address.IsValid() {
			elements[r.ports] = append(elements[r.ports], nftables.SetElement{Key: key})
		} else if port.Address.Is4() {
			elements[r.portsAtAddress] = append(elements[r.portsAtAddress], nftables.SetElement{Key: append(key, port.Address.AsSlice()...)})
		}
	}
	for _, port := range r.Beyond {
		elements[r.portsBeyond] = append(elements[r.portsBeyond], nftables.SetElement{Key: append(portKey(port), port.Address.AsSlice()...)})
	}
	for set, all := range elements {
		if err := conn.AddSet(set, nil); err != nil {
			return err
		}
		for some := range slices.Chunk(all, elementsPerMessage) {
			if err := conn.SetAddElements(set, some); err != nil {
				return err
			}
		}
	}
	for _, c := range r.chains {
		conn.AddChain(c.Chain)
		for _, expressions := range c.rules {
			conn.AddRule(&nftables.Rule{Table: r.table, Chain: c.Chain, Exprs: expressions})
		}
	}
	return nil
}

// inForce reports whether the kernel still has the table's hooks. Flushing a table empties them too.
func (r *ruleset) inForce() bool {
	return !slices.ContainsFunc(r.chains, func(c chain) bool {
		if c.Hooknum == nil {
			return false
		}
		found, err := new(nftables.Conn).GetRules(r.table, c.Chain)
		return err != nil || len(found) != len(c.rules)
	})
}
