package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
)

func (s *session) exportApp() *cobra.Command {
	var cmd *cobra.Command
	var from, repo, version string
	cmd = s.offline("export APP [PATH]", "Write an app's files to a new folder; a template is written as the app that it becomes", func(ctx context.Context, args []string) (err error) {
		var files *bundle.Bundle
		if from != "" && repo+version != "" {
			return misuse(cmd, "--from takes the folder's newest version, and goes with neither --repo nor --version")
		} else if from != "" {
			files, err = appIn(ctx, from, args[0])
		} else if err = s.connect(); err == nil {
			files, err = s.server.ExportApp(ctx, args[0], repo, version)
		}
		if err != nil {
			return err
		}
		folder := append(args, path.Base(args[0]))[1]
		return s.sayIfDone(writeFolder(folder, files), "Wrote %s to %s.", args[0], folder)
	})
	cmd.Flags().StringVar(&from, "from", "", "take the app from a repo in this `folder`, with no server")
	registerAppChoice(cmd.Flags(), &repo, &version)
	return cmd
}

func appIn(ctx context.Context, folder, name string) (*bundle.Bundle, error) {
	root, err := openFolder(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	versions, err := manifest.Scan(ctx, root.FS(), filepath.Base(root.Name()), name)
	if err != nil {
		return nil, err
	} else if len(versions) == 0 {
		return nil, errs.AppNotFound.Newf("there is no app %.90q in %s", name, folder).Hint("list its apps with: shc app lint %s", folder)
	}
	return slices.MaxFunc(versions, func(a, b manifest.Found) int { return manifest.CompareVersions(a.Version, b.Version) }).Files(root.FS())
}

// writeFolder never mixes an app with files that are there already.
func writeFolder(folder string, files *bundle.Bundle) error {
	entries, err := os.ReadDir(folder)
	if len(entries) > 0 {
		return errs.Conflict.Newf("%s is not empty, and nothing was written", folder).Hint("name a new folder after the app's name")
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err = cmp.Or(err, os.CopyFS(folder, files.FS())); err != nil {
		return errs.BadRequest.Newf("cannot write the app: %v", err)
	}
	return nil
}
