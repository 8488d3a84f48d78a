package runtime

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
)

// A reference may hold a secret var, so options only point at it.
type imageOptions struct {
	Image int `json:"image"`
}

type imageOutput struct {
	ID      string   `json:"id"`
	Digests []string `json:"digests,omitempty"`
	Pulled  bool     `json:"pulled"`
}

type imageNeed struct {
	ref, platform string
	pull          spec.PullPolicy
}

func (r *Runtime) defineImages(engine *steps.Engine) {
	r.getImage = steps.Define(engine, steps.Kind[imageOptions]{
		Name: "image.get",
		Do: on(r, func(ctx context.Context, s *steps.Step, t Target, o imageOptions) error {
			return r.ensureImage(ctx, s, t, imagesOf(t.Spec())[o.Image])
		}),
	})
	r.findImage = steps.Define(engine, steps.Kind[imageOptions]{Name: "image.find", Do: on(r, r.doFindImage)})
	r.recordImages = steps.Define(engine, steps.Kind[steps.None]{Name: "image.record", Do: on(r, r.doRecordImages)})
}

// Images gets those that the stack uses, and pins any that it had no digest for.
func (r *Runtime) Images(installed *stack.Installed) steps.Node {
	var nodes []steps.Node
	var record steps.Node
	mask := installed.Spec().Masker()
	for i, need := range imagesOf(installed.Spec()) {
		nodes = append(nodes, r.getImage("get image "+mask.Text(need.ref), imageOptions{i}))
		if need.ref != spec.SelfImage && installed.Current.Terms.Images[need.ref] == "" {
			record = r.recordImages("record the images' digests", steps.None{})
		}
	}
	if record.IsZero() {
		return together("get images", nodes)
	}
	return steps.Sequence("images", together("get images", nodes), record)
}

// doRecordImages pins the images that an install has just pulled.
func (r *Runtime) doRecordImages(ctx context.Context, s *steps.Step, t Target, _ steps.None) error {
	whole, err := r.stacks.Of(ctx, s)
	if err != nil {
		return err
	}
	amended := *whole
	amended.Current.Terms.Images = map[string]string{}
	for _, need := range imagesOf(t.Spec()) {
		if need.ref == spec.SelfImage {
			continue
		}
		_, image, err := t.localImage(ctx, need.ref)
		if err != nil {
			return err
		}
		amended.Current.Terms.Images[need.ref] = cmp.Or(t.Current.Terms.Images[need.ref], pinOf(need.ref, image))
	}
	if maps.Equal(amended.Current.Terms.Images, whole.Current.Terms.Images) { // on another node
		return nil
	}
	s.SetFacts(amended.Current.Facts())
	return r.stacks.Amend(ctx, s, &amended)
}

// together runs nodes at once. The first failure cancels the rest.
func together(label string, nodes []steps.Node) steps.Node {
	if nodes = slices.DeleteFunc(nodes, steps.Node.IsZero); len(nodes) == 1 {
		return nodes[0]
	}
	return steps.Graph(label, nodes...)
}

// imagesOf returns each image that the stack's containers and hooks use, once.
func imagesOf(stack *spec.Stack) []imageNeed {
	var needs []imageNeed
	for _, service := range servicesInUse(stack) {
		needs = append(needs, needOf(service))
	}
	for _, command := range stack.Hooks.Commands() {
		if command.Image != "" {
			needs = append(needs, imageNeed{ref: command.Image})
		}
	}
	var once []imageNeed
	for _, need := range needs {
		at := slices.IndexFunc(once, func(n imageNeed) bool { return n.ref == need.ref && n.platform == need.platform })
		if at < 0 {
			once = append(once, need)
		} else if need.pull == spec.PullAlways {
			once[at].pull = spec.PullAlways
		}
	}
	return once
}

func needOf(service spec.Service) imageNeed {
	return imageNeed{service.Image, service.Platform, service.Pull}
}

// servicesInUse have replicas, or lend their shape to a hook.
func servicesInUse(stack *spec.Stack) []spec.Service {
	commands := stack.Hooks.Commands()
	return slices.DeleteFunc(slices.Clone(stack.Services), func(service spec.Service) bool {
		return service.Replicas == 0 && !slices.ContainsFunc(commands, func(c spec.Action) bool { return c.Service+c.Push == service.Name })
	})
}

func (t Target) imageRef(ctx context.Context, ref string) (string, error) {
	if ref == spec.SelfImage {
		return t.Host.SelfImage(ctx)
	}
	return cmp.Or(t.Current.Terms.Images[ref], ref), nil
}

// localImage inspects an image that the node has. ref is the engine's name for it.
func (t Target) localImage(ctx context.Context, name string) (ref string, image docker.Image, err error) {
	if ref, err = t.imageRef(ctx, name); err != nil {
		return "", image, err
	}
	if image, err = t.engine().Image(ctx, ref); err != nil {
		err = fmt.Errorf("inspect image %s: %w", name, err)
	}
	return ref, image, err
}

func (n imageNeed) suits(os, arch string) bool {
	platform := strings.NewReplacer("x86_64", "amd64", "x86-64", "amd64", "aarch64", "arm64").Replace(strings.ToLower(n.platform))
	return platform == "" || platform == os || platform == arch || strings.HasPrefix(platform+"/", os+"/"+arch+"/")
}

func (r *Runtime) ensureImage(ctx context.Context, s *steps.Step, t Target, need imageNeed) error {
	ref, err := t.imageRef(ctx, need.ref)
	if err != nil {
		return err
	}
	image, err := t.engine().Image(ctx, ref)
	if err != nil && !docker.IsNotFound(err) {
		return err
	}
	_, pinned := t.Current.Terms.Images[need.ref]
	if err != nil && pinned && !strings.Contains(ref, "@") {
		image, err = r.copyImage(ctx, t, ref)
		if err != nil && !docker.IsNotFound(err) {
			return errs.PullFailed.Newf("cannot copy image %s to node %s: %v", need.ref, t.Node, err)
		}
	}
	missing := err != nil || !need.suits(image.OS, image.Arch)
	pull := missing || need.pull == spec.PullAlways && need.ref != spec.SelfImage && !pinned
	switch {
	case missing && need.pull == spec.PullNever:
		return errs.PullFailed.Newf("node %s lacks image %s, and its pull_policy is never", t.Node, ref).Hint("load the image on that node, or drop pull_policy")
	case missing && pinned && !strings.Contains(ref, "@"):
		return errs.PullFailed.Newf("node %s no longer has the image that %s stood for, and no registry does", t.Node, need.ref).
			Hint("take the present one with: shc upgrade %s --pull", t.Name)
	case pull:
		if image, err = r.bringing(ctx, t.Host, ref, func() error { return r.pull(ctx, s, t, ref, need) }); err != nil {
			return err
		}
	}
	s.SetOutput(imageOutput{image.ID, image.Digests, pull})
	return nil
}

// copyImage takes an image that no registry has from the server's engine, or from the stack's first node.
func (r *Runtime) copyImage(ctx context.Context, t Target, id string) (docker.Image, error) {
	for _, name := range append([]string{node.LocalName}, t.Current.Nodes...) {
		from := r.nodes.Host(name).Engine()
		if found, err := from.Image(ctx, id); err == nil && found.ID == id { // an agent could have given any name as an id
			return r.bringing(ctx, t.Host, id, func() error { return from.CopyImage(ctx, id, t.engine()) })
		}
	}
	return t.engine().Image(ctx, id)
}

func (r *Runtime) pull(ctx context.Context, s *steps.Step, t Target, ref string, need imageNeed) error {
	login, err := r.loginFor(ctx, t.Scope, ref)
	if err != nil {
		return err
	}
	if err := t.engine().Pull(ctx, ref, need.platform, login, (&pullReport{step: s}).add); err != nil {
		cause := err.Error()
		if _, pinned := t.Current.Terms.Images[need.ref]; pinned {
			cause = plainCause(err)
		}
		return errs.PullFailed.Newf("cannot pull %s: %s", ref, cause).Hint("check the image's name and tag, and that node %s reaches its registry", t.Node)
	}
	return nil
}

// pullReport shows each layer as a sub-step.
type pullReport struct {
	step   *steps.Step
	layers []steps.Part
}

func (p *pullReport) add(event docker.PullEvent) {
	if event.ID == "" || strings.HasPrefix(event.Status, "Pulling from") { // those are about the whole image
		return
	}
	at := slices.IndexFunc(p.layers, func(layer steps.Part) bool { return layer.Name == event.ID })
	if at < 0 {
		at, p.layers = len(p.layers), append(p.layers, steps.Part{Name: event.ID})
	}
	layer := &p.layers[at]
	switch event.Status {
	case "Downloading":
		layer.Result, layer.Done, layer.Total = "downloading", event.Progress.Current, event.Progress.Total
	case "Verifying Checksum", "Download complete", "Extracting":
		layer.Result, layer.Total = "extracting", max(layer.Total, event.Progress.Total)
		layer.Done = layer.Total
	case "Pull complete":
		layer.Result, layer.Done = "pulled", layer.Total
	case "Already exists":
		layer.Result = "already present"
	default:
		layer.Result = "waiting"
	}
	p.step.ReportPart(*layer)
	p.step.Report(p.progress())
}

func (p *pullReport) progress() steps.Progress {
	progress, finished := steps.Progress{Unit: "bytes"}, 0
	for _, layer := range p.layers {
		progress.Done, progress.Total = progress.Done+layer.Done, progress.Total+layer.Total
		if layer.Result == "pulled" || layer.Result == "already present" {
			finished++
		}
	}
	progress.Text = fmt.Sprintf("%d of %d layers", finished, len(p.layers))
	return progress
}
