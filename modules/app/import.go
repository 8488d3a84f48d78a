package app

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"gorm.io/gorm"

	"shc/modules/platform/errs"
	"shc/modules/platform/steps"
	"shc/modules/runtime"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/storage"
	"shc/modules/wire"
)

var engineVolumeName = spec.MustForm(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`, 255)

// admitImports refuses what an install cannot import. Until its images are pulled it may have no spec or no nodes, and is then admitted again.
func (s *Service) admitImports(ctx context.Context, o *Order, row stack.Stack, revision stack.Revision) error {
	imports, nodes := o.Request.Imports, revision.Nodes
	if nodes == nil && !row.OnSwarm() && (len(o.Request.Nodes) > 0 || len(s.Nodes.All()) == 1) {
		nodes = []string{row.Node}
	}
	for _, volume := range slices.Sorted(maps.Keys(imports)) {
		err := s.checkSource(o, volume, imports[volume])
		if err == nil {
			err = s.requireNoData(ctx, row, volume)
		}
		if err == nil && revision.Spec != nil {
			err = checkDestination(revision.Spec, volume, imports)
		}
		for i := 0; i < len(nodes) && err == nil; i++ {
			err = runtime.RequireIdleSource(ctx, s.Nodes.Host(nodes[i]), imports[volume])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) checkSource(o *Order, volume string, from wire.Import) error {
	switch given := from.Volume + from.Folder + from.Upload; {
	case given == "" || !slices.Contains([]string{from.Volume, from.Folder, from.Upload}, given):
		return errs.BadRequest.Newf("the import into %.200q needs one of volume, folder and upload", volume)
	case from.Upload != "":
		file, err := s.Uploads.Open(o.Scope, from.Upload, o.run)
		if err != nil {
			return err
		}
		return file.Close()
	case !o.Operator:
		return errs.Forbidden.Newf("only an operator may import a Docker volume or a folder of the node, and not into an app from a member's repo").
			Hint("import a .tar or a .tar.gz of the files")
	case from.Volume != "" && !engineVolumeName.MatchString(from.Volume):
		return errs.BadRequest.Newf("%.200q is not the name of a Docker volume", from.Volume)
	case from.Folder != "" && (!path.IsAbs(from.Folder) || strings.ContainsRune(from.Folder, 0)):
		return errs.BadRequest.Newf("%.200q is not the absolute path of a folder", from.Folder)
	}
	return nil
}

func (s *Service) requireNoData(ctx context.Context, row stack.Stack, volume string) error {
	data, err := s.dataOf(ctx, row)
	if slices.Contains(data.Volumes, volume) {
		return storage.ErrHoldsData(row.Name, volume)
	}
	return err
}

func checkDestination(st *spec.Stack, name string, imports map[string]wire.Import) error {
	names := runtime.ImportableVolumes(st)
	switch volume, _ := st.Volume(name); {
	case !slices.Contains(names, name):
		return errs.BadRequest.Newf("the stack has no volume %.200q to import into; it has %s", name, cmp.Or(strings.Join(names, ", "), "none")).
			Hint("an import fills a named volume, or a relative bind of a folder; give an anonymous volume a name in the compose file")
	case volume.Driver != "" || len(volume.Options) > 0:
		return errs.BadRequest.Newf("volume %s has a driver or its options, so it may lead to data that an import would erase", name).Hint("fill it by other means, or drop those")
	case shipsFiles(volume): // a later upgrade that no longer had them would delete them from the imported data
		return errs.BadRequest.Newf("the app's folder has files of its own in %s", name).Hint("add that to .shcignore, so that the import alone fills it")
	}
	for _, inner := range names {
		volume, _ := st.Volume(inner)
		if _, imported := imports[inner]; strings.HasPrefix(inner, name+"/") && !imported && !shipsFiles(volume) {
			return errs.BadRequest.Newf("%s is a volume of its own, and would hide that part of the import into %s", inner, name).Hint("import it too")
		}
	}
	return nil
}

func shipsFiles(volume spec.Volume) bool {
	return slices.ContainsFunc(volume.Files, func(file spec.File) bool { return !file.Dir && !spec.HoldsPlace(path.Base(file.Path)) })
}

// holdUploads shares the transaction that stores the deployment. If that fails, the sweep takes what was held.
func (s *Service) holdUploads(o *Order) (err error) {
	for _, from := range o.Request.Imports {
		if from.Upload != "" && err == nil {
			err = s.Uploads.Hold(o.Scope, from.Upload, o.run)
		}
	}
	return err
}

// releasingUploads is for every kind, since a deploy that waits may end as another than it began.
func (s *Service) releasingUploads(ending steps.Ending) steps.Ending {
	return func(tx *gorm.DB, run steps.Run) error {
		s.Uploads.Release(stack.ScopeOf(run), run.ID)
		return ending(tx, run)
	}
}

func recordImports(tx *gorm.DB, o *Order) error {
	var details []string
	for _, volume := range slices.Sorted(maps.Keys(o.Request.Imports)) {
		details = append(details, volume+" from "+o.Request.Imports[volume].String())
	}
	if details == nil {
		return nil
	}
	return o.Record(tx, errs.ImportAccepted, o.Name, details...)
}
