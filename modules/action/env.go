package action

import (
	"context"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
)

const (
	// outputVar holds the path of the file in which a hook sets secret vars.
	outputVar = "shc_output"
	maxOutput = 256 << 10
)

// Extra are vars that a run's commands get beside their stack's. Its maker gives them with steps.Share.
type Extra []spec.Var

// env is how vars reach a command. They are never spliced into it.
func (c call) env(outputPath string) map[string]string {
	env := map[string]string{}
	extra, _ := steps.Shared(context.Background(), c.step, func(context.Context) (*Extra, error) { return new(Extra), nil }) // it cannot fail
	for _, v := range slices.Concat(c.stack.Spec().Vars, *extra) {
		env[v.Name] = v.Value
	}
	if c.stack.Current.Reinstall {
		env["shc_reinstall"] = "true"
	}
	if previous := c.stack.Previous; previous != nil {
		env["shc_previous_version"] = previous.Spec.Version
		if c.stack.Current.Restores > 0 {
			env["shc_rollback"] = "true"
		}
	}
	if outputPath != "" && c.maySetVars() {
		env[outputVar] = outputPath
	}
	return env
}

func (c call) maySetVars() bool {
	return c.hook.SetsVars() && slices.ContainsFunc(c.stack.Spec().Vars, func(v spec.Var) bool { return v.Secret })
}

// parseOutput reads lines of NAME=VALUE, whose values are taken as they stand.
func parseOutput(output []byte) (map[string]string, error) {
	if len(output) > maxOutput {
		return nil, errs.HookFailed.Newf("the hook wrote more than %d KiB to $%s", maxOutput>>10, outputVar)
	}
	values, number := map[string]string{}, 0
	for line := range strings.Lines(string(output)) {
		number++
		line = strings.TrimRight(line, "\r\n")
		name, value, found := strings.Cut(line, "=")
		switch {
		case found:
			values[name] = value
		case strings.TrimSpace(line) != "": // it may be a secret, so it is not quoted
			return nil, errs.HookFailed.Newf("line %d of $%s is not NAME=VALUE", number, outputVar)
		}
	}
	return values, nil
}
