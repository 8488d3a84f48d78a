package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// push gives a tag of the registry an image that shows the word, and leaves the node's own tag as it was.
func push(t *testing.T, ref, word string, instructions ...string) {
	t.Helper()
	old := world.Docker(t, "images", "--quiet", ref)
	world.Derive(t, ref, "echo -n "+word+" > /word", instructions...)
	world.Docker(t, "push", ref)
	if world.Docker(t, "rmi", ref); old != "" {
		world.Docker(t, "tag", old, ref)
	}
}

func TestImagesMoveOnlyWhenAsked(t *testing.T) {
	world.OneIn(t, 3)
	registry := world.Registry(t)
	server := world.Serve(t)
	member := server.Tenant(t, "acme")
	server.Must(t, "tenant", "allow", "acme", "--registry", registry)
	for name, caller := range map[string]*world.Server{"operator": server, "member": member} {
		repository := registry + "/moving/" + name
		push(t, repository+":latest", "first")
		app := files{"app.yaml": rolling["app.yaml"], "compose.yaml": strings.Replace(rolling["compose.yaml"], "IMAGE", repository+", pull_policy: always", 1)}
		installed := caller.Install(t, upload(t, caller, "s", app))
		host := strings.TrimPrefix(strings.TrimSuffix(installed.URLs[0], fmt.Sprint(":", server.HTTPPort)), "http://")
		run := func(want string, args ...string) {
			t.Helper()
			caller.Must(t, append([]string{args[0], "s"}, args[1:]...)...)
			requirePage(t, server, host, "/file/word", want)
		}
		requireEqual(t, "the image of the container", world.Docker(t, "inspect", "--format", "{{.Config.Image}}", containerOf(t, caller, "s", "web")), repository+"@"+installed.Images[0].Digest)

		push(t, repository+":latest", "second")
		world.Docker(t, "pull", repository) // so the tag has moved on the node too
		run("first", "upgrade", "--var", "n=1")
		requireWords(t, caller.Must(t, "upgrade", "s", "--pull", "--dry-run"), "replace", installed.Images[0].Digest[7:19]+" → ")
		run("second", "upgrade", "--pull")
		push(t, repository+":2", "third")
		run("third", "upgrade", "--tag", "2")
		run("third", "upgrade", "--var", "n=2")
		push(t, repository+":2", "fourth")
		run("fourth", "upgrade", "--image", "web="+repository+":2")
		run("first", "rollback", "--to", "2")
		requirePage(t, server, host, "/env/N", "1")
	}
}

func TestALocalLatestImageStaysUntilItIsNamed(t *testing.T) {
	server := world.Serve(t)
	world.Derive(t, "shc-test/local:latest", "echo -n first > /word")
	server.Install(t, upload(t, server, "s", files{"app.yaml": rolling["app.yaml"], "compose.yaml": strings.Replace(rolling["compose.yaml"], "IMAGE", "shc-test/local", 1)}))
	world.Derive(t, "shc-test/local:latest", "echo -n second > /word")
	server.Upgrade(t, "s", setting("n", "1"))
	requirePage(t, server, "s.localhost", "/file/word", "first")
	server.Must(t, "upgrade", "s", "--image", "web=shc-test/local")
	requirePage(t, server, "s.localhost", "/file/word", "second")
}

func TestAnUpgradeThatChangesNothingRestartsNothing(t *testing.T) {
	server := world.Serve(t)
	folder := world.Folder(t, "s", files{
		"compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], env_file: [.env], volumes: [./site:/site]}\n  once: {image: IMAGE, command: ['true']}\n",
		".env":         "A=1\n", "site/index": "hello",
	}.Filled())
	server.Must(t, "install", folder, "--host", "s.example.com", "--var", "B=2")
	before, inventory := containersOf(t, server, "s"), server.Inventory(t)
	for _, args := range [][]string{{}, {folder}, {"--var", "B=2", "--host", "s.example.com"}} {
		server.Must(t, append([]string{"upgrade", "s"}, args...)...)
	}
	requireEqual(t, "the containers", containersOf(t, server, "s"), before)
	requireEqual(t, "the revision", stackOf(t, server, "s").Revision, 1)
	server.RequireInventory(t, inventory)
}

func TestVarsAreKeptUnlessChangedOrUnset(t *testing.T) {
	world.OneIn(t, 2)
	server := world.Serve(t)
	const appFile = "name: s\nweb: {service: web, port: 8080}\nvars: {a: {default: A}, b: {default: B}, key: {secret: true, default: none}, password: {generate: 16}, shared: {}%s}\n"
	app := func(more string) files {
		return files{"app.yaml": fmt.Sprintf(appFile, more), "compose.yaml": "services:\n  web: {image: IMAGE, command: [testapp], environment: {ALL: '$a $b $key $shared', P: $password}, " + checked + "}\n"}
	}
	server.Must(t, "secret", "set", "shared", "first-value")
	server.Must(t, "install", world.Folder(t, "s", app(", old: {}").Filled()), "--var", "a=1", "--var", "b=2", "--var", "key=given-key", "--var", "old=x", "--secret", "shared")
	password := server.Fetch("s.localhost", "/env/P").Body
	upgrade := func(want string, args ...string) {
		t.Helper()
		server.Must(t, append([]string{"upgrade", "s"}, args...)...)
		requirePage(t, server, "s.localhost", "/env/ALL", want)
		requirePage(t, server, "s.localhost", "/env/P", password)
	}
	next := world.Folder(t, "next", app("").Filled())
	server.Must(t, "secret", "set", "shared", "second-value")
	shown := server.Must(t, "upgrade", "s", next, "--dry-run")
	if requireWords(t, shown, "vars.old: is dropped", "environment ALL; rolls"); strings.Contains(shown, "-value") || strings.Contains(shown, password) {
		t.Errorf("the plan shows a secret:\n%s", shown)
	}
	upgrade("3 2 given-key second-value", next, "--var", "a=3")
	upgrade("3 B none second-value", "--unset", "b", "--unset", "key", "--unset", "password")
	server.Must(t, "secret", "remove", "shared")
	upgrade("4 B none second-value", "--var", "a=4")
	upgrade("4 B none typed-value", "--var", "shared=typed-value")
	typed := expect.Stack(t, server, "s")
	requireEqual(t, "a secret's var with a value of its own", typed.Vars["shared"], spec.Masked)
	upgrade("4 B none typed-value", "--var", "shared=typed-value", "--var", "a=4")
	requireEqual(t, "the revision after the same values", expect.Stack(t, server, "s").Revision, typed.Revision)
	requireWords(t, server.Run("upgrade", "s", "--unset", "typo").String(), "exit code 2", `no var "typo"`)
	requireWords(t, server.Run("upgrade", "s", "--var", "typo=1").String(), "exit code 2", "declares no such var")
	requireEqual(t, "the copies of its secrets", len(server.Inventory(t).With("row secret data/")), 1)

	server.Uninstall(t, "s", false)
	server.Must(t, "install", next, "--stack", "s")
	requirePage(t, server, "s.localhost", "/env/ALL", "A B none ")
	requirePage(t, server, "s.localhost", "/env/P", password)
}

func TestVersionsAndTheirHooks(t *testing.T) {
	world.OneIn(t, 2)
	server := world.Serve(t)
	world.Derive(t, "shc-test/versions:1", "echo -n one > /word")
	world.Derive(t, "shc-test/versions:2", "echo -n two > /word")
	repo := map[string]string{}
	for _, version := range []string{"1", "2"} {
		repo["wiki/"+version+".0.0/app.yaml"] = `name: wiki
vars: {fail: {default: nothing}, key: {secret: true, default: unset}}
web: {service: web, port: 8080}
hooks:
  pre_upgrade:
    service: web
    run: |
      echo "pre $(cat /word) from $shc_previous_version $shc_rollback, $(testapp -get http://web:8080/file/word) serves"
      echo "key=key-of-$(cat /word)" > "$shc_output"; [ $fail != pre ]
  post_upgrade: {exec: web, run: 'echo "post $(cat /word)"; [ $fail != post ]'}
  pre_uninstall: {exec: web, run: 'echo "leaving $(cat /word)"'}
`
		repo["wiki/"+version+".0.0/compose.yaml"] = "services:\n  web: {image: 'shc-test/versions:" + version + "', command: [testapp], environment: {KEY: $key}, " + checked + "}\n"
	}
	server.Must(t, "repo", "add", "ours", world.Folder(t, "repo", repo))
	server.Must(t, "install", "wiki", "--version", "1")
	load := server.Load(t, "wiki.localhost")
	requireEqual(t, "the version after an upgrade that names none", server.Upgrade(t, "wiki", wire.UpgradeRequest{}).Revision, 1)

	next := setting()
	next.Version = "latest"
	requireWords(t, server.Must(t, "upgrade", "wiki", "--version", "latest", "--dry-run"), "image shc-test/versions:1 → shc-test/versions:2", "hook pre_upgrade", "hook post_upgrade")
	for _, hook := range []string{"pre", "post"} {
		next.Vars["fail"] = hook
		failed := failedUpgrade(t, server, "wiki", next, errs.HookFailed)
		requireEqual(t, "what became of the hook", failed.Rollback+" "+world.Step(t, failed, hook+"_upgrade").Undo.Status, "done not_reversed")
		requirePage(t, server, "wiki.localhost", "/file/word", "one")
	}
	delete(next.Vars, "fail")
	requireEqual(t, "the hooks' output", logsOf(t, server, server.Upgrade(t, "wiki", next).ID), "pre two from 1.0.0 , one serves\npost two\n")
	requirePage(t, server, "wiki.localhost", "/env/KEY", "key-of-two")
	requireEqual(t, "the version", stackOf(t, server, "wiki").Version, "2.0.0")

	back := world.Decode[wire.Deployment](t, server.Call(http.MethodPost, server.Scope()+"/stacks/wiki/rollback?wait=true", nil), http.StatusOK)
	requireEqual(t, "the rollback's hooks", logsOf(t, server, back.ID), "pre one from 2.0.0 true, two serves\npost one\n")
	requireEqual(t, "the version", stackOf(t, server, "wiki").Version, "1.0.0")
	next.SkipHooks = true
	requireEqual(t, "the output with no hooks", logsOf(t, server, server.Upgrade(t, "wiki", next).ID), "")
	load.RequireNoFailure(t)
	requireEqual(t, "the uninstall's hook", logsOf(t, server, server.Uninstall(t, "wiki", true).ID), "leaving two\n")
}

func TestAnUpgradeReshapesAStack(t *testing.T) {
	world.OneIn(t, 3)
	server, port := world.Serve(t), world.Port()
	web := "services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], configs: [conf], volumes: ['./site:/site:ro'], " + checked + "}\n"
	database := func(name string) string {
		return fmt.Sprintf("  %s: {image: IMAGE, command: [testapp, -lock, /data/lock], ports: ['127.0.0.1:%d:8080'], volumes: ['data:/data']}\n", name, port)
	}
	first := upload(t, server, "s", files{"compose.yaml": web + database("db") + "configs: {conf: {content: one}}\n", "site/a": "one"})
	first.Hosts = []string{"old.example.com=web"}
	server.Install(t, first)
	inside(t, server, "s", "db", "echo -n orders > /data/orders")
	load := server.Load(t, "s.localhost")

	containers := containersOf(t, server, "s")
	server.Must(t, "upgrade", "s", "--host", "new.example.com=web")
	requireEqual(t, "the containers after a change of hosts", containersOf(t, server, "s"), containers)
	requireEqual(t, "the old host", server.Fetch("old.example.com", "/").Status, http.StatusNotFound)
	server.Must(t, "install", "hello", "--host", "old.example.com")
	problemOf(t, server.Call(http.MethodPost, server.Scope()+"/stacks/s/rollback", nil), errs.HostTaken)
	server.Uninstall(t, "hello", true)

	replica := containerOf(t, server, "s", "web")
	for _, replicas := range []int{3, 2} {
		server.Must(t, "upgrade", "s", "--scale", fmt.Sprint("web=", replicas))
		seen := map[string]bool{}
		for range 200 {
			seen[server.Fetch("new.example.com", "/").Body] = true
		}
		requireEqual(t, "the replicas that answer", len(seen), replicas)
		requireEqual(t, "the first replica", containerOf(t, server, "s", "web"), replica)
	}

	// The database gets a new name, and takes its port and volume along.
	second := files{"compose.yaml": web + database("store") + "configs: {conf: {content: two}}\n", "site/a": "two"}
	broken := files{"app.yaml": "hooks: {post_upgrade: {exec: web, run: 'false'}}", "compose.yaml": second["compose.yaml"], "site/a": "two"}
	before := server.Inventory(t)
	failedUpgrade(t, server, "s", withFiles(t, server, broken), errs.HookFailed)
	server.RequireInventory(t, before)
	requirePage(t, server, "new.example.com", "/file/conf", "one")
	server.Upgrade(t, "s", withFiles(t, server, second))
	requirePage(t, server, "new.example.com", "/file/conf", "two")
	requirePage(t, server, "new.example.com", "/file/site/a", "two")
	requireEqual(t, "the data", inside(t, server, "s", "store", "cat /data/orders; echo /data/*"), "orders/data/lock /data/orders")
	requireEqual(t, "whether the port is published", world.Accepts(fmt.Sprint("127.0.0.1:", port)), true)

	server.Upgrade(t, "s", withFiles(t, server, compose("services:\n  web: {image: IMAGE, command: [testapp], expose: [8080], "+checked+"}\nnetworks: {default: {labels: {a: b}}}\n")))
	load.RequireNoFailure(t)
	left := server.Inventory(t)
	for prefix, want := range map[string]int{"container ": 2, "network ": 1, "row subnet": 1, "row port": 0, "row host": 2, "row address": 2, "volume ": 2} {
		requireEqual(t, fmt.Sprint("the number of ", left.With(prefix)), len(left.With(prefix)), want)
	}
	rendered, _ := os.ReadFile(filepath.Join(server.DataDir, "stacks/default/production/s/compose.yaml"))
	requireEqual(t, "whether the stack's directory has the old service", len(rendered) > 0 && strings.Contains(string(rendered), "store"), false)
}

func TestAServiceInAnothersNetworkFollowsIt(t *testing.T) {
	world.OneIn(t, 4)
	server := world.Serve(t)
	server.Install(t, upload(t, server, "s", files{
		"app.yaml": "name: s\nvars: {vpn: {default: '0'}, n: {default: '0'}, flag: {default: -port}}\nweb: {service: web, port: 8080}\n",
		"compose.yaml": `services:
  vpn: {image: IMAGE, command: [testapp, -port, "9000"], expose: [9000], environment: {N: "${vpn}"}}
  web: {image: IMAGE, command: [testapp, "${flag}", "8080"], network_mode: "service:vpn", environment: {N: "${n}"}}
`,
	}))
	load, vpn := server.Load(t, "s.localhost"), containerOf(t, server, "s", "vpn")
	server.Upgrade(t, "s", setting("n", "1"))
	requireEqual(t, "the lender", containerOf(t, server, "s", "vpn"), vpn)
	failedUpgrade(t, server, "s", setting("vpn", "1", "flag", "-unknown"), errs.StackFailed)
	server.Upgrade(t, "s", setting("vpn", "2"))
	load.RequireNoFailure(t)
	requireEqual(t, "what the borrower reaches", inside(t, server, "s", "web", "testapp -get http://127.0.0.1:9000/env/N"), "2")
}

func TestAnUpgradeMendsAndWakesAStack(t *testing.T) {
	world.OneIn(t, 5)
	server := world.ServeUnhealed(t)
	server.Install(t, upload(t, server, "s", twoServices))
	api := containerOf(t, server, "s", "api")
	world.Docker(t, "kill", api)
	world.Docker(t, "rm", "--force", containerOf(t, server, "s", "web"))
	requireWords(t, server.Must(t, "upgrade", "s", "--dry-run"), "create", "it is not running")
	for _, before := range []string{"degraded", "stopped"} {
		requireEqual(t, "the status", stackOf(t, server, "s").Status, before)
		server.Must(t, "upgrade", "s")
		requireEqual(t, "the status", stackOf(t, server, "s").Status, "running")
		requireEqual(t, "the container that only had to start", containerOf(t, server, "s", "api"), api)
		requirePage(t, server, "s.localhost", "/env/N", "old")
		change(t, server, "s", "stop")
	}
	failedUpgrade(t, server, "s", setting("flag", "-unknown"), errs.StackFailed)
	requireEqual(t, "whether anything runs after a failure", strings.Contains(containersOf(t, server, "s"), "running"), false)
	requireEqual(t, "a stopped stack's page", server.Fetch("s.localhost", "/").Status, http.StatusServiceUnavailable)

	world.Docker(t, "network", "prune", "--force", "--filter", "label=shc.instance="+server.Instance(t))
	server.Must(t, "upgrade", "s")
	requirePage(t, server, "s.localhost", "/env/N", "old")
}

func TestThePreflightCountsTheExtraReplica(t *testing.T) {
	world.OneIn(t, 2)
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	reserving := func(resources string) files {
		return files{"app.yaml": rolling["app.yaml"], "compose.yaml": strings.Replace(rolling["compose.yaml"], "restart:", resources+", restart:", 1)}
	}
	memory, err := strconv.ParseInt(world.Docker(t, "info", "--format", "{{.MemTotal}}"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	server.Install(t, upload(t, server, "large", reserving(fmt.Sprint("mem_reservation: ", memory*2/3))))
	requireWords(t, server.Must(t, "upgrade", "large", "--var", "n=1", "--dry-run"), "stops first, as the node has no room for an extra replica", "Interrupts:\n  web")
	load := server.Load(t, "large.localhost")
	server.Upgrade(t, "large", setting("n", "1"))
	load.RequireNoFailure(t)
	requireWords(t, server.Run("upgrade", "large", "--scale", "web=2").String(), "exit code 3", string(errs.NoCapacity))

	// A tenant at its quota has one container over it, and no second.
	member := server.Tenant(t, "acme")
	server.Must(t, "quota", "set", "acme", "--memory", "128MiB")
	slow := reserving("mem_limit: 64m")
	slow["compose.yaml"] = strings.Replace(slow["compose.yaml"], "100ms", "'${n}'", 1)
	for _, stack := range []string{"a", "b"} {
		member.Install(t, upload(t, member, stack, slow))
	}
	requireWords(t, member.Must(t, "upgrade", "b", "--var", "n=1ms", "--dry-run"), "environment N; command; rolls")
	id := world.Decode[wire.Deployment](t, patch(member, "a", "", setting("n", "1h")), http.StatusAccepted).ID
	requireEqual(t, "the memory that is charged meanwhile", *member.Quota(t, "acme").Used.Memory, 192<<20)
	requireWords(t, member.Must(t, "upgrade", "b", "--var", "n=1ms", "--dry-run"), "stops first, as the quota has no room")
	cancel(t, member, id)
	requireWords(t, member.Run("upgrade", "b", "--scale", "web=2").String(), "exit code 3", "memory: need 64MiB, used 128MiB, limit 128MiB")
	member.Upgrade(t, "b", setting("n", "1ms"))
	requireEqual(t, "the memory that is charged afterwards", *member.Quota(t, "acme").Used.Memory, 128<<20)
}

func TestAMembersUpgradeKeepsToTheTenantsTerms(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages, "--rate-limit", "0", "--advertise", "http://shc.production.acme.localhost"}}).Start(t)
	member, operator := server.Tenant(t, "acme"), server.In("acme", "production")
	world.Derive(t, "theirs/secret:1", "true")
	app := files{
		"app.yaml": "name: s\nvars: {n: {default: '0'}, run: {default: testapp}}\nweb: {service: web, port: 8080}\n",
		"compose.yaml": "services:\n  web: {image: IMAGE, command: ['${run}'], environment: {N: '${n}'}, " + checked + "}\n" +
			"  agent: {image: IMAGE, command: [testapp], expose: [8080], cap_add: [NET_ADMIN]}\n",
	}
	granted := upload(t, operator, "s", app)
	granted.Allow, granted.Hosts = []string{"capability:net_admin"}, []string{"given.example.com"}
	operator.Install(t, granted)
	member.Must(t, "upgrade", "s", "--var", "n=1", "--scale", "web=2")
	member.Must(t, "rollback", "s")
	prying := files{"app.yaml": app["app.yaml"], "compose.yaml": "services:\n  web: {image: '!${run}'}\n"}
	requireWords(t, member.Run("upgrade", "s", world.Folder(t, "s", prying), "--dry-run").String(), "exit code 3", "only what the operator approved")
	app["more"] = "a file"
	for _, args := range [][]string{
		{world.Folder(t, "s", app.Filled())}, {"--var", "run=sh"}, {"--image", "agent=shc-test/other"}, {"--pull"}, {"--allow", "privileged"},
		{"--host", "agent.s.production.acme.localhost=agent:8080"}, {"--host", "theirs.example.com"},
	} {
		if result := member.Run(append([]string{"upgrade", "s"}, args...)...); result.Code != 3 {
			t.Errorf("%v: %s", args, result)
		}
	}
	operator.Must(t, "upgrade", "s", world.Folder(t, "s", app.Filled()))
	requireWords(t, member.Run("rollback", "s").String(), "exit code 3", string(errs.GrantNeeded))

	member.Install(t, upload(t, member, "own", rolling))
	requireWords(t, member.Run("upgrade", "own", "--image", "web=localhost/theirs/secret:1").String(), "exit code 3")
	requireWords(t, member.Run("upgrade", "own", "--port", "30000/tcp").String(), "exit code 3", string(errs.NotAllowed))
	requireWords(t, member.Run("install", "hello", "--stack", "shc").String(), "exit code 3", "the name of shc's own API")
	foreign := files{"app.yaml": rolling["app.yaml"], "compose.yaml": strings.Replace(rolling["compose.yaml"], "restart:", "platform: linux/s390x, restart:", 1)}
	problemOf(t, patch(member, "own", "?wait=true", withFiles(t, member, foreign)), errs.WrongPlatform)

	// The grants of a revision that is still on its way count too.
	member.Must(t, "stack", "exec", "own", "web", "--", "true")
	slow := withFiles(t, operator, files{"app.yaml": rolling["app.yaml"], "compose.yaml": strings.Replace(rolling["compose.yaml"], "100ms]", "1h], cap_add: [NET_ADMIN]", 1)})
	slow.Allow = granted.Allow
	id := world.Decode[wire.Deployment](t, patch(operator, "own", "", slow), http.StatusAccepted).ID
	requireWords(t, member.Run("stack", "exec", "own", "web", "--", "true").String(), "only an operator may enter it")
	cancel(t, operator, id)
}

func TestAMemberCannotBringBackAnImageThatTheOperatorReplaced(t *testing.T) {
	server := world.Serve(t)
	member, operator := server.Tenant(t, "acme"), server.In("acme", "production")
	world.Derive(t, "shc-test/mended:1", "echo -n flawed > /word")
	granted := upload(t, operator, "s", compose("services:\n  web: {image: 'shc-test/mended:1', command: [testapp], expose: [8080], cap_add: [NET_ADMIN]}\n"))
	granted.Allow = []string{"capability:net_admin"}
	operator.Install(t, granted)
	world.Derive(t, "shc-test/mended:1", "echo -n mended > /word")
	operator.Must(t, "upgrade", "s", "--pull")
	requireWords(t, member.Run("rollback", "s").String(), "exit code 3", string(errs.GrantNeeded))
}

func TestAFailedUpgradeLosesNothingThatItsHookMade(t *testing.T) {
	server := world.Serve(t)
	const appFile = "name: s\nvars: {password: {generate: 16}}\n"
	const composeFile = "services:\n  db: {image: IMAGE, command: [testapp], expose: [8080], environment: [password], volumes: ['old:/old'%s]}\n"
	server.Install(t, upload(t, server, "s", files{"app.yaml": appFile, "compose.yaml": fmt.Sprintf(composeFile, "")}))
	inside(t, server, "s", "db", "echo orders > /old/orders")
	next := files{"compose.yaml": fmt.Sprintf(composeFile, ", 'new:/new'"), "app.yaml": appFile + `hooks:
  pre_upgrade: {service: db, run: 'mv /old/orders /new; echo password=rotated > "$shc_output"'}
  post_upgrade: {exec: db, run: 'false'}
`}
	failedUpgrade(t, server, "s", withFiles(t, server, next), errs.HookFailed)
	next["app.yaml"] = appFile
	server.Upgrade(t, "s", withFiles(t, server, next))
	requireEqual(t, "what the next upgrade finds", inside(t, server, "s", "db", "echo $password $(cat /new/orders)"), "rotated orders")
}
