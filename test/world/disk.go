package world

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// Disk is a filesystem in memory, which only the world sees.
type Disk struct{ Path string }

// MountDisk covers a folder with one of that size, such as 16m, until the test ends.
func MountDisk(t T, path, size string) Disk {
	t.Helper()
	must(t, syscall.Mount("tmpfs", path, "tmpfs", 0, "size="+size))
	t.Cleanup(func() { must(t, syscall.Unmount(path, syscall.MNT_DETACH)) })
	return Disk{path}
}

// ContainersFolder is where the world's engine keeps each container's settings and log.
func ContainersFolder() string { return home("engine", "containers") }

// Fill takes all of the room but the bytes to spare, until free is called.
func (d Disk) Fill(t T, spare int64) (free func()) {
	t.Helper()
	file, err := os.Create(filepath.Join(d.Path, "filler"))
	must(t, err)
	defer file.Close()
	for block := make([]byte, 64<<10); err == nil; {
		_, err = file.Write(block)
	}
	info, unread := file.Stat()
	if !errors.Is(err, syscall.ENOSPC) || unread != nil {
		t.Fatalf("fill %s: %v", d.Path, errors.Join(err, unread))
	}
	must(t, file.Truncate(info.Size()-spare))
	return func() { must(t, os.Remove(file.Name())) }
}
