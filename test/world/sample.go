package world

import (
	"hash/crc32"
	"os"
	"strconv"
	"testing"
)

// All says that this is `make test-all`, and not the sample that has to fit CI.
var All = os.Getenv("SHC_TEST_ALL") != ""

// Seed is SHC_TEST_SEED, moved on by a name so that each gets a sample of its own.
func Seed(name string) uint64 {
	seed, _ := strconv.ParseUint(os.Getenv("SHC_TEST_SEED"), 10, 64) // 0 if it is not set
	return seed + uint64(crc32.ChecksumIEEE([]byte(name)))
}

// OneIn leaves a long test out of all but one of that many seeds' samples.
func OneIn(t *testing.T, seeds uint64) {
	t.Helper()
	if !All && Seed(t.Name())%seeds != 0 {
		t.Skip("not in this seed's sample; make test-all runs it")
	}
}
