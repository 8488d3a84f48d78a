package upkeep

import (
	"strings"
	"syscall"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

// The seed has a port, as one that runs its database's image does. Every upgrade fails after it has replaced the seed.
var works = expect.Files{
	"app.yaml": "name: works\nvars: {word: {default: one}}\nhooks: {post_upgrade: {exec: db, run: exit 1}}\njobs: {report: {image: 'shc-test/pruned:1', run: id}}\n",
	"compose.yaml": `services:
  db: {image: IMAGE, command: [testapp], expose: [8080], volumes: [data:/data]}
  flaky: {image: IMAGE, command: [sh, -c, "test ! -e /data/broken && exec testapp"], expose: [8080], volumes: [data:/data]}
  side: {image: "shc-test/side:1", command: [testapp], expose: [8080]}
  seed: {image: IMAGE, command: [sh, -c, "echo seed >>/data/log"], expose: [5432], environment: [word], volumes: [data:/data]}
  crasher: {image: IMAGE, command: [sh, -c, "echo crasher >>/data/log; until test -e /data/crash; do sleep 0.1; done; exit 1"], volumes: [data:/data]}
  spent: {image: "shc-test/pruned:1", command: ["true"], volumes: [scratch:/scratch]}
volumes: {data: {}, scratch: {}}
`,
}

func TestAHealTakesOnlyWhatIsDamaged(t *testing.T) {
	world.OneIn(t, 5)
	world.Derive(t, "shc-test/pruned:1", "echo pruned >/name")
	world.Derive(t, "shc-test/side:1", "echo side >/name")
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	server.Install(t, expect.Upload(t, server, "works", works))
	find := func(service string) string {
		return world.Docker(t, append(of(t, server, "works", "ps", "-aq"), "--filter", "label=shc.service="+service)...)
	}
	inDB := func(script string) string { return expect.Inside(t, server, "works", "db", script) }
	fateOf := func(service string) string {
		return strings.Join(server.Query(t, "SELECT state FROM last_seen WHERE service = '"+service+"'"), " ")
	}
	world.Await(t, "the seed to be seen", func() bool { return fateOf("seed") == "finished" })
	seed := server.Query(t, "SELECT generation FROM last_seen WHERE service = 'seed'")[0]
	expect.Refusal(t, server, "upgrade works --var word=two", 5, "rolled back")
	expect.Equal(t, "the seed that is on record", server.Query(t, "SELECT generation FROM last_seen WHERE service = 'seed'")[0], seed)
	log := inDB("touch /data/crash /data/broken; cat /data/log")
	world.Await(t, "the crash to be seen", func() bool { return fateOf("crasher") == "crashed" })

	// What only a job and a spent one-shot need is pruned. The retry starts what its first attempt did, and nothing else.
	world.Docker(t, "rm", find("spent"))
	world.Docker(t, "rmi", "shc-test/pruned:1")
	world.Docker(t, "volume", "rm", world.Docker(t, append(of(t, server, "works", "volume", "ls", "-q"), "--filter", "name=scratch")...))
	world.Docker(t, "kill", find("side"))
	failed := awaitHeal(t, server, "works", func() { world.Docker(t, "rm", "--force", find("flaky")) })
	expect.Words(t, failed.Error.Message, "service flaky stopped")
	expect.Refusal(t, server, "backup create works", 0, "Left out: volume scratch") // no backup may hide the heal's failure from its retry
	inDB("rm /data/broken")
	world.Await(t, "a retry to succeed", func() bool {
		last := history(t, server, "works")[0]
		return last.Kind == "heal" && last.Status == "succeeded"
	})
	expect.Equal(t, "what runs after the retry", running(t, server, "works"), "db flaky")
	expect.Equal(t, "the one-shots' runs", inDB("cat /data/log"), log)

	// The engine restarts, with one service that cannot be made again, and no record of the seed, as an earlier release leaves it.
	failed = awaitHeal(t, server, "works", func() {
		server.Signal(syscall.SIGKILL)
		server.Query(t, "DELETE FROM last_seen WHERE service = 'seed'")
		world.Docker(t, "rm", find("side"))
		world.Docker(t, "rmi", "shc-test/side:1")
		world.RestartEngine(t)
		server.Start(t)
	})
	expect.Equal(t, "the failure without the image", failed.Error.Code, errs.PullFailed)
	expect.Equal(t, "what runs all the same", running(t, server, "works"), "db flaky")
	expect.Equal(t, "the one-shots' runs after the restart", inDB("cat /data/log"), log)
}

func TestNoTenantHoldsUpAnothersHeals(t *testing.T) {
	world.OneIn(t, 4)
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	server.Tenant(t, "acme")
	acme := server.In("acme", "production")
	acme.Install(t, expect.Upload(t, acme, "notes", expect.Files{
		"app.yaml": "name: notes\njobs: {hold: {exec: web, run: 'until test -e /tmp/go; do sleep 0.1; done'}}\n", "compose.yaml": notes["compose.yaml"],
	}))
	world.Docker(t, "pause", expect.Container(t, acme, "notes", "web"))
	acme.Must(t, "stack", "start", "notes")
	acme.Must(t, "run", "notes", "hold", "--wait=false")
	world.Docker(t, "rm", "--force", expect.Container(t, acme, "notes", "side"))

	for _, name := range []string{"a", "b", "c", "d"} {
		server.Install(t, expect.Upload(t, server, name, expect.Files{
			"compose.yaml": "services: {web: {image: IMAGE, command: [testapp], volumes: [data:/data], healthcheck: {test: 'test ! -e /data/slow', interval: 1h}}}\nvolumes: {data: {}}",
		}))
		expect.Inside(t, server, name, "web", "touch /data/slow")
		removeAll(t, server, name)
	}
	heals := func() string {
		return server.Query(t, "SELECT COUNT(*) FROM deployments WHERE kind = 'heal' AND tenant = 'default'")[0]
	}
	world.Await(t, "four slow heals", func() bool { return heals() == "4" })
	expect.Equal(t, "the newest deployment while the job runs", history(t, acme, "notes")[0].Kind, "job")
	requireHeal(t, acme, "notes", func() { expect.Inside(t, acme, "notes", "web", "touch /tmp/go") })
}

// requireNoSecondRun has a one-shot finish, and the damage follow, before the server can look.
func requireNoSecondRun(t *testing.T, damage func(once, worker string)) {
	t.Helper()
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	server.Install(t, expect.Upload(t, server, "late", expect.Files{"compose.yaml": `services:
  worker: {image: IMAGE, command: [sh, -c, "trap 'exit 0' TERM; sleep 1d & wait"], volumes: [data:/data]}
  once: {image: IMAGE, command: [sh, -c, "echo once >>/data/log; until test -e /data/end; do sleep 0.1; done"], volumes: [data:/data]}
volumes: {data: {}}
`}))
	once, worker := expect.Container(t, server, "late", "once"), expect.Container(t, server, "late", "worker")
	world.Await(t, "both to be seen running", func() bool { return len(server.Query(t, "SELECT state FROM last_seen WHERE state = 'running'")) == 2 })
	requireHeal(t, server, "late", func() {
		whileHeld(server, func() {
			world.Docker(t, "exec", worker, "touch", "/data/end")
			world.Docker(t, "wait", once)
			damage(once, worker)
		})
	})
	expect.Equal(t, "what runs", running(t, server, "late"), "worker")
	expect.Equal(t, "the one-shot's runs", expect.Inside(t, server, "late", "worker", "cat /data/log"), "once")
}

func TestAOneShotThatEndsJustBeforeItsEngineIsNotRunAgain(t *testing.T) {
	world.OneIn(t, 4)
	requireNoSecondRun(t, func(_, _ string) { world.RestartEngine(t) })
}

func TestAOneShotThatIsRemovedAsItFinishesIsSpent(t *testing.T) {
	world.OneIn(t, 4)
	requireNoSecondRun(t, func(once, worker string) {
		world.Docker(t, "rm", once)
		world.Docker(t, "rm", "--force", worker)
	})
}

func TestAOneShotThatFinishesItsSecondRunIsSpent(t *testing.T) {
	world.OneIn(t, 4)
	server := (&world.Server{Flags: []string{noSweeps}}).Start(t)
	const waits = `image: IMAGE, command: [sh, -c, "until test -e /data/end; do sleep 0.1; done"], init: true, volumes: [data:/data]`
	server.Install(t, expect.Upload(t, server, "twice", expect.Files{"compose.yaml": `services:
  web: {image: IMAGE, command: [testapp], expose: [8080], restart: always, volumes: [data:/data]}
  retried: {` + waits + `, restart: on-failure}
  brief: {` + waits + `}
volumes: {data: {}}
`}))
	retried, brief := expect.Container(t, server, "twice", "retried"), expect.Container(t, server, "twice", "brief")
	awaitFate := func(service, fate string) {
		t.Helper()
		world.Await(t, service+" to be on record as "+fate, func() bool {
			return strings.Join(server.Query(t, "SELECT state FROM last_seen WHERE service = '"+service+"'"), "") == fate
		})
	}
	awaitFate("brief", "running")
	requireHeal(t, server, "twice", func() { world.RestartEngine(t) }) // the engine itself starts retried again
	world.Docker(t, "stop", brief)
	awaitFate("brief", "stopped")
	expect.Inside(t, server, "twice", "web", "touch /data/end")
	world.Docker(t, "wait", retried)
	awaitFate("retried", "finished")

	whileHeld(server, func() { world.Docker(t, "start", "--attach", brief) })
	awaitFate("brief", "finished")
}

// whileHeld keeps the server still. It gets the engine's events, but too late to look at what they tell of.
func whileHeld(server *world.Server, do func()) {
	_ = syscall.Kill(server.PID(), syscall.SIGSTOP) // a server that has ended fails the test by itself
	defer func() { _ = syscall.Kill(server.PID(), syscall.SIGCONT) }()
	do()
}
