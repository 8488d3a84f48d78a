package console

import (
	"testing"

	"shc/test/expect"
	"shc/test/world"
)

func TestAStackIsBackedUpAndRestored(t *testing.T) {
	world.OneIn(t, 3)
	server := acme(t)
	server.Install(t, expect.Upload(t, server, "diary", expect.Files{"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['data:/data']}}"}))
	inside := func(stack, script string) string { return expect.Inside(t, server, stack, "web", script) }
	inside("diary", "echo old > /data/entry")
	b := asAda(t, server)
	const tab = inAcme + "/stacks/diary/backups"
	b.visit(tab)
	b.press("Back up now")
	b.ends("succeeded")
	inside("diary", "echo new > /data/entry")

	b.visit(tab)
	b.sees("#backups", "copied while paused", "volume data")
	b.press("Restore…")
	b.fill("main", "as", "copy")
	b.press("Make the copy")
	b.ends("succeeded")
	expect.Equal(t, "the files of the copy and the stack", inside("copy", "cat /data/entry")+inside("diary", "cat /data/entry"), "oldnew")
	b.visit(tab)
	b.press("Restore…")
	b.fill("main", "confirm", "diary")
	b.press("Replace its data")
	b.ends("succeeded")
	expect.Equal(t, "the restored file", inside("diary", "cat /data/entry"), "old")

	b.visit(tab)
	b.sees("#backups", "replaced by a restore")
	b.agree("Delete")
	expect.Equal(t, "the backups that are left", server.Must(t, "backup", "list", "--transform", ".[].reason"), "manual\n")
	b.fill("main", "keep", "3")
	b.press("Set the schedule")
	b.sees("main", "the newest 3 are kept")
	b.press("End the schedule")
	b.sees("main", "only on request")
}
