package runtime

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/storage"
)

const foldersRoot = "/location"

// provided reports whether the volume is a folder of the stack's provider, which any node can mount. The engine's volume is then only a handle.
func (t Target) provided(name string) bool {
	volume, _ := t.Spec().Volume(name)
	return t.Spec().Storage.Location != "" && name != spec.ConfigFiles && name != spec.BoundFiles && volume.Driver == "" && len(volume.Options) == 0
}

// inFolders runs shc in a container that mounts a provider's location. owner tells one such container from those that may run beside it.
func inFolders(ctx context.Context, host node.Host, at spec.Storage, owner string, request storage.FolderRequest) (sizes map[string]int64, err error) {
	labels := host.Labels(spec.SystemScope())
	labels[spec.LabelRole], labels[spec.LabelData] = spec.RoleFiles, owner
	req, err := toolRequest(ctx, host, "folders", "shc-folders-"+host.Instance()+"-"+owner, labels, labels)
	if err == nil {
		err = host.Engine().RemoveAll(ctx, labels)
	}
	if err != nil {
		return nil, err
	}
	driver := &docker.VolumeDriver{Name: "local", Options: storage.MountOptions(at.Provider, at.Location, "")}
	req.Host.Mounts = []docker.Mount{{Type: docker.VolumeMount, Target: foldersRoot, VolumeOptions: &docker.VolumeOptions{NoCopy: true, Labels: labels, DriverConfig: driver}}}
	request.Root = foldersRoot
	input, _ := json.Marshal(request) // plain data always encodes
	output, err := runOnce(ctx, host, req, bytes.NewReader(input))
	if err != nil {
		return nil, errs.StepFailed.Newf("node %s cannot use the storage provider %s: %v", host.Name, at.Provider, err).Hint("the operator can check --storage-%s, and that the node reaches it", at.Provider)
	}
	err = json.Unmarshal(output, &sizes)
	return sizes, err
}

// makeFolders makes only those of new volumes. A kept one that is missing means that the node has not mounted the
// filesystem, and its containers must then fail rather than start empty.
func (r *Runtime) makeFolders(ctx context.Context, t Target, deployment string) error {
	rows, err := r.volumesOf(ctx, t)
	var request storage.FolderRequest
	for _, row := range rows {
		if row.Node == "" && row.Deployment == deployment {
			request.Make = append(request.Make, row.EngineName)
		}
	}
	if err == nil && request.Make != nil {
		_, err = inFolders(ctx, t.Host, t.Spec().Storage, t.DataID, request)
	}
	return err
}

// requireLocation comes before the first folder is recorded, since an undo could not remove one from a location that cannot be mounted.
func (r *Runtime) requireLocation(ctx context.Context, t Target, wanted []storage.Volume) error {
	isProvided := func(v storage.Volume) bool { return v.Node == "" }
	rows, err := r.volumesOf(ctx, t)
	if err == nil && slices.ContainsFunc(wanted, isProvided) && !slices.ContainsFunc(rows, isProvided) {
		_, err = inFolders(ctx, t.Host, t.Spec().Storage, t.DataID, storage.FolderRequest{})
	}
	return err
}

// ProvidedUse returns the bytes that providers hold, by data record.
func (r *Runtime) ProvidedUse(ctx context.Context, records map[string]storage.Record, volumes []storage.Volume) (map[string]int64, error) {
	byLocation, sizes := map[spec.Storage][]storage.Volume{}, map[string]int64{}
	for _, volume := range volumes {
		if at := records[volume.DataID].Storage(); volume.Node == "" {
			byLocation[at] = append(byLocation[at], volume)
		}
	}
	for at, held := range byLocation {
		var request storage.FolderRequest
		for _, volume := range held {
			request.Measure = append(request.Measure, volume.EngineName)
		}
		measured, err := inFolders(ctx, r.nodes.Local(), at, "sizes", request)
		if err != nil {
			return sizes, err
		}
		for _, volume := range held {
			sizes[volume.DataID] += measured[volume.EngineName]
		}
	}
	return sizes, nil
}
