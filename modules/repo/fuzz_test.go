package repo

import (
	"io/fs"
	"net/url"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// FuzzSource describes a member's repo, and fetches nothing.
func FuzzSource(f *testing.F) {
	f.Add("https://bot:pw@git.example.com/apps.zip?signature=a", "/a/../b", "2h")
	f.Add("git@git.example.com:team/apps.git", "", "off")
	f.Add("ssh://git:pw@[2001:db8::1]:22/a", "..", "")
	f.Fuzz(func(t *testing.T, source, subfolder, every string) {
		repo, _, err := Author{}.describe(wire.RepoRequest{Name: "r", Source: source, Subfolder: subfolder, SyncEvery: every})
		if err != nil {
			if errs.From(err, errs.Internal).Code.Status() >= 500 {
				t.Fatal(err)
			}
			return
		}
		if repo.Kind == Path || repo.Subfolder != "" && !fs.ValidPath(repo.Subfolder) || repo.SyncEvery != 0 && repo.SyncEvery < shortestSync {
			t.Fatalf("a member got %+v", repo)
		}
		if shown, err := url.Parse(repo.Source); err == nil && shown.Host != "" {
			if _, has := shown.User.Password(); has || shown.RawQuery != "" {
				t.Fatalf("%q is shown", repo.Source)
			}
		}
	})
}
