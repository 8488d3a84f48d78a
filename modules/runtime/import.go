package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/docker/go-units"

	"shc/modules/platform/docker"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

// Where the container of an import mounts its two sides.
const importFrom, importTo = "/from", "/to"

type importOptions struct {
	Volume string `json:"volume"`
}

func (r *Runtime) defineImports(engine *steps.Engine) {
	r.fillVolume = steps.Define(engine, steps.Kind[importOptions]{
		Name: "volume.import",
		Do:   on(r, r.doImport),
		// The volume goes with the step that made it, once nothing mounts it.
		Undo: on(r, func(ctx context.Context, _ *steps.Step, t Target, _ importOptions) error {
			return t.removeImporters(ctx)
		}),
	})
}

// Imports fills an install's volumes. It follows the writing of files, whose owners and modes are not to replace the source's.
func (r *Runtime) Imports(installed *stack.Installed) steps.Node {
	var nodes []steps.Node
	for _, volume := range slices.Sorted(maps.Keys(installed.Current.Request.Imports)) {
		nodes = append(nodes, r.fillVolume("import "+volume, importOptions{volume}))
	}
	return steps.Sequence("import data", nodes...)
}

// ImportableVolumes names the named volumes and the relative binds of folders that an install makes.
func ImportableVolumes(st *spec.Stack) (names []string) {
	for _, service := range servicesInUse(st) {
		for _, mount := range service.Mounts {
			if volume, listed := st.Volume(mount.Volume); listed && mount.File == "" && !volume.PerReplica {
				names = append(names, volume.Name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (r *Runtime) doImport(ctx context.Context, s *steps.Step, t Target, o importOptions) error {
	from := t.Current.Request.Imports[o.Volume]
	// One that a killed server left may still be writing.
	if err := cmp.Or(t.removeImporters(ctx), r.requireNewVolume(ctx, s, t, o.Volume), RequireIdleSource(ctx, t.Host, from)); err != nil {
		return err
	}
	req, err := t.importContainer(ctx, s, o.Volume, from)
	if err != nil {
		return err
	}
	var input io.Reader = strings.NewReader("")
	if from.Upload != "" {
		archive, err := r.uploads.Open(t.Scope, from.Upload, s.Run().ID)
		if err != nil {
			return err
		}
		defer archive.Close()
		input = archive
	}
	var filled storage.Filled
	output, err := runOnce(ctx, t.Host, req, input)
	if err == nil {
		err = json.Unmarshal(output, &filled)
	}
	if err != nil {
		return fmt.Errorf("import %s into %s: %w", from, o.Volume, err)
	}
	s.ReportPart(steps.Part{Name: from.String(), Result: fmt.Sprintf("%d entries, %s", filled.Entries, units.BytesSize(float64(filled.Bytes)))})
	return RequireIdleSource(ctx, t.Host, from) // a container that has started meanwhile may have torn the copy
}

func (t Target) removeImporters(ctx context.Context) error {
	return t.engine().RemoveAll(ctx, t.owner(spec.LabelRole, spec.RoleImport))
}

// requireNewVolume guards the emptying with which an import starts, against data that was kept after admission had looked.
func (r *Runtime) requireNewVolume(ctx context.Context, s *steps.Step, t Target, name string) error {
	rows, err := r.volumesOf(ctx, t)
	if err != nil {
		return err
	} else if !slices.ContainsFunc(rows, func(v storage.Volume) bool { return v.Name == name && v.Deployment == s.Run().ID }) {
		return storage.ErrHoldsData(t.Name, name)
	}
	madeNow := t.dataOwner()
	madeNow[spec.LabelDeployment] = s.Run().ID
	_, err = t.engine().OwnedVolume(ctx, t.volumeName(name), madeNow)
	return err
}

func (t Target) importContainer(ctx context.Context, s *steps.Step, volume string, from wire.Import) (docker.ContainerRequest, error) {
	req, err := t.volumeTool(ctx, s, "fill", spec.Mount{Volume: volume, Target: importTo})
	if from.Upload != "" {
		return req, err
	}
	source := docker.Mount{Type: docker.BindMount, Source: from.Folder, Target: importFrom, ReadOnly: true}
	if from.Volume != "" {
		source.Type, source.Source, source.VolumeOptions = docker.VolumeMount, from.Volume, &docker.VolumeOptions{NoCopy: true}
	}
	req.Host.Mounts, req.Config.Cmd = append(req.Host.Mounts, source), append(req.Config.Cmd, importFrom)
	return req, err
}
