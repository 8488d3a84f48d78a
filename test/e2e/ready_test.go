package e2e

import (
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

// The database passes its check from the start, while its port opens two seconds later. Its
// dependant has no restart policy, and crashes if it is let go too soon.
func TestAnEarlyHealthCheckDoesNotReleaseDependants(t *testing.T) {
	server := world.Serve(t)
	world.Derive(t, "shc-test/db:1", "true", "EXPOSE 5432")
	const services = `
services:
  db:
    command: [testapp, -port, "5432", -delay, "${delay}"]
    healthcheck: {test: ["CMD", "true"], interval: 1h}
    image: ${image}
  app:
    image: IMAGE
    command: [testapp, -need, "db:5432"]
    expose: [8080]
    depends_on: {db: {condition: service_healthy}}
`
	req := upload(t, server, "declared", compose(services))
	req.Vars = map[string]string{"image": "shc-test/db:1", "delay": "2s"}
	server.Install(t, req)

	// Without the image's port there is only the check to go by, which shows that the app does notice.
	req.Name, req.Vars = "undeclared", map[string]string{"image": world.Image, "delay": "1h"}
	failure(t, server, req, errs.StackFailed, "cannot reach db:5432")
}

func TestAHealthCheckMustPassAfterThePortOpens(t *testing.T) {
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", compose(`
services:
  db:
    image: IMAGE
    command: [sh, -c, "testapp -port 5432 & sleep 1; touch /tmp/migrated; wait"]
    expose: [5432]
    healthcheck: {test: "test -f /tmp/migrated", interval: 1h}
  app:
    image: IMAGE
    command: [testapp, -get, "http://db:5432/file/tmp/migrated"]
    depends_on: {db: {condition: service_healthy}}
`)))
}

// The database comes up only after five crashes, which is more than a service gets once its siblings are up.
func TestAServiceMayRestartUntilItsDatabaseIsUp(t *testing.T) {
	world.OneIn(t, 3)
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", files{
		"app.yaml": "name: s\nweb: {service: app, port: 8080}\n",
		"compose.yaml": `
services:
  db:
    image: IMAGE
    command: [sh, -c, "until grep -qs xxxxx /notes/crashes; do sleep 0.1; done; exec testapp -port 5432"]
    expose: [5432]
    volumes: [notes:/notes]
  app:
    image: IMAGE
    command: [sh, -c, "testapp -need db:5432 || { printf x >>/notes/crashes; exit 1; }"]
    restart: always
    depends_on: [db]
    volumes: [notes:/notes]
volumes: {notes: {}}
`}))
	requireWords(t, server.Fetch("s.localhost", "/").Body, "served by")
	if restarts := world.Docker(t, "inspect", "--format", "{{.RestartCount}}", containerOf(t, server, "s", "app")); restarts == "0" {
		t.Errorf("the app never had to restart")
	}
}

func TestAServiceThatCannotBecomeReadyFailsTheInstall(t *testing.T) {
	server := world.Serve(t)
	for name, test := range map[string]struct {
		service, timeout string
		code             errs.Code
		words            []string
	}{
		"crash":      {`command: [sh, -c, "echo no such table; exit 3"]`, "", errs.StackFailed, []string{"exit code 3", "no such table"}},
		"crash loop": {`command: [sh, -c, "echo bad config; exit 4"], restart: always`, "", errs.StackFailed, []string{"keeps crashing", "bad config"}},
		"no program": {`command: [/nowhere]`, "", errs.StackFailed, []string{"/nowhere"}},
		"unhealthy": {
			`command: [testapp], healthcheck: {test: "echo disk full; exit 1", interval: 200ms, retries: 2}`,
			"", errs.StackFailed, []string{"is unhealthy", "disk full"},
		},
		"out of memory": {
			`command: [dd, if=/dev/zero, of=/dev/null, bs=200M], mem_limit: 16m, healthcheck: {test: [CMD, "false"], interval: 1h}, expose: [1]`,
			"", errs.StackFailed, []string{"limit of 16MiB"},
		},
		"too slow": {`command: [testapp], healthcheck: {test: [CMD, "false"], interval: 1h}`, "2s", errs.TimedOut, []string{"within 2s"}},
	} {
		t.Run(name, func(t *testing.T) {
			req := upload(t, server, "s", compose("services:\n  app: {image: IMAGE, "+test.service+"}\n"))
			req.Timeout = test.timeout
			problem := failure(t, server, req, test.code, test.words...)
			if name == "unhealthy" {
				expect.Equal(t, "that the message, which notifications carry, has the check's output", strings.Contains(problem.Detail, "disk full"), false)
				requireWords(t, expect.Conditions(world.Step(t, server.Deployment(t, problem.Deployment), "wait for app")), "container runs: passed", "health check passes: failed")
			}
			server.RequireInventory(t, nil)
		})
	}
}

func TestARoutedServiceMustAnswer(t *testing.T) {
	server := world.Serve(t)
	app := files{
		"app.yaml":     "name: s\nvars: {run: {}}\nweb: {service: web, port: 8080, health: /file/tmp/ready}\n",
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [sh, -c, \"${run}\"]}\n",
	}
	req := upload(t, server, "s", app)
	req.Vars = map[string]string{"run": "true"}
	failure(t, server, req, errs.StackFailed, "has a host to serve")

	// It outlasts the three looks before it listens, and its page comes later still.
	req.Vars["run"] = "testapp -delay 1500ms & sleep 2; echo ready > /tmp/ready; wait"
	requireEqual(t, "the conditions", expect.Conditions(world.Step(t, server.Install(t, req), "wait for web")),
		"container runs: passed\nopens a port or keeps running: passed\nport 8080 accepts connections: passed\n/file/tmp/ready answers on port 8080: passed")
	requireEqual(t, "the page", server.Fetch("s.localhost", "/file/tmp/ready").Body, "ready\n")
}

func TestAWaitShowsEachCondition(t *testing.T) {
	server := world.Serve(t)
	id := server.Submit(t, upload(t, server, "s", files{
		"app.yaml":     "name: s\nweb: {service: web, port: 8080}\n",
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], healthcheck: {test: [CMD, 'false'], interval: 1h}}\n",
	}))
	conditions := func() string { return expect.Conditions(world.Step(t, server.Deployment(t, id), "wait for web")) }
	world.Await(t, "the check to be all that is left before the route", func() bool {
		return conditions() == "container runs: passed\na declared port accepts connections: passed\nhealth check passes: waiting\nport 8080 accepts connections: waiting"
	})
	world.Docker(t, "kill", containerOf(t, server, "s", "web"))
	server.Ended(t, id)
	requireEqual(t, "the conditions", conditions(),
		"container runs: failed\na declared port accepts connections: skipped\nhealth check passes: skipped\nport 8080 accepts connections: skipped")
}

func TestOneShots(t *testing.T) {
	server := world.Serve(t)
	req := upload(t, server, "s", compose(`
services:
  migrate: {image: IMAGE, command: [sh, -c, "sleep 1.5; echo migrated > /data/state; exit ${code}"], volumes: ["data:/data"]}
  app:
    image: IMAGE
    command: [sh, -ec, "cat /data/state; exec testapp"]
    expose: [8080]
    volumes: ["data:/data"]
    depends_on: {migrate: {condition: service_completed_successfully}}
`))
	req.Vars = map[string]string{"code": "7"}
	problem := failure(t, server, req, errs.StackFailed, "service migrate")
	requireEqual(t, "the exit code", *problem.ExitCode, 7)
	requireEqual(t, "the dependant's start", world.Step(t, server.Deployment(t, problem.Deployment), "start app").Status, "skipped")

	req.Vars["code"] = "0"
	server.Install(t, req)
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "running")
}

func TestAServiceThatCrashesWhileAnotherStartsFailsTheInstall(t *testing.T) {
	server := world.Serve(t)
	failure(t, server, upload(t, server, "s", compose(`
services:
  early: {image: IMAGE, command: [sh, -c, "testapp & until [ -f /data/late ]; do sleep 0.05; done; exit 9"], expose: [8080], volumes: ["data:/data"]}
  late:
    image: IMAGE
    command: [sh, -c, "touch /data/late; while nc -z -w 1 early 8080; do :; done; exec testapp -delay 1s"]
    expose: [8080]
    healthcheck: {test: [CMD, "true"], interval: 1h}
    volumes: ["data:/data"]
    depends_on: {early: {condition: service_healthy}}
`)), errs.StackFailed, "service early stopped: exit code 9")
}

// Each sibling takes longer than three of the app's crashes.
func TestAServiceMayRestartUntilASiblingIsHealthyOrHasFinished(t *testing.T) {
	server := world.Serve(t)
	for name, sibling := range map[string]string{
		"healthy":  `image: IMAGE, command: [sh, -c, "testapp & sleep 4; touch /data/ok; wait"], expose: [8080], healthcheck: {test: "test -f /data/ok", interval: 1h}`,
		"finished": `image: IMAGE, command: [sh, -c, "sleep 4; touch /data/ok"]`,
	} {
		server.Install(t, upload(t, server, name, compose(`
services:
  sibling: {volumes: ["data:/data"], `+sibling+`}
  app: {image: IMAGE, command: [sh, -ec, "test -f /data/ok; exec testapp"], expose: [8080], restart: always, volumes: ["data:/data"], depends_on: [sibling]}
`)))
	}
}

func TestAOneShotIsNotJudgedByItsImagesHealthCheck(t *testing.T) {
	server := world.Serve(t)
	world.Derive(t, "shc-test/checked:1", "true", "HEALTHCHECK --interval=200ms --retries=1 CMD [\"false\"]")
	server.Install(t, upload(t, server, "s", compose(`
services:
  migrate: {image: "shc-test/checked:1", command: [sleep, "2"]}
  app: {image: IMAGE, command: [testapp], expose: [8080], depends_on: {migrate: {condition: service_completed_successfully}}}
`)))
}

func TestARestartStartsWhatTheEngineRestartedMeanwhile(t *testing.T) {
	server := world.Serve(t)
	// Stopping the app makes the database exit, and the engine bring it back, before its own turn to stop.
	server.Install(t, upload(t, server, "s", compose(`
services:
  db: {image: IMAGE, command: [sh, -c, "trap exit TERM; testapp & until rm /data/quit; do sleep 0.05; done 2>/dev/null"], expose: [8080], restart: always, volumes: ["data:/data"]}
  app: {image: IMAGE, command: [sh, -c, "trap 'touch /data/quit; sleep 2; exit' TERM; testapp & wait"], expose: [8080], volumes: ["data:/data"], depends_on: [db]}
`)))
	change(t, server, "s", "restart")
	requireEqual(t, "the status", stackOf(t, server, "s").Status, "running")
}
