package gitpush

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/platform/errs"
)

// GitHub sends no more.
const maxDelivery = 25 << 20

// Anyone may send a body, and every sender has what counts at its start.
const keptOfDelivery = 64 << 10

// Delivery is a webhook's call.
type Delivery struct {
	Header http.Header
	// Token is for senders that can neither sign nor set a header.
	Token string
	Body  io.Reader
}

// event is the part of a body that shc looks at. It only decides whether to deploy, and never what.
type event struct {
	// GitHub, GitLab and Gitea.
	Ref   string `json:"ref"`
	After string `json:"after"`
	// The registry of the Distribution project, which also reports pulls.
	Events []struct {
		Action string `json:"action"`
		Target struct {
			Tag string `json:"tag"`
		} `json:"target"`
	} `json:"events"`
	// Harbor, and Docker Hub.
	Type     string         `json:"type"`
	Occurred jsontext.Value `json:"occur_at"`
	Pushed   jsontext.Value `json:"push_data"`
}

// An unknown id and a wrong secret look the same.
func errUnsigned() error {
	return errs.Unauthenticated.Newf("there is no such webhook, or the call does not have its secret").Hint("get a new secret with: shc follow set --new-secret")
}

// Receive returns the order that a delivery asks for, or says why it asks for none.
func (s *Service) Receive(ctx context.Context, id string, d Delivery) (order app.Order, ignored string, _ error) {
	var row Follow
	if err := s.apps.DB.Read(ctx).Where("id = ?", id).Take(&row).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		return order, "", errUnsigned()
	} else if err != nil {
		return order, "", err
	}
	k, err := s.keysOf(row)
	if err != nil {
		return order, "", err
	}
	body, err := d.read(k.Secret)
	if err != nil {
		return order, "", err
	}
	e, kind := parse(body.start), cmp.Or(d.Header.Get("X-Gitea-Event"), d.Header.Get("X-Gitlab-Event"), d.Header.Get("X-GitHub-Event"))
	order = row.order(Actor, e.After == "" || row.Source == "")
	// A signature does not cover the headers, so a signed body that tells itself from others is known by that alone.
	identity, distinct := d.Header.Get("Idempotency-Key"), kind != "" || e.After != "" || e.fromRegistry()
	if distinct && body.signed {
		identity = ""
	}
	if distinct || identity != "" {
		order.IdempotencyKey = fmt.Sprintf("webhook-%s-%x", row.ID, sha256.Sum256(append(body.signature, identity...)))
	}
	return order, e.whyIgnored(row, kind), nil
}

// body is what is kept of a delivery's.
type body struct {
	start, signature []byte
	// signed says that the delivery had the signature, and not the secret itself.
	signed bool
}

// read refuses a delivery unless it has the secret, or was signed with it.
func (d Delivery) read(secret string) (b body, err error) {
	signer, ofPayload := hmac.New(sha256.New, []byte(secret)), hmac.New(sha256.New, []byte(secret))
	limited := &io.LimitedReader{R: io.TeeReader(d.Body, io.MultiWriter(signer, newPayload(ofPayload))), N: maxDelivery + 1}
	if b.start, err = io.ReadAll(io.LimitReader(limited, keptOfDelivery)); err == nil {
		_, err = io.Copy(io.Discard, limited)
	}
	if err != nil {
		return b, errs.BadRequest.Newf("cannot read the body: %v", err)
	} else if limited.N == 0 {
		return b, errs.TooLarge.Newf("a delivery may have %d MiB", maxDelivery>>20)
	}
	same := func(given, want string) bool { return hmac.Equal([]byte(given), []byte(want)) }
	b.signature = signer.Sum(nil)
	signature := hex.EncodeToString(b.signature)
	b.signed = same(d.Header.Get("X-Hub-Signature-256"), "sha256="+signature) || same(d.Header.Get("X-Gitea-Signature"), signature)
	if !b.signed && bytes.HasPrefix(b.start, []byte(formStart)) { // Gitea signs what a form holds
		b.signature = ofPayload.Sum(nil)
		b.signed = same(d.Header.Get("X-Gitea-Signature"), hex.EncodeToString(b.signature))
	}
	if !b.signed && !same(d.Header.Get("X-Gitlab-Token"), secret) && !same(d.Header.Get("Authorization"), "Bearer "+secret) && !same(d.Token, secret) {
		return b, errUnsigned()
	}
	return b, nil
}

// parse takes what it can from the start of a body. Any that it cannot read is a plain request to deploy.
func parse(start []byte) (e event) {
	if bytes.HasPrefix(start, []byte(formStart)) {
		var held bytes.Buffer
		_, _ = newPayload(&held).Write(start) // a buffer takes all
		start = held.Bytes()
	}
	_ = json.Unmarshal(start, &e) // this version fills in the fields that come before a fault
	return e
}

func (e event) fromRegistry() bool { return e.Events != nil || e.Occurred != nil || e.Pushed != nil }

// whyIgnored takes the kind of event that a git server's header names, if any.
func (e event) whyIgnored(row Follow, kind string) string {
	pushed := e.Events == nil
	for _, one := range e.Events {
		pushed = pushed || one.Action == "push" && one.Target.Tag != ""
	}
	switch {
	case kind != "" && !slices.Contains([]string{"push", "Push Hook", "package", "registry_package"}, kind):
		return fmt.Sprintf("the event %.40q is not a push", kind)
	case e.After != "" && row.Source != "" && e.Ref != branches+row.Branch:
		return fmt.Sprintf("%.200q is not the branch %s", e.Ref, row.Branch)
	case e.After != "" && strings.Trim(e.After, "0") == "":
		return "the branch was deleted, and the stack stays as it is"
	case !pushed || e.Occurred != nil && e.Type != "PUSH_ARTIFACT":
		return "no tag was pushed"
	}
	return ""
}
