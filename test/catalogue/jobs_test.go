package catalogue

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

const webService = "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], volumes: ['data:/data']}\n"

func runsOf(t *testing.T, server *world.Server, job string) []wire.JobRun {
	t.Helper()
	return world.Decode[[]wire.JobRun](t, server.Call(http.MethodGet, server.Scope()+"/stacks/s/jobs/"+job+"/runs", nil), http.StatusOK)
}

func awaitRun(t *testing.T, server *world.Server, job, status, reason string) (found wire.JobRun) {
	t.Helper()
	world.Await(t, fmt.Sprint("a run of ", job, " to be ", status, ": ", reason), func() bool {
		runs := runsOf(t, server, job)
		at := slices.IndexFunc(runs, func(run wire.JobRun) bool { return run.Status == status && strings.Contains(run.Reason, reason) })
		if at >= 0 {
			found = runs[at]
		}
		return at >= 0
	})
	return found
}

func TestSchedulesRunWithoutOverlapAndRecordWhatIsMissed(t *testing.T) {
	for name, server := range map[string]*world.Server{"sqlite": {}, "postgres": {Postgres: world.Postgres(t)}} {
		t.Run(name, func(t *testing.T) {
			server.Flags = []string{"--rate-limit=0"}
			server.Start(t).Install(t, expect.Upload(t, server, "s", expect.Files{
				"compose.yaml":     webService,
				"app.yaml":         "name: s\nvars: {every: {default: '@every 1s'}}\njobs:\n  tick: {exec: web, run: 'echo ticked; while [ -f /data/hold ]; do sleep 0.05; done', schedule: $every}",
				"morning.job.yaml": "service: web\nrun: date\nschedule: 30 7 * * *\ntimezone: Asia/Kathmandu",
			}))
			expect.Words(t, do(t, server, "job list s --transform .[0].next_at"), "T01:45:00Z")
			expect.Equal(t, "a scheduled run's log", expect.Logs(t, server, awaitRun(t, server, "tick", "succeeded", "").Deployment), "ticked\n")

			expect.Inside(t, server, "s", "web", "touch /data/hold")
			world.Await(t, "two runs in a row to be missed", func() bool { return runsOf(t, server, "tick")[0].Missed >= 2 })
			expect.Words(t, runsOf(t, server, "tick")[0].Reason, "had not finished")
			expect.Refusal(t, server, "run s tick", 4, string(errs.StillRunning))
			expect.Words(t, do(t, server, "run s morning"), "UTC")

			server.Signal(syscall.SIGKILL)
			server.Query(t, "UPDATE schedules SET due_at = '"+time.Now().UTC().AddDate(0, 0, -3).Format(time.DateOnly)+" 01:45:00+00:00'") // tick must catch up too
			if missed := awaitRun(t, server.Start(t), "morning", "missed", "server was not running").Missed; missed != 3 && missed != 4 {
				t.Errorf("%d runs were missed in three days and a part", missed)
			}
			awaitRun(t, server, "tick", "failed", "outcome is unknown")
			expect.Inside(t, server, "s", "web", "rm /data/hold")

			do(t, server, "stack stop s")
			awaitRun(t, server, "tick", "missed", "is stopped")
			do(t, server, "upgrade s --var every=")
			expect.Equal(t, "the schedules", fmt.Sprint(server.Query(t, "SELECT job FROM schedules")), "[morning]")
			expect.Words(t, do(t, server, "job history s tick"), "succeeded", "missed", "schedule")
			expect.Words(t, do(t, server, "job logs s morning"), "UTC")
			server.Uninstall(t, "s", true)
			server.RequireInventory(t, nil)
		})
	}
}

func TestAJobNeverRunsBesideItselfAndAQueuedOneHoldsNothingUp(t *testing.T) {
	server := (&world.Server{Flags: []string{"--tenant-deployments=2"}}).Start(t)
	app := expect.Files{"compose.yaml": webService, "app.yaml": `
jobs: {alone: {exec: web, run: 'mkdir /data/busy || exit; until [ -f /data/go ]; do sleep 0.05; done; rmdir /data/busy'}}
workflows: {around: {sequence: [{job: alone}]}}
`}
	server.Install(t, expect.Upload(t, server, "s", app))
	server.Install(t, expect.Upload(t, server, "other", app))
	expect.Inside(t, server, "other", "web", "touch /data/go")
	runs := []string{do(t, server, "run s alone --wait=false"), do(t, server, "run s around --wait=false"), do(t, server, "run other alone --wait=false")}
	do(t, server, "upgrade other --scale web=2")
	expect.Equal(t, "the third run", server.Deployment(t, runs[2]).Status, "queued")
	expect.Inside(t, server, "s", "web", "touch /data/go")
	for _, id := range runs {
		expect.Equal(t, "run "+id, server.Ended(t, id).Status, "succeeded")
	}
	expect.Equal(t, "the revision that the third ran on", server.Deployment(t, runs[2]).Revision, 2)
}

func TestJobsThatWaitForTheirStackLeaveRoomForOthers(t *testing.T) {
	server := (&world.Server{Flags: []string{"--tenant-deployments=2"}}).Start(t)
	app := expect.Files{"compose.yaml": webService, "app.yaml": `
jobs:
  long: {service: web, run: 'mkdir /data/busy || exit; until [ -f /data/go ]; do sleep 0.05; done; rmdir /data/busy'}
  short: {exec: web, run: "true"}
workflows: {around: {job: long}}
`}
	server.Install(t, expect.Upload(t, server, "s", app))
	server.Install(t, expect.Upload(t, server, "other", app))
	runs := []string{do(t, server, "run s around --wait=false"), do(t, server, "upgrade s --scale web=2 --wait=false")}
	runs = append(runs, do(t, server, "run s short --wait=false"), do(t, server, "run s long --wait=false"))
	do(t, server, "run other short")
	world.Await(t, "the long job to begin", func() bool { return expect.Inside(t, server, "s", "web", "ls /data") == "busy" })
	server.Signal(syscall.SIGKILL)
	do(t, server.Start(t), "run other short")
	expect.Inside(t, server, "s", "web", "touch /data/go")
	for _, id := range runs {
		expect.Equal(t, "run "+id, server.Ended(t, id).Status, "succeeded")
	}
}

func TestATimeoutEndsAJobWhereverItRuns(t *testing.T) {
	server := world.Serve(t)
	req := expect.Upload(t, server, "s", expect.Files{"compose.yaml": webService, "app.yaml": `
name: s
jobs:
  inside: {exec: web, run: 'sleep 3601 & sleep 3601', timeout: 500ms}
  beside: {service: web, run: sleep 3601, timeout: 1s}
  outside: {host: true, run: sleep 3601, timeout: 500ms}
`})
	expect.Failure(t, server, req, errs.GrantNeeded, "app.yaml:6: jobs.outside", "host-command")
	req.Allow = []string{"host-command"}
	server.Install(t, req)
	before := server.Inventory(t)
	for _, job := range []string{"inside", "beside", "outside"} {
		expect.Refusal(t, server, "run s "+job, 5, string(errs.TimedOut))
		if processes := world.Run(exec.Command("busybox", "ps")).Stdout; strings.Contains(processes, "sleep 3601") || !strings.Contains(processes, "testapp") {
			t.Errorf("after job %s the processes are:\n%s", job, processes)
		}
	}
	server.RequireInventory(t, before)
	expect.Refusal(t, server, "run s absent", 2, "beside, inside, outside")
}

func TestAWorkflowTakesEveryBlock(t *testing.T) {
	server := world.Serve(t)
	installed := server.Install(t, expect.Upload(t, server, "s", expect.Files{"compose.yaml": webService, "app.yaml": `
name: s
hooks: {post_install: {workflow: greet}}
jobs:
  resume: {exec: web, run: echo resumed}
workflows:
  greet:
    nodes:
      - {name: second, deps: [first], image: IMAGE, run: [echo, second]}
      - {name: first, try: {service: web, run: echo first}, catch: {name: unneeded, exec: web, run: echo never}}
  release:
    try:
      sequence:
        - {workflow: greet}
        - parallel:
            - {name: left, exec: web, run: exit 3}
            - {name: fine, exec: web, run: "true"}
            - {name: right, exec: web, run: exit 4}
        - {name: late, exec: web, run: echo never}
    catch: {exec: web, run: echo caught}
    finally: {job: resume}
`}))
	expect.Equal(t, "the hook's logs", expect.Logs(t, server, installed.ID), "first\nsecond\n")
	result := server.Run("run", "s", "release")
	expect.Equal(t, "the exit code", result.Code, 5)
	expect.Words(t, result.Stdout, "first\n", "second\n", "caught\n", "resumed\n")
	_, summary, _ := strings.Cut(result.Stderr, "\nError ")
	expect.Words(t, summary, "left in web ended with exit code 3", "right in web ended with exit code 4")

	run := server.Deployment(t, runsOf(t, server, "release")[0].Deployment)
	expect.Equal(t, "the run", fmt.Sprint(run.Kind, " ", run.Task, " ", run.Status, " ", run.Rollback), "workflow release failed none")
	for label, want := range map[string]string{"unneeded": "skipped try succeeded", "late": "skipped release: left in web failed", "fine": "succeeded "} {
		step := world.Step(t, run, "release: "+label)
		expect.Equal(t, label, step.Status+" "+step.Reason, want)
	}
	expect.Equal(t, "the stack", expect.Stack(t, server, "s").Status, "running")
}

func TestExportersAreServedForDiscovery(t *testing.T) {
	server := world.Serve(t)
	req := expect.Upload(t, server, "s", expect.Files{
		"app.yaml":           "name: s\nvars: {team: {default: blue}}",
		"compose.yaml":       "services: {web: {image: IMAGE, command: [testapp], expose: [8080], environment: {METRICS: 'up 1', TEAM: $team}}}",
		"main.exporter.yaml": "service: web\nport: 8080\npath: /env/METRICS\nlabels: {team: $team}",
	})
	req.Scale = map[string]int{"web": 2}
	server.Install(t, req)
	do(t, server, "upgrade s --var team=red")
	discover := func() []wire.TargetGroup {
		reply := server.Member(t, "default", "production", "viewer").Call(http.MethodGet, server.Scope()+"/exporters", nil)
		expect.Equal(t, "the content type", reply.Header.Get("Content-Type"), "application/json")
		return world.Decode[[]wire.TargetGroup](t, reply, http.StatusOK)
	}
	groups := discover()
	expect.Equal(t, "the number of targets", len(groups), 2)
	for i, group := range groups {
		expect.Equal(t, "its labels", group.Labels["team"]+" "+group.Labels["instance"], fmt.Sprintf("red s-web-%d:8080", i+1))
		expect.Equal(t, "its metrics", world.Run(exec.Command("curl", "-s", group.Targets[0]+group.Labels["__metrics_path__"])).Stdout, "up 1")
	}
	do(t, server, "stack stop s")
	expect.Equal(t, "the targets of a stopped stack", len(discover()), 0)
}
