package console

import (
	"crypto/rand"
	"net/url"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// order is the change that a form asks for.
type order struct {
	client.Change
	// Verb names it on the button that confirms it.
	Verb string
}

type reviewView struct {
	Verb   string
	Plan   wire.Plan
	Quotas []quotaView
	// Sent is the form, which is sent again as it is, so that what is confirmed is what was planned.
	Sent url.Values
	// Key makes a second click harmless.
	Key string
}

// reviewed returns the actions of a form whose plan is shown before it is carried out.
func reviewed(read func(*visit) (order, error)) actions {
	return actions{
		"review": func(v *visit) (*page, error) {
			asked, err := read(v)
			if err != nil {
				return nil, err
			}
			return v.review(asked)
		},
		"confirm": func(v *visit) (*page, error) {
			asked, err := read(v)
			if err != nil {
				return nil, err
			}
			v.api.IdempotencyKey = v.Value("key")
			return v.start(asked.Change)
		},
	}
}

func (v *visit) review(asked order) (_ *page, err error) {
	shown := reviewView{Verb: asked.Verb, Sent: v.r.PostForm.Clone(), Key: rand.Text()}
	if shown.Plan, err = v.api.Plan(v.ctx, asked.Change); err != nil {
		return nil, err
	}
	shown.Sent.Del("do")
	shown.Quotas, err = v.bindingQuotas(shown.Plan.Takes)
	return &page{template: "review", Title: asked.Verb + " " + shown.Plan.Stack, Data: shown}, err
}

// faulty refuses a form for what the API never gets to see.
func faulty(findings []errs.Finding) error {
	return errs.BadRequest.Faults("the form cannot be read", findings)
}
