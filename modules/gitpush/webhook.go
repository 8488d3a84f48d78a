package gitpush

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/app"
	"shc/modules/platform/errs"
)

// GitHub sends no more.
const maxDelivery = 25 << 20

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
	Type     string          `json:"type"`
	Occurred json.RawMessage `json:"occur_at"`
	Pushed   json.RawMessage `json:"push_data"`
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
	e := parse(body)
	order = row.order(Actor, e.After == "" || row.Source == "")
	// The signature does not cover a delivery's id, so what tells itself from others is known by its body.
	if identity := cmp.Or(d.Header.Get("Idempotency-Key"), d.Header.Get("X-Shc-Delivery")); e.After != "" || e.fromRegistry() {
		order.IdempotencyKey = keyOf(row, string(body), d.Header.Get("X-Gitlab-Event-UUID"))
	} else if identity != "" {
		order.IdempotencyKey = keyOf(row, identity)
	}
	return order, e.whyIgnored(row, cmp.Or(d.Header.Get("X-Gitea-Event"), d.Header.Get("X-Gitlab-Event"), d.Header.Get("X-GitHub-Event"))), nil
}

func keyOf(row Follow, parts ...string) string {
	return fmt.Sprintf("webhook-%s-%x", row.ID, sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

// read returns the body of a delivery that has the secret, or was signed with it.
func (d Delivery) read(secret string) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(d.Body, maxDelivery+1))
	if err != nil {
		return nil, errs.BadRequest.Newf("cannot read the body: %v", err)
	} else if len(body) > maxDelivery {
		return nil, errs.TooLarge.Newf("a delivery may have %d MiB", maxDelivery>>20)
	}
	signer := hmac.New(sha256.New, []byte(secret))
	signer.Write(body)
	signature := fmt.Sprintf("%x", signer.Sum(nil))
	for _, pair := range [][2]string{
		{d.Header.Get("X-Hub-Signature-256"), "sha256=" + signature}, {d.Header.Get("X-Gitea-Signature"), signature},
		{d.Header.Get("X-Gitlab-Token"), secret}, {d.Header.Get("Authorization"), "Bearer " + secret}, {d.Token, secret},
	} {
		if hmac.Equal([]byte(pair[0]), []byte(pair[1])) {
			return body, nil
		}
	}
	return nil, errUnsigned()
}

// parse takes any other body for a plain request to deploy.
func parse(body []byte) (e event) {
	if json.Unmarshal(body, &e) != nil {
		form, _ := url.ParseQuery(string(body)) // as GitHub sends it unless told otherwise
		_ = json.Unmarshal([]byte(form.Get("payload")), &e)
	}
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
	case kind != "" && !slices.Contains([]string{"push", "Push Hook"}, kind):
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
