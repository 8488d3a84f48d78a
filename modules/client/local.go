package client

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
	"shc/modules/spec"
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

// ReplaceLocalToken writes a new operator's token into a data directory, or with an empty dir into
// this machine's. The server adopts it, and drops the old one, when it is first used.
func ReplaceLocalToken(dir string) (*Client, error) {
	dirs := []string{dir}
	if dir == "" {
		dirs = dataDirs()
	}
	for _, dir := range dirs {
		if local := (&Client{URL: readLine(dir, URLFile), Token: spec.NewToken(), Transport: &http.Transport{}}); local.URL != "" {
			return local, writeAsOwner(dir, local.Token)
		}
	}
	return nil, errs.NotFound.Newf("cannot read %s in %s", URLFile, strings.Join(dirs, " or ")).
		Hint("run this on the server's machine, as its user or root, and name its folder with --data-dir")
}

// writeAsOwner leaves the file to the server's user, even if root writes it.
func writeAsOwner(dir, token string) error {
	info, err := os.Stat(filepath.Join(dir, URLFile))
	if err == nil {
		err = disk.Replace(filepath.Join(dir, TokenFile), []byte(token+"\n"))
	}
	if err != nil {
		return err
	}
	owner, _ := info.Sys().(*syscall.Stat_t)
	return os.Lchown(filepath.Join(dir, TokenFile), int(owner.Uid), -1)
}
