package console

import (
	"strconv"
	"strings"
	"time"

	"shc/modules/narrate"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func (v *visit) history(stack string) (list[wire.Deployment], error) {
	wanted := v.wanted()
	found, err := v.api.FindDeployments(v.ctx, wire.DeploymentQuery{Stack: stack, Offset: wanted.Offset, Limit: wanted.Limit})
	return listOf(v, found), err
}

func deploymentsPage(v *visit) (*page, error) {
	history, err := v.history(v.Value("stack"))
	return &page{template: "deployments", Title: "Deployments", Data: history}, err
}

func historyPage(v *visit) (*page, error) {
	return stackTab(v, "history", func(stack *wire.Stack) (list[wire.Deployment], error) { return v.history(stack.Name) })
}

type deploymentView struct {
	wire.Deployment
	Tree      []branch
	CleanedUp []wire.Step
	Leftovers []string
	// Logged has the steps whose logs are worth a link: those of a failure or a job.
	Logged []wire.StepLog
	// Inspector is nil while no step is chosen.
	Inspector *inspector
}

// LeftAStack reports whether there was one when the deployment ended.
func (d deploymentView) LeftAStack() bool {
	switch d.Kind {
	case "install":
		return d.Error == nil || d.Rollback == "skipped" || d.Rollback == "stuck"
	case "uninstall":
		return d.Error != nil
	}
	return true
}

// branch is a step as the tree draws it.
type branch struct {
	wire.Step
	Branches               []branch
	Parallel, Open, Chosen bool
	Took, Why              string
	Gauge                  *narrate.Gauge
}

func branchOf(step wire.Step, chosen int, now time.Time) branch {
	b := branch{Step: step, Chosen: step.ID == chosen, Parallel: narrate.Parallel(step) && len(step.Steps) > 1, Took: narrate.Took(step.StartedAt, step.FinishedAt, now)}
	b.Open = step.Status != "skipped"
	b.Branches = wire.Each(step.Steps, func(inner wire.Step) branch { return branchOf(inner, chosen, now) })
	if step.Status == "running" && (len(step.Steps) == 0 || step.Deadline != nil) {
		b.Gauge = new(narrate.GaugeOf(step, now))
	} else if step.Status != "failed" || len(step.Steps) == 0 { // the step that failed a block is drawn below it
		b.Why = narrate.Why(step)
	}
	return b
}

func (v *visit) viewDeployment(d wire.Deployment) (_ *page, err error) {
	chosen, unnamed := strconv.Atoi(v.Value("step"))
	if unnamed != nil {
		chosen = -1
	}
	shown := deploymentView{Deployment: d, CleanedUp: narrate.CleanedUp(d), Leftovers: narrate.Leftovers(d)}
	shown.Tree = wire.Each(d.Steps, func(root wire.Step) branch { return branchOf(root, chosen, time.Now()) })
	for step := range narrate.All(d.Steps) {
		if step.ID == chosen {
			shown.Inspector, err = v.inspect(d.ID, step)
		}
	}
	if err == nil && d.Finished() && (d.Error != nil || d.Task != "") {
		shown.Logged, err = v.api.DeploymentLogs(v.ctx, d.ID)
	}
	if d.Error != nil && strings.Contains(d.Error.Next, "shc deployments logs") { // those links take its place
		d.Error.Next = ""
	}
	return &page{template: "deployment", Title: capital(d.Kind) + " " + d.Stack, Data: &shown}, err
}

func deploymentPage(v *visit) (*page, error) {
	d, err := v.api.Deployment(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return nil, err
	} else if baseOf(d.Tenant, d.Environment) != v.Base() { // its links and buttons would act on another environment
		return nil, errs.NotFound.Newf("%s has no deployment %s", v.Scope.Path(), d.ID)
	}
	return v.viewDeployment(d)
}

func cancelDeployment(v *visit) (*page, error) {
	_, err := v.api.Cancel(v.ctx, v.r.PathValue("id"))
	return nil, err
}
