package bundle

import (
	"io/fs"

	"shc/modules/platform/errs"
)

// FromFS reads an app's folder.
func FromFS(folder fs.FS) (*Bundle, error) {
	b := newBundle()
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return errs.InvalidBundle.Newf("cannot read the folder: %v", err)
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case entry.IsDir():
			return b.add(File{Path: name, Dir: true}, nil)
		case !entry.Type().IsRegular():
			return errs.InvalidBundle.Newf("%s is not a regular file", name)
		}
		return b.addFrom(folder, name)
	})
	return b, err
}

func (b *Bundle) addFrom(folder fs.FS, name string) error {
	file, err := folder.Open(name)
	if err != nil {
		return errs.InvalidBundle.Newf("cannot read the folder: %v", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return b.add(File{Path: name, Executable: info.Mode()&0o100 != 0}, file)
}
