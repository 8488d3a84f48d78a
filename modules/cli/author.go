package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"shc/apps"
	"shc/modules/cli/screen"
	"shc/modules/lint"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

func (s *session) initApp() *cobra.Command {
	cmd := s.offline("init [PATH]", "Write a new app that installs as it is, named after its folder", func(_ context.Context, args []string) error {
		folder, err := filepath.Abs(append(args, ".")[0])
		if err != nil {
			return err
		}
		written, err := writeStarter(folder)
		for _, name := range written {
			s.say("Wrote %s", filepath.Join(append(args, ".")[0], name))
		}
		return s.sayIfDone(err, "Check it with `shc app lint`, and try it with `shc install`, each given the folder's path.")
	})
	cmd.Long = cmd.Short + ".\nA compose file that the folder has is kept, and gets an app.yaml beside it."
	return cmd
}

func writeStarter(folder string) (written []string, _ error) {
	name := filepath.Base(folder)
	if err := spec.CheckName("app", name); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil { //nolint:gosec // source files, for the umask to narrow
		return nil, errs.BadRequest.Newf("cannot make the folder: %v", err)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, errs.BadRequest.Newf("cannot read the folder: %v", err)
	}
	for _, file := range manifest.Starter(name, manifest.HoldsApp(entries)) {
		made, err := os.OpenFile(filepath.Join(folder, file.Path), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644) //nolint:gosec // as above
		if errors.Is(err, fs.ErrExist) {
			return written, errs.Conflict.Newf("%s already has %s, and nothing was overwritten", folder, file.Path).Hint("name a new folder")
		} else if err == nil {
			_, err = made.Write(file.Content)
			err = errors.Join(err, made.Close())
		}
		if err != nil {
			return written, errs.BadRequest.Newf("cannot write %s: %v", file.Path, err)
		}
		written = append(written, file.Path)
	}
	return written, nil
}

func (s *session) lintApp() *cobra.Command {
	return s.offline("lint [PATH]", "Check an app, or each app of a repo, with no server", func(ctx context.Context, args []string) error {
		given := append(args, ".")[0]
		root, err := openFolder(given)
		if err != nil {
			return err
		}
		defer root.Close()
		reports, err := lint.Folder(ctx, root.FS(), filepath.Base(root.Name()), apps.FS())
		if err != nil {
			return err
		}
		lines, faulty := describeLint(given, reports)
		if err := s.out.print(reports, lines...); err != nil || faulty == 0 {
			return err
		}
		return errs.InvalidApp.Newf("%d of %d apps have problems", faulty, len(reports)).Hint("correct those that are listed, and run it again")
	})
}

// describeLint starts each problem with FILE:LINE, as editors expect.
func describeLint(root string, reports []lint.Report) (lines []screen.Line, faulty int) {
	for _, report := range reports {
		for _, problem := range report.Problems {
			problem.File = path.Join(filepath.ToSlash(root), report.Folder, problem.File)
			lines = append(lines, screen.Text(problem.String()))
		}
		verdict := "ok"
		if !report.OK {
			verdict, faulty = fmt.Sprint("problems: ", len(report.Problems)), faulty+1
		}
		if len(report.Grants) > 0 {
			verdict += "; needs the grants " + strings.Join(report.Grants, ", ")
		}
		if report.Unchecked != "" {
			verdict += "; not checked: " + report.Unchecked
		}
		lines = append(lines, screen.Text(appAt(report.Name, report.Version)+": "+verdict))
	}
	return lines, faulty
}

func (s *session) appSchema() *cobra.Command {
	return s.offline("schema [KIND]", "Print the JSON Schema of app.yaml, or of the kind job, exporter, stack (shc.yaml) or network, for an editor", func(_ context.Context, args []string) error {
		schema, known := manifest.Schemas()[append(args, "app")[0]]
		if !known {
			return errs.BadRequest.Newf("the kinds are app, job, exporter, stack and network")
		}
		return s.out.Verbatim(string(schema))
	})
}
