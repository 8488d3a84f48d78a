// Package idle gives back the memory that a program needed only while it started, or was busy.
package idle

import (
	"context"
	"os"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	interval = 10 * time.Second
	// A program is idle if it allocates less than this in an interval, and has been busy if it has allocated more since the last release.
	busyBytes = 2 << 20
)

// Release frees memory each time that the program falls idle, until ctx ends. Go by itself takes minutes to, and keeps twice its live heap.
func Release(ctx context.Context) {
	var released uint64
	for last := allocated(); ; {
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
		now := allocated()
		if now-last < busyBytes && now-released > busyBytes {
			debug.FreeOSMemory()
			unmapProgram()
			released = now
		}
		last = now
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// readOnly matches a read-only mapping of a file in smaps, up to the size of its pages that differ from the file.
var readOnly = regexp.MustCompile(`(?m)^([0-9a-f]+)-([0-9a-f]+) r-.p \S+ \S+ [1-9].*\n(?:[A-Z].*\n)*?Anonymous: +(\d+) kB`)

// unmapProgram lets go of the binary's pages, most of which were touched once by some package's start. They stay in
// the page cache for as long as the machine has room, and those still in use are mapped again from there.
func unmapProgram() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, the pages stay
	for _, found := range readOnly.FindAllSubmatch(mappings, -1) {
		start, _ := strconv.ParseUint(string(found[1]), 16, 64) // the pattern has checked both
		end, _ := strconv.ParseUint(string(found[2]), 16, 64)
		if string(found[3]) == "0" { // a loader's relocations would be lost
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, uintptr(start), uintptr(end-start), unix.MADV_DONTNEED) // it is only advice
		}
	}
}
