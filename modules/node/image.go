package node

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shc/modules/platform/docker"
)

// It stays the running binary even after a package upgrade has replaced the file.
const ownBinary = "/proc/self/exe"

// SelfImage returns the image of this very binary, whose entry point is shc.
func (l *Local) SelfImage(ctx context.Context) (string, error) {
	l.importing.Lock()
	defer l.importing.Unlock()
	binary, err := elf.Open(ownBinary)
	if err != nil {
		return "", err
	}
	defer binary.Close()
	buildID, err := sectionOf(binary, ".note.go.buildid")
	if err != nil {
		return "", err
	}
	if buildID == nil { // a reproducible build may leave it out
		if buildID, err = os.ReadFile(ownBinary); err != nil {
			return "", err
		}
	}
	ref := fmt.Sprintf("shc.invalid/self:%.6x", sha256.Sum256(buildID))
	if _, err := l.engine.Image(ctx, ref); !docker.IsNotFound(err) {
		return ref, err
	}
	files, err := filesOf(binary)
	if err != nil {
		return "", err
	}
	archive, packing := io.Pipe()
	defer archive.Close()
	go func() { packing.CloseWithError(pack(packing, files)) }()
	if err := l.engine.Import(ctx, ref, archive, `ENTRYPOINT ["/shc"]`, "ENV LD_LIBRARY_PATH=/lib"); err != nil {
		return "", fmt.Errorf("make an image of the shc binary: %w", err)
	}
	return ref, nil
}

func sectionOf(binary *elf.File, name string) ([]byte, error) {
	if section := binary.Section(name); section != nil {
		return section.Data()
	}
	return nil, nil
}

// filesOf maps paths in the image to files here. A plain `go build` links the C library, which then has to come along.
func filesOf(binary *elf.File) (map[string]string, error) {
	files := map[string]string{"shc": ownBinary}
	interpreter, err := sectionOf(binary, ".interp")
	if interpreter == nil {
		return files, err
	}
	loader := strings.TrimRight(string(interpreter), "\x00")
	files[strings.TrimPrefix(loader, "/")] = loader
	needed, err := binary.ImportedLibraries()
	if err != nil {
		return nil, err
	}
	mapped, err := os.ReadFile("/proc/self/maps")
	for path := range strings.FieldsSeq(string(mapped)) {
		if slices.Contains(needed, filepath.Base(path)) {
			files["lib/"+filepath.Base(path)] = path
		}
	}
	return files, err
}

func pack(to io.Writer, files map[string]string) error {
	archive := tar.NewWriter(to)
	for name, source := range files {
		if err := packFile(archive, name, source); err != nil {
			return err
		}
	}
	return archive.Close()
}

func packFile(archive *tar.Writer, name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()})
	}
	if err == nil {
		_, err = io.Copy(archive, file)
	}
	return err
}
