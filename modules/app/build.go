package app

import (
	"context"
	"fmt"

	"shc/modules/build"
	"shc/modules/manifest/recipe"
	"shc/modules/node"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
)

// buildSalt is the same for as long as the environment's name is, and no tenant can work out another's.
func (s *Service) buildSalt(scope spec.Scope) string {
	return fmt.Sprintf("%.32s", s.Sealer.Fingerprint([]byte("the builds of "+scope.Path())))
}

func (s *Service) building(o *Order, set standing) runtime.Build {
	return func(ctx context.Context, step *steps.Step, ref string, made *recipe.Recipe, bases map[string]string) (string, error) {
		if !o.Operator {
			if err := s.Firewall.Require(ctx, node.LocalName); err != nil {
				return "", err
			}
		}
		return s.Builder.Run(ctx, step, build.Job{Recipe: made, Scope: o.Scope, Caps: s.capsOf(set.quotas), Salt: s.buildSalt(o.Scope), Ref: ref, BaseIDs: bases})
	}
}
