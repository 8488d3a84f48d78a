package node

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"shc/modules/placement"
	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/platform/link"
	"shc/modules/spec"
)

const invitationPrefix = "shcjoin_"

// Invitation is what a join token says.
type Invitation struct {
	URL    string            `json:"url"`
	Server ed25519.PublicKey `json:"server"`
	Secret string            `json:"secret,omitempty"`
}

// ReadInvitation reads a join token.
func ReadInvitation(token string) (in Invitation, _ error) {
	text, prefixed := strings.CutPrefix(strings.TrimSpace(token), invitationPrefix)
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if !prefixed || err != nil || json.Unmarshal(decoded, &in) != nil || len(in.Server) != ed25519.PublicKeySize {
		return in, errs.BadRequest.Newf("--join is not a whole join token").Hint("an operator makes one with: shc node token")
	}
	return in, nil
}

type joinToken struct {
	Hash      string
	ExpiresAt time.Time
}

func hashOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Invite stores a token with which one machine may join, and returns it.
func (n *Nodes) Invite(tx *gorm.DB, url string, expires time.Time) (string, error) {
	public, _ := n.key.Public().(ed25519.PublicKey)
	in := Invitation{url, public, rand.Text()}
	encoded, _ := json.Marshal(in) //nolint:gosec // the token is the secret; plain data always encodes
	return invitationPrefix + base64.RawURLEncoding.EncodeToString(encoded),
		cmp.Or(tx.Where("expires_at < ?", db.Now()).Delete(&joinToken{}).Error, tx.Create(&joinToken{hashOf(in.Secret), expires}).Error)
}

// Greeter has the rules on who may join, and what follows.
type Greeter struct {
	// Joining shares the transaction that adds a node. Returning says that it has the key that the name last had.
	Joining func(tx *gorm.DB, name string, returning bool) error
	// Linked runs for as long as a node's link lasts.
	Linked func(context.Context, Host)
}

// Serve takes an agent's connection, and returns when its link ends.
func (n *Nodes) Serve(ctx context.Context, w http.ResponseWriter, r *http.Request, greeter Greeter) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, key, err := link.Accept(ctx, w, r, n.key)
	if err != nil {
		return err
	}
	defer stream.Close()
	name, err := n.welcome(ctx, stream, hex.EncodeToString(key), greeter)
	if err != nil {
		return err
	}
	session := link.Lead(stream)
	defer session.Close()
	linked, err := reach(ctx, name, session)
	if err != nil {
		return err
	}
	defer linked.engine.Close()
	defer n.update(func() {})
	go func() {
		<-session.Ended()
		cancel()
	}()
	if n.attach(linked, hex.EncodeToString(key)) {
		greeter.Linked(ctx, n.Host(name))
	}
	return nil
}

// attach replaces the node's link, unless the node was removed while this one started.
func (n *Nodes) attach(linked *remote, key string) (attached bool) {
	n.update(func() {
		if record := n.records[linked.name]; record.State == Removed || record.AgentKey != key {
			return
		}
		n.unlinkLocked(linked.name)
		n.links[linked.name], attached = linked, true
	})
	return attached
}

func (n *Nodes) unlinkLocked(name string) {
	if old := n.links[name]; old != nil {
		delete(n.links, name)
		go old.session.Close()
	}
}

func (n *Nodes) welcome(ctx context.Context, stream *link.Stream, key string, greeter Greeter) (name string, err error) {
	defer time.AfterFunc(link.Patience, func() { _ = stream.Close() }).Stop()
	var greeting Greeting
	if err := stream.Receive(&greeting, mostGreeting); err != nil {
		return "", err
	}
	name, err = n.identify(ctx, key, greeting, greeter)
	if refusal, final := errors.AsType[*errs.Error](err); final {
		return "", errors.Join(err, stream.Send(Welcome{Refusal: refusal}))
	} else if err != nil {
		return "", err
	}
	return name, stream.Send(Welcome{Name: name, Instance: n.instance})
}

func (g Greeting) check() error {
	if g.Protocol != Protocol {
		return errs.Unsupported.Newf("the agent speaks protocol %d, and the server %d", g.Protocol, Protocol).Hint("run the same release of shc on both")
	}
	if f := g.Facts; min(f.CPU, f.Memory) <= 0 || max(f.CPU, f.Memory) > placement.MostBytes || len(f.Addresses) > mostAddresses {
		return errs.BadRequest.Newf("the agent's account of its machine cannot be true")
	}
	return checkAddress(g.Address)
}

func checkAddress(text string) error {
	if address, err := netip.ParseAddr(text); text != "" && (err != nil || address.Zone() != "" || address.IsUnspecified()) {
		return errs.BadRequest.Newf("the public address %.60q is not an IP address", text)
	}
	return nil
}

// identify takes only the facts from a node that is known. Its address is the operator's to change, since visitors are sent there.
func (n *Nodes) identify(ctx context.Context, key string, g Greeting, greeter Greeter) (string, error) {
	if err := g.check(); err != nil {
		return "", err
	}
	for _, host := range n.All() {
		if key != "" && host.AgentKey == key {
			return host.Name, n.change(ctx, host.Name, func(_ *gorm.DB, r *Record) error {
				if r.Facts = g.Facts; r.State == Halted {
					r.State = Drained
				}
				return nil
			})
		}
	}
	notInvited := errs.Unauthenticated.Newf("the join token is unknown, used or expired, or this node has been removed").Hint("an operator makes another with: shc node token")
	if key == "" || g.Secret == "" {
		return "", notInvited
	} else if err := spec.CheckName("node", g.Name); err != nil {
		return "", err
	}
	return g.Name, n.change(ctx, g.Name, func(tx *gorm.DB, r *Record) error {
		switch used := tx.Where("hash = ? AND expires_at > ?", hashOf(g.Secret), db.Now()).Delete(&joinToken{}); {
		case used.Error != nil:
			return used.Error
		case used.RowsAffected == 0:
			return notInvited
		case r.State != "" && r.State != Removed:
			return errs.Conflict.Newf("there is a node %s already", g.Name).Hint("choose another --name; the token is still good")
		}
		returning := r.AgentKey == key
		*r = Record{Name: g.Name, State: Active, AgentKey: key, Address: g.publicAddress(), Labels: map[string]string{}, Facts: g.Facts}
		return greeter.Joining(tx, g.Name, returning)
	})
}

func (g Greeting) publicAddress() string {
	if g.Address != "" {
		return g.Address
	}
	if at := slices.IndexFunc(g.Facts.Addresses, func(a netip.Addr) bool { return a.Is4() && spec.IsPublic(a) }); at >= 0 {
		return g.Facts.Addresses[at].String()
	} else if g.Source.IsValid() {
		return g.Source.String()
	}
	return ""
}
