package console

import (
	"fmt"
	"maps"
	"path"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func stacksPage(v *visit) (*page, error) {
	stacks, err := v.api.FindStacks(v.ctx, wire.StackQuery{Page: v.wanted(), Search: v.Value("search")})
	return &page{template: "stacks", Title: "Stacks", Data: listOf(v, stacks)}, err
}

func replicasOf(stack wire.Stack) string {
	var running, wanted int
	for _, service := range stack.Services {
		running, wanted = running+service.Running, wanted+service.Replicas
	}
	return fmt.Sprint(running, " of ", wanted)
}

// stackView is one tab of a stack's page.
type stackView[T any] struct {
	wire.Stack
	Tab string
	Own T
}

func (stackView[T]) Tabs() []string {
	return []string{"logs", "vars", "hosts", "integrations", "jobs", "volumes", "backups", "history"}
}

func (v *visit) name() string { return v.r.PathValue("name") }

// stackTab shows the stack's heading over what read returns.
func stackTab[T any](v *visit, tab string, read func(*wire.Stack) (T, error)) (*page, error) {
	stack, err := v.api.Stack(v.ctx, v.name())
	if err != nil {
		return nil, err
	}
	own, err := read(&stack)
	return &page{template: "stack-" + tab, Title: stack.Name + " · " + capital(tab), Data: stackView[T]{stack, tab, own}}, err
}

func nothingMore(*wire.Stack) (struct{}, error) { return struct{}{}, nil }

func overviewPage(v *visit) (*page, error)     { return stackTab(v, "overview", nothingMore) }
func logsPage(v *visit) (*page, error)         { return stackTab(v, "logs", nothingMore) }
func varsPage(v *visit) (*page, error)         { return stackTab(v, "vars", nothingMore) }
func integrationsPage(v *visit) (*page, error) { return stackTab(v, "integrations", nothingMore) }

func reveal(v *visit) (*page, error) {
	return stackTab(v, "vars", func(stack *wire.Stack) (struct{}, error) {
		secrets, err := v.api.Reveal(v.ctx, stack.Name, v.Value("var"))
		maps.Copy(stack.Vars, secrets)
		return struct{}{}, err
	})
}

func power(v *visit) (*page, error) { return v.start(client.Power(v.Value("do")).Of(v.name(), "")) }

// start submits a change, and leads to its deployment.
func (v *visit) start(change client.Change) (*page, error) {
	started, err := v.api.Submit(v.ctx, change)
	if err != nil {
		return nil, err
	}
	return v.redirect(deploymentPath(started))
}

func deploymentPath(d wire.Deployment) string {
	return path.Join(baseOf(d.Tenant, d.Environment), "deployments", d.ID)
}

func hostsPage(v *visit) (*page, error) {
	return stackTab(v, "hosts", func(*wire.Stack) ([]wire.Certificate, error) {
		if !v.May("list-certificates") {
			return nil, nil
		}
		return v.api.Certificates(v.ctx)
	})
}

func retryCertificate(v *visit) (*page, error) {
	return nil, v.api.RetryCertificate(v.ctx, v.Value("host"))
}

func uploadCertificate(v *visit) (*page, error) {
	_, err := v.api.UploadCertificate(v.ctx, v.Value("name"), wire.CertificateRequest{Certificate: v.text("certificate"), Key: v.text("key")})
	return nil, err
}

func removeCertificate(v *visit) (*page, error) {
	return nil, v.api.RemoveCertificate(v.ctx, v.Value("name"))
}

type jobsView struct {
	Jobs []wire.Job
	// Runs are those of the job that the query names.
	Runs []wire.JobRun
}

func jobsPage(v *visit) (*page, error) {
	return stackTab(v, "jobs", func(stack *wire.Stack) (shown jobsView, err error) {
		if shown.Jobs, err = v.api.Jobs(v.ctx, stack.Name); err == nil && v.Value("runs") != "" {
			shown.Runs, err = v.api.JobRuns(v.ctx, stack.Name, v.Value("runs"))
		}
		return shown, err
	})
}

func runJob(v *visit) (*page, error) { return v.start(client.Run(v.name(), v.Value("job"), "")) }

func stackVolumesPage(v *visit) (*page, error) {
	return stackTab(v, "volumes", func(stack *wire.Stack) ([]wire.Volume, error) {
		return v.api.FindVolumes(v.ctx, wire.VolumeQuery{Stack: stack.Name})
	})
}

func volumesPage(v *visit) (*page, error) {
	volumes, err := v.api.FindVolumes(v.ctx, wire.VolumeQuery{Page: v.wanted(), Stack: v.Value("of")})
	return &page{template: "volumes", Title: "Volumes", Data: listOf(v, volumes)}, err
}

func deleteData(v *visit) (*page, error) {
	if err := v.requireTyped(v.Value("stack")); err != nil {
		return nil, err
	}
	return nil, v.api.RemoveData(v.ctx, v.Value("stack"))
}

func (v *visit) requireTyped(name string) error {
	if v.Value("confirm") != name {
		return errs.BadRequest.Newf("nothing was removed").With(errs.Finding{Field: "confirm", Message: "type " + name + " to confirm"})
	}
	return nil
}

func uninstallPage(v *visit) (*page, error) {
	return stackTab(v, "uninstall", func(stack *wire.Stack) (form, error) {
		volumes, err := v.api.FindVolumes(v.ctx, wire.VolumeQuery{Stack: stack.Name})
		data := "Its secrets, and its data in other stacks."
		if len(volumes) > 0 {
			data = count(len(volumes), "volume") + ", its secrets, and its data in other stacks."
		}
		return v.fill(group{Fields: []field{
			{Name: "volumes", Label: "Also delete its data", Kind: "checkbox", Help: data + " This cannot be undone."},
			{Name: "confirm", Label: "Type " + stack.Name + " to confirm", Required: true},
		}}), err
	})
}

func uninstall(v *visit) (*page, error) {
	if err := v.requireTyped(v.name()); err != nil {
		return nil, err
	}
	return v.start(client.Uninstall(v.name(), wire.Removal{Volumes: v.Value("volumes") != ""}))
}
