package api

import (
	"cmp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/narrate"
	"shc/modules/wire"
)

// wordReply has a reply's errors name calls and fields, in place of commands and flags.
func wordReply(ctx huma.Context, _ string, body any) (any, error) {
	v := visitOf(ctx.Context())
	switch body := body.(type) {
	case *problem:
		return v.wordProblem(body), nil
	case wire.Deployment:
		return v.wordDeployment(body), nil
	case []wire.Deployment:
		return wire.Each(body, v.wordDeployment), nil
	}
	return body, nil
}

// door is the API's, unless the caller is shc's own client, whose users word errors for themselves.
func (v *visit) door() (door narrate.Door, needed bool) {
	return narrate.API(cmp.Or(v.scope, v.token.Scope)), !strings.HasPrefix(v.r.UserAgent(), wire.ClientAgent)
}

func (v *visit) wordProblem(p *problem) *problem {
	door, needed := v.door()
	if !needed {
		return p
	}
	worded := wire.NewProblem(door.Reword(p.Err()))
	worded.Deployment = p.Deployment
	return &problem{worded}
}

func (v *visit) wordDeployment(d wire.Deployment) wire.Deployment {
	if d.Error == nil {
		return d
	}
	if door, needed := v.door(); needed {
		d.Error = door.Reword(d.Error)
	}
	return d
}
