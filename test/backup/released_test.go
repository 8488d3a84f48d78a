package backup

import (
	"path/filepath"
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

// Each folder in testdata has what a release wrote: an archive of diary, and one of the server that ran it, with a schedule and a
// receiver. The folders never change, and their keys guard nothing else.
func TestWhatEachReleaseArchivedIsRestored(t *testing.T) {
	folders, _ := filepath.Glob("testdata/*")
	if len(folders) == 0 {
		t.Fatal("there is no release to restore")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			// The server's stack has no containers here, and the tests' image is made anew for each run.
			server := (&world.Server{Flags: []string{"--heal", "off"}}).Settle(t)
			do(t, server, "restore-server "+folder+"/server.shcbackup --key-file "+folder+"/server.key")
			server.Start(t)
			expect.Words(t, do(t, server, "backup list")+do(t, server, "backup schedule list")+do(t, server, "notify list"), "succeeded", "0 3 29 2 *", "hooks.example.com")
			expect.Equal(t, "the key in the server's archive", server.Must(t, "backup", "key"), string(read(t, folder+"/tenant.key")))
			do(t, server, "backup restore --stack copy "+folder+"/diary.shcbackup")
			expect.Equal(t, "the files", page(server, "copy", "/file/data/entry")+page(server, "copy", "/file/etc/motd"), "old\nedited\n")
			expect.Equal(t, "the password", page(server, "copy", "/env/password"), do(t, server, "secret show diary password"))
		})
	}
}
