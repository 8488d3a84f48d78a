package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const fromStdin = "-"

// readImports goes by the spelling alone, so that what happens to exist never changes a source's kind.
// Each Upload is still the name of a file here.
func readImports(pairs []string) (imports map[string]wire.Import, err error) {
	imports = map[string]wire.Import{}
	for _, pair := range pairs {
		var from wire.Import
		volume, source, _ := strings.Cut(pair, "=")
		_, twice := imports[volume]
		switch {
		case volume == "" || source == "":
			return nil, errs.BadRequest.Newf("--import %q is not VOLUME=SOURCE", pair)
		case twice:
			return nil, errs.BadRequest.Newf("--import names the volume %s twice", volume)
		case source == fromStdin || slices.ContainsFunc([]string{".tar", ".tar.gz", ".tgz"}, func(end string) bool { return strings.HasSuffix(source, end) }):
			from.Upload = source
		case strings.HasPrefix(source, ".") || filepath.IsAbs(source):
			if from.Folder, err = filepath.Abs(source); err != nil {
				return nil, err
			}
		default:
			from.Volume = source
		}
		imports[volume] = from
	}
	return imports, nil
}

// uploadImports puts the id of each archive in the place of its name.
func (s *session) uploadImports(ctx context.Context, imports map[string]wire.Import) (err error) {
	ids := map[string]string{}
	for volume, from := range imports {
		if from.Upload == "" {
			continue
		}
		if ids[from.Upload] == "" {
			if ids[from.Upload], err = s.upload(from.Upload, func(archive io.Reader) (string, error) { return s.server.UploadData(ctx, archive) }); err != nil {
				return err
			}
		}
		imports[volume] = wire.Import{Upload: ids[from.Upload]}
	}
	return nil
}

// upload has send take the file of that name, or standard input.
func (s *session) upload[T any](name string, send func(io.Reader) (T, error)) (none T, _ error) {
	if name == fromStdin {
		return send(s.in)
	} else if isFolder(name) {
		return none, errs.BadRequest.Newf("%s is a folder, and is named like an archive", name).Hint("end it with a slash")
	}
	file, err := os.Open(name)
	if err != nil {
		return none, errs.BadRequest.Newf("cannot read the archive %s: %v", name, errs.WithoutPath(err))
	}
	defer file.Close()
	if s.out.forPeople() {
		s.say("Uploading %s", name)
	}
	return send(file)
}
