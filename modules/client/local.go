package client

import (
	"cmp"
	"os"
	"path/filepath"
)

// DefaultAddress is where the API listens unless told otherwise.
const DefaultAddress = "127.0.0.1:7420"

const systemDataDir = "/var/lib/shc"

// The files in the data directory that lead this machine's CLI to its server.
const (
	TokenFile = "admin.token"
	URLFile   = "server.url"
)

// DataDir is where this user's server keeps its data.
func DataDir() string {
	if dir := os.Getenv("SHC_DATA_DIR"); dir != "" {
		return dir
	}
	if os.Geteuid() == 0 {
		return systemDataDir
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "share")), "shc")
}
