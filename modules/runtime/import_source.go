package runtime

import (
	"cmp"
	"context"
	"path"
	"slices"

	"shc/modules/node"
	"shc/modules/platform/docker"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// RequireIdleSource refuses a Docker volume or a folder that the node lacks, or that a running container can reach.
func RequireIdleSource(ctx context.Context, host node.Host, from wire.Import) error {
	if from.Upload != "" {
		return nil
	}
	source, err := findSource(ctx, host, from)
	if err != nil {
		return err
	}
	mounts, err := host.Engine().RunningMounts(ctx)
	if err != nil {
		return err
	}
	importers := docker.Labels{spec.LabelInstance: host.Instance(), spec.LabelRole: spec.RoleImport}
	mounts = slices.DeleteFunc(mounts, func(m docker.LiveMount) bool { return m.ReadOnly && importers.On(m.Labels) })
	paths := make([]string, len(mounts))
	for i, mount := range mounts {
		paths[i] = mount.Path
	}
	mounted, err := host.Resolve(ctx, paths)
	if err != nil {
		return err
	}
	var users []errs.Finding
	for i, mount := range mounts {
		if from.Volume != "" && mount.Volume == from.Volume || overlap(source, mounted[i].Path) {
			users = append(users, errs.Finding{Field: "container " + mount.Container, Message: "mounts " + cmp.Or(mount.Volume, mount.Path)})
		}
	}
	if users != nil {
		return errs.SourceInUse.Newf("%s is in use on node %s, so a copy could be torn", from, host.Name).With(users...).
			Hint("stop what uses it, as with: docker compose stop")
	}
	return nil
}

// findSource returns the source's real path, which the volume of a plugin may lack.
func findSource(ctx context.Context, host node.Host, from wire.Import) (string, error) {
	given := from.Folder
	if from.Volume != "" {
		volume, err := host.Engine().OwnedVolume(ctx, from.Volume, nil)
		if docker.IsNotFound(err) {
			return "", errs.NotFound.Newf("node %s has no %s", host.Name, from).Hint("list them there with: docker volume ls; --node chooses another node")
		} else if err != nil {
			return "", err
		}
		given = docker.PathOf(volume)
	}
	found, err := host.Resolve(ctx, []string{given})
	if err != nil {
		return "", err
	} else if from.Folder != "" && found[0].NoFolder {
		return "", errs.NotFound.Newf("node %s has no %s", host.Name, from).Hint("a folder is read on the stack's node; from another machine, import a .tar or a .tar.gz of it")
	}
	return found[0].Path, nil
}

// overlap reports whether one of two absolute paths is, or holds, the other.
func overlap(a, b string) bool {
	return path.IsAbs(a) && path.IsAbs(b) && (spec.Under(a, b) || spec.Under(b, a))
}
