package firewall

import (
	"net/netip"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"

	"shc/modules/wire"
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
