package runtime

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/spec"
	"shc/modules/storage"
)

// syncFiles runs shc in a container with the volumes, since the server's user cannot open them.
func (t Target) syncFiles(ctx context.Context, s *steps.Step, request storage.SyncRequest) (result storage.SyncResult, err error) {
	req, err := t.syncContainer(ctx, s, request.Syncs)
	if err == nil { // one that a killed server left would wait for its input for ever
		err = t.engine().RemoveAll(ctx, req.Owner)
	}
	if err != nil || len(request.Syncs) == 0 {
		return result, err
	}
	input, err := spec.Pack(request)
	if err != nil {
		return result, err
	}
	output, err := runOnce(ctx, t.Host, req, bytes.NewReader(input))
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	if err != nil {
		return result, fmt.Errorf("write files to the stack's volumes: %w", err)
	}
	return result, refusalOf(result.Conflicts, t.Name)
}

func runOnce(ctx context.Context, host node.Host, req docker.ContainerRequest, input io.Reader) ([]byte, error) {
	var output bytes.Buffer
	err := runTool(ctx, host, req, input, &output)
	return output.Bytes(), err
}

// runTool takes a nil input for a program that reads none.
func runTool(ctx context.Context, host node.Host, req docker.ContainerRequest, input io.Reader, output io.Writer) error {
	id, _, err := host.Engine().EnsureContainer(ctx, req)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	code, err := host.Engine().RunAttached(ctx, id, docker.Process{Stdin: input, Stdout: output, Stderr: &stderr})
	if err == nil && code != 0 {
		err = fmt.Errorf("exit code %d: %s", code, bytes.TrimSpace(stderr.Bytes()))
	}
	return errors.Join(err, host.Engine().Remove(context.WithoutCancel(ctx), id))
}

// toolRequest describes a container in which one of shc's own programs works on files.
func toolRequest(ctx context.Context, host node.Host, program, name string, owner, labels docker.Labels) (docker.ContainerRequest, error) {
	image, err := host.SelfImage(ctx)
	return docker.ContainerRequest{
		Name: name, Owner: owner,
		Config: docker.Config{Image: image, Cmd: []string{program}, Labels: labels, OpenStdin: true, StdinOnce: true, AttachStdin: true, NetworkDisabled: true},
		Host: docker.HostConfig{
			NetworkMode: "none", ReadonlyRootfs: true, LogConfig: docker.LogConfig{Type: "none"},
			CapDrop: []string{"ALL"}, CapAdd: []string{"CHOWN", "DAC_OVERRIDE", "FOWNER"},
		},
	}, err
}

func (t Target) syncContainer(ctx context.Context, s *steps.Step, syncs []storage.Sync) (docker.ContainerRequest, error) {
	mine := []string{spec.LabelRole, spec.RoleFiles}
	req, err := toolRequest(ctx, t.Host, "sync-files", t.throwawayName(s), t.owner(mine...), t.labels(nil, mine...))
	for _, sync := range syncs {
		req.Host.Mounts = append(req.Host.Mounts, t.mountOf(spec.Mount{Volume: sync.Volume, Target: sync.Dir, NoCopy: true}, 1))
	}
	return req, err
}

func refusalOf(conflicts []storage.Conflict, stack string) error {
	if len(conflicts) == 0 {
		return nil
	}
	refusal := errs.FileConflict.Newf("files changed both in the app's folder and in its kept volumes, so none was written").
		Hint("make the two agree, or drop the kept copy with: shc volume remove %s VOLUME", stack)
	for _, conflict := range conflicts {
		refusal = refusal.With(errs.Finding{File: conflict.Path, Message: "changed in volume " + conflict.Volume})
	}
	return refusal
}
