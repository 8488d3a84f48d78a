package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

const (
	ignoreFile = ".shcignore"
	// Each is tried on every path.
	maxPatterns, maxPattern = 500, 256
)

// FromFS reads an app's folder, without .git and what .shcignore lists. It follows links as far
// as folder does, so callers give it that of an os.Root. more are patterns that come before those of .shcignore.
func FromFS(folder fs.FS, more ...string) (*Bundle, error) {
	ignored, err := readIgnored(folder, more)
	if err != nil {
		return nil, err
	}
	r := reading{NewBuilder(appLimits()), folder, ignored}
	return r.Bundle, r.addDir(".")
}

func readIgnored(folder fs.FS, more []string) (*patternmatcher.PatternMatcher, error) {
	content, err := fs.ReadFile(folder, ignoreFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(ignoreFile, err)
	}
	return readPatterns(ignoreFile, content, more)
}

// Unlisted drops the files that a .dockerignore of that name and content lists.
func Unlisted(files []File, name string, content []byte) ([]File, error) {
	ignored, err := readPatterns(name, content, nil)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file File) bool {
		listed, unmatched := ignored.MatchesOrParentMatches(file.Path)
		err = cmp.Or(err, unmatched)
		return listed
	})
	return files, err
}

// Patterns returns those of an ignore file.
func Patterns(name string, content []byte) ([]string, error) {
	text, faults := input.Text(name, content)
	patterns, err := ignorefile.ReadAll(bytes.NewReader(input.Lines(text)))
	if len(patterns) > maxPatterns || slices.ContainsFunc(patterns, func(pattern string) bool { return len(pattern) > maxPattern }) {
		return nil, errs.TooLarge.Newf("%s may have %d patterns, of %d bytes each", name, maxPatterns, maxPattern)
	}
	if err != nil {
		faults = append(faults, errs.Finding{File: name, Message: err.Error()})
	}
	return patterns, errs.InvalidBundle.Faults("cannot read "+name, faults)
}

func readPatterns(name string, content []byte, before []string) (*patternmatcher.PatternMatcher, error) {
	patterns, err := Patterns(name, content)
	if err != nil {
		return nil, err
	}
	matcher, err := patternmatcher.New(slices.Concat(before, patterns, []string{"**/.git"}))
	if err != nil {
		return nil, errs.InvalidBundle.Newf("cannot read %s", name).With(errs.Finding{File: name, Message: err.Error()})
	}
	return matcher, nil
}

func unreadable(name string, err error) error {
	return errs.InvalidBundle.Newf("cannot read %s: %v", name, errs.WithoutPath(err)).Hint("a link must lead to something inside the folder; list what the app does not need in %s", ignoreFile)
}

type reading struct {
	Builder
	folder  fs.FS
	ignored *patternmatcher.PatternMatcher
}

func (r reading) addDir(dir string) error {
	entries, err := fs.ReadDir(r.folder, dir)
	if err != nil {
		return unreadable(dir, err)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		skip, err := r.ignored.MatchesOrParentMatches(name)
		switch {
		case err != nil:
			return errs.InvalidBundle.Newf("%s: %v", ignoreFile, err)
		case !skip:
			err = r.addEntry(name)
		case entry.IsDir() && r.excepts(name):
			err = r.addDir(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// excepts reports whether a pattern such as !data/seed.sql brings back something inside an ignored folder.
func (r reading) excepts(dir string) bool {
	return slices.ContainsFunc(r.ignored.Patterns(), func(p *patternmatcher.Pattern) bool {
		return p.Exclusion() && strings.HasPrefix(p.String(), dir+"/")
	})
}

func (r reading) addEntry(name string) error {
	info, err := fs.Stat(r.folder, name)
	switch {
	case err != nil:
		return unreadable(name, err)
	case info.IsDir():
		if err := r.Add(File{Path: name, Dir: true}, 0, nil); err != nil {
			return err
		}
		return r.addDir(name)
	case info.Mode()&fs.ModeSymlink != 0:
		return errs.InvalidBundle.Newf("%s is a link or a submodule, which a fetched app may not have", name).Hint("put the file itself there, or list it in %s", ignoreFile)
	case !info.Mode().IsRegular():
		return unreadable(name, errors.New("it is not a regular file"))
	}
	file, err := r.folder.Open(name)
	if err != nil {
		return unreadable(name, err)
	}
	defer file.Close()
	return r.Add(File{Path: name, Executable: info.Mode()&0o100 != 0}, info.Size(), file)
}
