package catalogue

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

// appAt is an app that serves what it says at /env/SAYS.
func appAt(folder, version, says string) map[string]string {
	return expect.Files{
		folder + "/app.yaml":     "version: " + version + "\ndescription: Notes for a team\nweb: {service: web, port: 8080}",
		folder + "/compose.yaml": "services: {web: {image: IMAGE, command: [testapp], environment: {SAYS: " + says + "}}}",
	}.Filled()
}

func loginTo(t *testing.T, git *world.Git) string {
	t.Helper()
	password := world.Folder(t, "login", map[string]string{"token": "\ufeff" + world.GitPassword + "\r\n"})
	return fmt.Sprintf("%s --ca-cert %s --user %s --password-file %s/token", git.URL, git.CACert, world.GitUser, password)
}

func says(t *testing.T, server *world.Server, stack string) string {
	t.Helper()
	return server.Fetch(strings.TrimPrefix(expect.Stack(t, server, stack).URLs[0], "http://"), "/env/SAYS").Body
}

func TestATenantInstallsUpgradesAndRollsBackFromGit(t *testing.T) {
	server := (&world.Server{Postgres: world.Postgres(t), Flags: []string{world.SharedImages}}).Start(t)
	member, rival, git := server.Tenant(t, "acme"), server.Tenant(t, "rival"), world.NewGit(t)
	git.Push(t, appAt("notes", "1.0.0", "first"))
	git.Push(t, map[string]string{"broken/app.yaml": "nonsense: 1", "linked/app.yaml": "version: 1.0.0", "linked/key": "-> /etc/passwd", "README.md": ""})
	host := strings.Split(git.URL, "/")[2]
	expect.Refusal(t, member, "repo add ours "+loginTo(t, git), 3, string(errs.NotAllowed), "--repo-host "+host)
	expect.Refusal(t, member, "repo add ours /etc", 3, "only an operator")
	do(t, server, "tenant allow acme --repo-host "+host)
	expect.Refusal(t, member, "repo add ours "+git.URL+" --ca-cert "+git.CACert, 2, "wants a login")
	expect.Refusal(t, member, "repo add ours "+git.URL, 2, "certificate")
	expect.Words(t, do(t, member, "repo add ours "+loginTo(t, git)), "3, 2 broken")
	expect.Words(t, do(t, member, "app list"), "app.yaml:1: nonsense", "key is a link")
	expect.Equal(t, "a search", do(t, member, "app search TEAM notes --transform .[].name"), "notes")

	do(t, member, "install notes")
	git.Push(t, appAt("notes", "1.1.0", "second"))
	expect.Equal(t, "the upgrade before a sync", expect.Stack(t, member, "notes").Upgrade, "")
	do(t, member.Member(t, "acme", "production", "deployer"), "repo sync")
	expect.Equal(t, "the upgrade after it", do(t, member, "stack list --transform .[0].upgrade"), "1.1.0")
	expect.Equal(t, "the page before the upgrade", says(t, member, "notes"), "first")
	do(t, member, "upgrade notes --version latest")
	expect.Equal(t, "the page after it", says(t, member, "notes"), "second")

	expect.Refusal(t, rival, "install notes", 2, string(errs.AppNotFound))
	expect.Refusal(t, rival, "install notes --repo acme/ours", 2, string(errs.AppNotFound))
	expect.Equal(t, "another tenant's repos", do(t, rival, "repo list --transform .[].name"), "builtin")
	stored := strings.Join(server.Query(t, "SELECT encode(sealed, 'escape') || source || failure FROM repos WHERE name = 'ours' UNION ALL SELECT detail FROM audit_events"), "")
	expect.Equal(t, "the password is in the clear", strings.Contains(stored+server.Log()+do(t, member, "repo list --format json"), world.GitPassword), false)

	git.Delete(t)
	expect.Refusal(t, member, "repo sync ours", 2, "no such repository")
	expect.Words(t, do(t, member, "repo list"), "no such repository")
	expect.Words(t, do(t, member, "app show notes"), "1.1.0")
	do(t, member, "repo remove ours")
	do(t, member, "rollback notes")
	do(t, member, "upgrade notes --scale web=2")
	expect.Equal(t, "the page after a rollback with no repo", says(t, member, "notes")+" "+expect.Stack(t, member, "notes").Version, "first 1.0.0")
}

func TestATenantsRepoOverridesTheSystemsAndGetsNoneOfItsGrants(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	member, rival, operator := server.Tenant(t, "acme"), server.Tenant(t, "rival"), server.In("acme", "production")
	reaching := func(version, text string) map[string]string {
		files := appAt("agent", version, text)
		files["agent/compose.override.yaml"] = "services: {web: {cap_add: [SYS_PTRACE]}}"
		return files
	}
	do(t, server.In("system", "system"), "repo add shared", world.Folder(t, "repo", reaching("2.0.0", "system")))
	const allow = " --allow capability:SYS_PTRACE"
	do(t, operator, "install agent"+allow)

	ours := archive(t, "tar czf", reaching("1.0.0", "member"))
	do(t, member, "repo add behind --priority 101", ours)
	choice := func(as *world.Server) string { return do(t, as, "app show agent --transform .repo+.version") }
	expect.Equal(t, "the choice at a higher number", choice(member), "shared2.0.0")
	do(t, member, "repo add shared --priority 99", ours)
	expect.Equal(t, "the choices at a lower one", choice(member)+" "+choice(rival), "shared1.0.0 shared2.0.0")

	for _, as := range []*world.Server{member, operator} {
		expect.Refusal(t, as, "install agent --stack second", 3, string(errs.GrantNeeded))
		expect.Refusal(t, as, "upgrade agent --version latest", 3, string(errs.GrantNeeded))
	}
	expect.Refusal(t, operator, "install agent --stack second --repo shared"+allow, 3, "a member of tenant acme added", "--repo acme/shared")
	expect.Refusal(t, operator, "upgrade agent --version latest"+allow, 3, "gets no grant")
	do(t, operator, "upgrade agent --repo system/shared")
	expect.Equal(t, "what the granted stack runs", says(t, member, "agent"), "system")
	do(t, operator, "install agent --stack second --repo acme/shared"+allow)
	expect.Equal(t, "what an operator has trusted by name", says(t, member, "second"), "member")
	do(t, member, "repo sync shared", archive(t, "tar czf", reaching("3.0.0", "changed")))
	expect.Refusal(t, operator, "upgrade second --version latest", 3, string(errs.GrantNeeded))

	do(t, member, "install hello")
	do(t, member, "install", world.Folder(t, "extra", map[string]string{"app.yaml": "extends: {app: hello}"}))
	expect.Refusal(t, operator, "upgrade hello --repo system/builtin"+allow, 3, "would also cover")
	expect.Refusal(t, operator, "install "+world.Folder(t, "more", map[string]string{"app.yaml": "extends: {app: hello}"})+allow, 3, "would also cover")

	do(t, operator, "repo add vouched", ours)
	expect.Refusal(t, member, "repo sync vouched "+ours, 3, "only an operator")
	expect.Refusal(t, member, "repo remove vouched", 3, "only an operator")
}

func TestGitByEveryTransportAndRef(t *testing.T) {
	server, git := (&world.Server{Flags: []string{"--rate-limit=0"}}).Start(t), world.NewGit(t)
	first := git.Push(t, appAt("deploy/apps/notes", "1.0.0", "a"))
	git.Push(t, appAt("deploy/apps/notes", "1.1.0", "a"))
	git.Do(t, "tag", "--annotate", "--message", "A release", "v1.1")
	git.Do(t, "switch", "--create", "next")
	git.Push(t, appAt("deploy/apps/notes", "2.0.0", "a"))
	git.Do(t, "switch", "main")
	git.Push(t, appAt("deploy/apps/notes", "1.2.0", "a"))

	holder, other := world.NewSSHKey(t), world.NewSSHKey(t)
	var host atomic.Pointer[world.SSHKey]
	host.Store(new(world.NewSSHKey(t)))
	overSSH := git.SSH(t, holder, func() world.SSHKey { return *host.Load() })
	for _, source := range []string{loginTo(t, git), overSSH + " --ssh-key " + holder.File, git.Daemon(t)} {
		for ref, want := range map[string]string{"HEAD": "1.2.0", "next": "2.0.0", "v1.1": "1.1.0", first: "1.0.0", first[:8]: "1.0.0"} {
			do(t, server, "repo add r --subfolder deploy/apps --ref "+ref+" "+source)
			expect.Equal(t, ref+" of "+source, do(t, server, "app show notes --transform .version"), want)
			do(t, server, "repo remove r")
		}
		expect.Refusal(t, server, "repo add r --ref absent "+source, 2, `no branch or tag "absent"`)
		expect.Refusal(t, server, "repo add r --subfolder absent "+source, 2, "no folder absent")
		expect.Refusal(t, server, "repo add r "+strings.Replace(source, "apps.git", "absent.git", 1), 2, "repository")
	}
	expect.Refusal(t, server, "repo add r "+overSSH, 2, "--ssh-key")
	expect.Refusal(t, server, "repo add r "+overSSH+" --ssh-key "+other.File, 2, "unable to authenticate")
	expect.Words(t, server.Run("repo", "add", "r", overSSH, "--ssh-key", holder.File, "--host-key", "[127.0.0.1]:22 "+other.Public).Stderr, "and should be SHA256:")

	do(t, server, "repo add r --subfolder deploy/apps/notes --sync-every 1s "+overSSH+" --ssh-key "+holder.File)
	git.Push(t, appAt("deploy/apps/notes", "1.3.0", "a"))
	world.Await(t, "the schedule to sync", func() bool { return do(t, server, "app show notes --transform .version") == "1.3.0" })
	host.Store(&other)
	world.Await(t, "a sync to meet the other key", func() bool { return strings.Contains(do(t, server, "repo list"), "and should be SHA256:") })
}

// archive packs the files, with a command that takes the archive's path and a folder's.
func archive(t *testing.T, command string, files map[string]string) string {
	t.Helper()
	dir := world.Folder(t, "apps-main", files)
	pack := exec.Command("sh", "-ec", command+" packed apps-main")
	pack.Dir = filepath.Dir(dir)
	if result := world.Run(pack); result.Code != 0 {
		t.Fatal(result)
	}
	return filepath.Join(pack.Dir, "packed")
}

const zipIt = `z() { git -C $2 init -q; git -C $2 add .; git -C $2 archive --format=zip --prefix=$2/ $(git -C $2 write-tree) > $1; }; z`

func TestArchivesByURLAndUpload(t *testing.T) {
	server := world.Serve(t)
	version := func() string { return do(t, server, "app show notes --transform .version") }
	for _, command := range []string{"tar czf", zipIt} {
		packed := archive(t, command, appAt("notes", "1.0.0", "a"))
		content, err := os.ReadFile(packed)
		if err != nil {
			t.Fatal(err)
		}
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("signature") == "a-secret" {
				_, _ = w.Write(content)
			}
		}))
		t.Cleanup(web.Close)
		for _, source := range []string{packed, web.URL + "/apps.zip?signature=a-secret"} {
			expect.Refusal(t, server, fmt.Sprintf("repo add r %s --checksum %064d", source, 0), 2, fmt.Sprintf("SHA-256 is %x", sha256.Sum256(content)))
			listed := do(t, server, fmt.Sprintf("repo add r %s --checksum sha256:%X", source, sha256.Sum256(content)))
			expect.Equal(t, "the version, and whether the signature shows", fmt.Sprint(version(), " ", strings.Contains(listed, "a-secret")), "1.0.0 false")
			do(t, server, "repo remove r")
		}
	}

	do(t, server, "repo add r", archive(t, "tar czf", appAt("notes", "1.0.0", "a")))
	do(t, server, "repo sync r", archive(t, zipIt, appAt("notes", "1.1.0", "a")))
	for command, words := range map[string]string{
		"ln -s /etc/passwd apps-main/notes/link; tar czf":            "not a regular file",
		"ln -s /etc/passwd apps-main/notes/link; " + zipIt:           "not a regular file",
		"ln apps-main/notes/app.yaml apps-main/hard; tar czf":        "not a regular file",
		"tar --transform 's,^apps-main/notes,../../up,' -Pczf":       "inside the repo",
		"tar --transform 's,^apps-main/notes,/etc/cron.d,' -Pczf":    "inside the repo",
		"truncate --size 257M apps-main/zeros; tar -I 'gzip -1' -cf": "passes 256 MiB",
		"cut() { tar cz $2 | head --bytes -4 > $1; }; cut":           "damaged",
		"page() { echo '<html>Sign in first</html>' > $1; }; page":   "not a tar.gz",
	} {
		expect.Refusal(t, server, "repo sync r "+archive(t, command, appAt("notes", "6.6.6", "a")), 2, words)
	}
	expect.Equal(t, "the version after the refusals", version(), "1.1.0")
}
