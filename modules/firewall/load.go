package firewall

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/nftables"
	"github.com/mdlayher/netlink"
)

// A netlink attribute holds 64 KiB, and one batch must hold every port of the node.
const (
	elementsPerMessage = 1000
	socketBuffer       = 16 << 20
)

// load replaces the table in one transaction, so no packet meets half of it.
func (r *ruleset) load() error {
	return transact(func(conn *nftables.Conn) error {
		if conn.DelTable(conn.AddTable(r.table)); len(r.chains) == 0 { // deleting a missing one would fail
			return nil
		}
		return r.add(conn)
	})
}

// changePorts does load's work where the rules in force differ only in their ports. The kernel takes some 20 ms to replace a table's hooks.
func (r *ruleset) changePorts(old *ruleset) error {
	return transact(func(conn *nftables.Conn) (err error) {
		before := old.sets()
		for i, set := range r.sets() {
			wanted := map[string]bool{}
			for _, element := range set.elements {
				wanted[string(element.Key)] = true
			}
			closed := slices.DeleteFunc(before[i].elements, func(e nftables.SetElement) bool { return wanted[string(e.Key)] })
			err = errors.Join(err, inMessages(conn.SetDeleteElements, set.Set, closed), inMessages(conn.SetAddElements, set.Set, set.elements))
		}
		return err
	})
}

func (r *ruleset) hasChainsOf(other *ruleset) bool {
	return len(r.chains) > 0 && slices.Equal(r.Bridges, other.Bridges) && slices.Equal(r.Blocked, other.Blocked) && r.Discard == other.Discard
}

func transact(change func(*nftables.Conn) error) error {
	conn, err := nftables.New(nftables.WithSockOptions(func(c *netlink.Conn) error {
		if err := c.SetReadBuffer(socketBuffer); err != nil {
			return err
		}
		return c.SetWriteBuffer(socketBuffer)
	}))
	if err != nil {
		return err
	}
	if err := change(conn); err != nil {
		return err
	}
	if err := conn.Flush(); err != nil {
		return fmt.Errorf("load the nftables rules: %w", err)
	}
	return nil
}

type portSet struct {
	*nftables.Set
	elements []nftables.SetElement
}

func (r *ruleset) sets() []portSet {
	var anywhere, atAddress, beyond []nftables.SetElement
	for _, port := range r.Open {
		if key := portKey(port); !port.Address.IsValid() {
			anywhere = append(anywhere, nftables.SetElement{Key: key})
		} else if port.Address.Is4() {
			atAddress = append(atAddress, nftables.SetElement{Key: append(key, port.Address.AsSlice()...)})
		}
	}
	for _, port := range r.Beyond {
		beyond = append(beyond, nftables.SetElement{Key: append(portKey(port), port.Address.AsSlice()...)})
	}
	return []portSet{{r.ports, anywhere}, {r.portsAtAddress, atAddress}, {r.portsBeyond, beyond}}
}

func inMessages(send func(*nftables.Set, []nftables.SetElement) error, set *nftables.Set, all []nftables.SetElement) (err error) {
	for some := range slices.Chunk(all, elementsPerMessage) {
		err = errors.Join(err, send(set, some))
	}
	return err
}

func (r *ruleset) add(conn *nftables.Conn) error {
	conn.AddTable(r.table)
	for _, set := range r.sets() {
		if err := errors.Join(conn.AddSet(set.Set, nil), inMessages(conn.SetAddElements, set.Set, set.elements)); err != nil {
			return err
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
	conn, err := nftables.New(nftables.AsLasting()) // each connection takes a buffer of 74 KiB
	if err != nil {
		return false
	}
	defer conn.CloseLasting() //nolint:errcheck // it has only read
	return !slices.ContainsFunc(r.chains, func(c chain) bool {
		if c.Hooknum == nil {
			return false
		}
		found, err := conn.GetRules(r.table, c.Chain)
		return err != nil || len(found) != len(c.rules)
	})
}
