package upkeep

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestRetentionKeepsWhatIsNeeded(t *testing.T) {
	world.OneIn(t, 4)
	t.Run("sqlite", func(t *testing.T) { testRetention(t, "") })
	t.Run("postgres", func(t *testing.T) { testRetention(t, world.Postgres(t)) })
}

func testRetention(t *testing.T, postgres string) {
	server := (&world.Server{Postgres: postgres, Flags: []string{quickSweeps, "--keep-revisions=2", "--keep-images=1ms"}}).Start(t)
	server.Install(t, expect.Upload(t, server, "gone", notes))
	server.Uninstall(t, "gone", true)
	server.Install(t, expect.Upload(t, server, "s", expect.Files{
		"app.yaml":     "name: s\nvars: {word: {default: one}}\nhooks: {post_upgrade: {exec: web, run: echo said $word}}\n",
		"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], expose: [8080], environment: [word]}}",
	}))
	server.Must(t, "upgrade", "s", "--var", "word=two")
	live := server.Upgrade(t, "s", wire.UpgradeRequest{Vars: map[string]string{"word": "three"}})
	server.Must(t, "stack", "restart", "s")
	server.Must(t, "stack", "stop", "s")
	kept := func() string {
		return fmt.Sprint(server.Query(t, "SELECT kind FROM deployments ORDER BY created_at"), server.Query(t, "SELECT number FROM revisions ORDER BY number"))
	}
	world.Await(t, "the first revision to go", func() bool { return kept() == "[install uninstall install upgrade upgrade restart stop] [2 3]" })
	expect.Words(t, expect.Logs(t, server, live.ID), "said three")
	expect.Words(t, server.Must(t, "audit"), "gone")

	server.Query(t, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 250)
		INSERT INTO audit_events SELECT 'old' || i, tenant, environment, actor, code, subject, '', created_at, '' FROM n, (SELECT * FROM audit_events LIMIT 1) e`)
	server.Signal(syscall.SIGTERM)
	server.Flags = append(server.Flags, "--keep-deployments=1ms", "--keep-logs=1ms", "--keep-audit=1ms")
	server.Start(t)
	world.Await(t, "the old records to go", func() bool { return len(server.Query(t, "SELECT id FROM audit_events")) == 0 })
	expect.Equal(t, "what is kept", kept(), "[uninstall upgrade stop] [2 3]")
	expect.Equal(t, "the logs", expect.Logs(t, server, live.ID), "")
	server.Must(t, "rollback", "s")
	expect.Equal(t, "the word after a rollback", expect.Inside(t, server, "s", "web", "echo $word"), "two")
}

func TestOnlyShcsOwnUnusedImagesAreRemoved(t *testing.T) {
	world.OneIn(t, 4)
	ids, registry := map[string]string{}, world.Registry(t)
	for _, name := range []string{"unused", "theirs", "borrowed", "renamed", "previous", "present"} {
		ref := registry + "/" + name + ":1"
		world.Derive(t, ref, "echo "+name+" >/name")
		world.Docker(t, "push", ref)
		if ids[name] = world.Docker(t, "inspect", "--format", "{{.Id}}", ref); name == "theirs" {
			world.Docker(t, "tag", ref, "theirs:1")
		}
		world.Docker(t, "rmi", ref)
	}
	world.Derive(t, "shc.invalid/self:earlier", "echo an earlier gateway >/name")
	has := func(image string) bool { return exec.Command("docker", "image", "inspect", image).Run() == nil }
	server := (&world.Server{Flags: []string{"--keep-revisions=2"}}).Start(t)
	app := func(source string) wire.StackRequest {
		return expect.Upload(t, server, "s", expect.Files{
			"compose.yaml": "services: {web: {" + source + ", command: [testapp], expose: [8080]}}", "Dockerfile": "FROM IMAGE\nRUN touch /a\nRUN touch /b\n",
		})
	}
	server.Install(t, app("build: ."))
	ids["built"] = world.Docker(t, "inspect", "--format", "{{.Image}}", expect.Container(t, server, "s", "web"))
	for _, name := range []string{"unused", "theirs", "borrowed", "renamed", "previous", "present"} {
		server.Upgrade(t, "s", wire.UpgradeRequest{Bundle: app("image: " + registry + "/" + name + ":1").Bundle})
	}
	world.Docker(t, "rmi", "theirs:1") // only the record can now tell it from shc's
	world.Docker(t, "tag", ids["renamed"], "renamed:mine")
	borrower := world.Docker(t, "create", ids["borrowed"], "true")
	defer world.Docker(t, "rm", borrower)

	server.Signal(syscall.SIGTERM)
	server.Flags = append(server.Flags, quickSweeps, "--keep-images=1ms")
	server.Start(t)
	world.Await(t, "the unused images to go", func() bool {
		steps := world.Docker(t, "images", "--all", "--quiet", "--filter", "label=shc.instance="+server.Instance(t))
		return !has(ids["unused"]) && !has(ids["built"]) && !has("shc.invalid/self:earlier") && steps == ""
	})
	for name := range strings.FieldsSeq("theirs borrowed renamed previous present") {
		expect.Equal(t, "that the engine has the image "+name, has(ids[name]), true)
	}
	expect.Equal(t, "that it has the build's base", has(world.Image), true)

	// Each upgrade wants the image that the one before has just made unused.
	for _, name := range []string{"unused", "previous", "present", "unused"} {
		server.Upgrade(t, "s", wire.UpgradeRequest{Bundle: app("image: " + registry + "/" + name + ":1").Bundle})
	}
}
