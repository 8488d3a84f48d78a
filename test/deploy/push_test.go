// Package deploy tests builds and pushes, with a real server, engine and git.
package deploy

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

const shopHost = "shop.production.acme.localhost"

var shop = expect.Files{
	"shop/shc.yaml":     "hosts: [" + shopHost + "]\nvars: {key: '${env:SHOP_KEY}'}\n",
	"shop/compose.yaml": "services:\n  web: {build: ., environment: {KEY: '${key}', OWN: '${env:HOME}', MOTD: '${file:../motd}'}, healthcheck: {test: [CMD, 'true']}}\n",
	"shop/Dockerfile":   "FROM IMAGE\nCOPY edition /\nRUN grep -v broken /edition || { echo the compiler says no; exit 3; }\nEXPOSE 8080\nCMD [\"testapp\"]\n",
	"shop/edition":      "one",
	"motd":              "shared by the repo\n",
}

func history(t *testing.T, server *world.Server) []wire.Deployment {
	t.Helper()
	return world.Decode[[]wire.Deployment](t, server.Call(http.MethodGet, server.Scope()+"/deployments?stack=shop", nil), http.StatusOK)
}

func follow(t *testing.T, server *world.Server, req wire.FollowRequest) wire.Follow {
	t.Helper()
	f := world.Decode[wire.Follow](t, server.Call(http.MethodPut, server.Scope()+"/follows/shop", req), http.StatusOK)
	f.Webhook = server.URL + f.Webhook
	return f
}

func deliver(t *testing.T, to, body string, headers ...string) world.Reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, to, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return world.Reply{Status: reply.StatusCode, Body: string(text)}
}

func signed(secret, body string) string {
	signer := hmac.New(sha256.New, []byte(secret))
	signer.Write([]byte(body))
	return fmt.Sprintf("%x", signer.Sum(nil))
}

func TestAPushBuildsAndRollsOutWithNoFailedRequest(t *testing.T) {
	server := (&world.Server{Flags: []string{world.SharedImages}}).Start(t)
	admin, git := server.Tenant(t, "acme"), world.NewGit(t)
	git.Push(t, nil)
	password := filepath.Join(world.Folder(t, "login", expect.Files{"password": world.GitPassword}), "password")
	set := "follow set shop " + git.URL + " --subfolder shop --user " + world.GitUser + " --password-file " + password + " --ca-cert " + git.CACert
	expect.Refusal(t, admin, set, 3, "--repo-host")
	address, _ := url.Parse(git.URL)
	server.Must(t, "tenant", "allow", "acme", "--repo-host", address.Host)
	expect.Refusal(t, admin, set, 2, "no folder shop")
	git.Push(t, shop.Filled())
	hook := strings.Fields(admin.Must(t, append(strings.Fields(set), "--transform", ".webhook, .secret")...))
	git.OnPush(t, `read old new ref; curl -sSf -H 'X-Gitlab-Event: Push Hook' -H 'X-Gitlab-Token: `+hook[1]+`' -d "{\"ref\": \"$ref\", \"after\": \"$new\"}" `+hook[0])
	push := func(files expect.Files) wire.Deployment {
		t.Helper()
		commit := git.Push(t, files)
		ended := admin.Ended(t, history(t, admin)[0].ID)
		expect.Equal(t, "who deployed which commit", ended.Actor+" "+ended.Commit, "webhook "+commit)
		return ended
	}
	requireRefused := func(d wire.Deployment, code errs.Code, words ...string) {
		t.Helper()
		if d.Error == nil || d.Error.Code != code {
			t.Fatalf("the push ended with %v, want %s", d.Error, code)
		}
		expect.Words(t, d.Error.Error(), words...)
	}

	requireRefused(push(nil), errs.InvalidFiles, "shop/shc.yaml:2", "shc secret set SHOP_KEY", "${env:HOME} is not one of the environment's secrets")
	admin.Must(t, "secret", "set", "SHOP_KEY", "the key of the shop")
	admin.Must(t, "secret", "set", "HOME", "not the server's")
	expect.Equal(t, "the first good push", push(nil).Kind, "install")
	expect.Equal(t, "what the app is given", expect.Inside(t, admin, "shop", "web", `echo "$KEY, $OWN, $MOTD"`), "the key of the shop, not the server's, shared by the repo")

	load := server.Load(t, shopHost)
	expect.Equal(t, "the next push", push(expect.Files{"shop/edition": "two"}).Status, "succeeded")
	expect.Equal(t, "the page", server.Fetch(shopHost, "/file/edition").Body, "two")

	broken := push(expect.Files{"shop/edition": "broken"})
	requireRefused(broken, errs.BuildFailed, "Dockerfile:3")
	expect.Words(t, admin.Must(t, "deployments", "logs", broken.ID), "the compiler says no")
	requireRefused(push(expect.Files{"shop/edition": "three", "shop/compose.override.yaml": "services: {web: {privileged: true}}"}), errs.GrantNeeded, "privileged")
	requireRefused(push(expect.Files{"shop/compose.override.yaml": "services: {web: {volumes: [data:/data]}}"}), errs.ReplaceNeeded, "service web")
	expect.Equal(t, "the page after them", server.Fetch(shopHost, "/file/edition").Body, "two")
	t.Logf("%d requests were served", load.RequireNoFailure(t))

	admin.Must(t, "uninstall", "shop")
	expect.Problem(t, deliver(t, hook[0]+"?token="+hook[1], ""), errs.Unauthenticated)
	if stored := strings.Join(server.Query(t, "SELECT detail FROM audit_events"), " ") + server.Log(); strings.Contains(stored, hook[1]) || strings.Contains(stored, world.GitPassword) {
		t.Error("the log or the audit log has a secret")
	}
}

func TestEachSendersDeliveriesDeployOnce(t *testing.T) {
	world.OneIn(t, 4)
	server := (&world.Server{Postgres: world.Postgres(t)}).Start(t)
	git := world.NewGit(t)
	commit := git.Push(t, expect.Files{"shc.yaml": "app: hello\n"})
	f := follow(t, server, wire.FollowRequest{Source: git.Daemon(t)})
	pushOf := func(sender, ref, after string) string {
		return fmt.Sprintf(`{"ref": %q, "after": %q, "sender": %q}`, ref, after, sender)
	}
	type call struct {
		body    string
		headers []string
	}
	github := func(event, body string) call {
		return call{body, []string{"X-GitHub-Event: " + event, "X-Hub-Signature-256: sha256=" + signed(f.Secret, body)}}
	}
	gitea, bearer := pushOf("gitea", "refs/heads/main", commit), "Authorization: Bearer "+f.Secret
	long := strings.Repeat("é", 1<<20)
	giteaForm := pushOf("gitea "+long, "refs/heads/main", commit)
	deploying := map[string]call{
		"GitHub":            github("push", pushOf("github", "refs/heads/main", commit)),
		"GitHub as a form":  github("push", "payload="+url.QueryEscape(pushOf(long, "refs/heads/main", commit))),
		"GitHub's packages": github("package", `{"action": "published"}`),
		"GitLab":            {pushOf("gitlab", "refs/heads/main", commit), []string{"X-Gitlab-Event: Push Hook", "X-Gitlab-Token: " + f.Secret}},
		"Gitea":             {gitea, []string{"X-Gitea-Event: push", "X-Gitea-Signature: " + signed(f.Secret, gitea)}},
		"Gitea as a form":   {"payload=" + url.QueryEscape(giteaForm), []string{"X-Gitea-Event: push", "X-Gitea-Signature: " + signed(f.Secret, giteaForm)}},
		"a registry":        {`{"events": [{"id": "1", "action": "push", "target": {"tag": "latest"}}]}`, []string{bearer}},
		"CI":                {"", []string{bearer, "Idempotency-Key: run-7"}},
	}
	// They come while the first is still installing.
	for sender, c := range deploying {
		first := world.Decode[wire.Delivery](t, deliver(t, f.Webhook, c.body, c.headers...), http.StatusAccepted)
		again := world.Decode[wire.Delivery](t, deliver(t, f.Webhook, c.body, c.headers...), http.StatusAccepted)
		if first.Deployment == "" || again != first {
			t.Errorf("%s got %+v, and then %+v", sender, first, again)
		}
	}
	for why, c := range map[string]call{
		"not a push":        github("ping", `{"zen": "Hello"}`),
		"not the branch":    github("push", pushOf("github", "refs/tags/main", commit)),
		"is not the branch": github("push", "payload="+url.QueryEscape(pushOf(long, "refs/heads/other", commit))),
		"deleted":           github("push", pushOf("github", "refs/heads/main", strings.Repeat("0", 40))),
		"no tag":            {`{"events": [{"id": "2", "action": "pull", "target": {"tag": "latest"}}]}`, []string{bearer}},
	} {
		expect.Words(t, world.Decode[wire.Delivery](t, deliver(t, f.Webhook, c.body, c.headers...), http.StatusAccepted).Ignored, why)
	}
	forged := deploying["GitHub"]
	for _, headers := range [][]string{nil, forged.headers, {"X-Gitlab-Token: a guess"}, {"X-Gitea-Signature: " + signed("", forged.body+" ")}, {"Authorization: Bearer " + server.Token}} {
		expect.Problem(t, deliver(t, f.Webhook, forged.body+" ", headers...), errs.Unauthenticated)
	}
	var kinds []string
	for _, d := range history(t, server) {
		d = server.Ended(t, d.ID)
		kinds = append(kinds, d.Kind+" "+d.Status)
	}
	expect.Equal(t, "the history", strings.Join(kinds, ", "), strings.Repeat("upgrade succeeded, ", len(deploying)-1)+"install succeeded")
	expect.Equal(t, "the revision", expect.Stack(t, server, "shop").Revision, 1)

	expect.Refusal(t, server.Member(t, "default", "", "admin"), "follow sync shop", 3, "only an operator")
	expect.Equal(t, "the secret of a follow that is set again", follow(t, server, wire.FollowRequest{}).Secret, "")
	follow(t, server, wire.FollowRequest{NewSecret: true})
	expect.Problem(t, deliver(t, f.Webhook, "", bearer), errs.Unauthenticated)
	server.Must(t, "network", "grant", "shop/data", "shop")
	server.Must(t, "upgrade", "shop", "--segment", "shop/data")
	expect.Refusal(t, server, "network revoke shop/data shop", 4, "stack shop has joined it")
}

func TestAMemberCannotSteerAnOperatorsPush(t *testing.T) {
	server, git := world.Serve(t), world.NewGit(t)
	member := server.Member(t, "default", "", "deployer")
	git.Push(t, expect.Files{"web.yaml": "{image: '${env:SHOP_IMAGE}', command: [testapp], expose: [8080]}"})
	source := git.Daemon(t)
	follow(t, server, wire.FollowRequest{Source: source})
	server.Must(t, "secret", "set", "SHOP_IMAGE", world.Image)
	expect.Refusal(t, server, "follow sync shop --timeout soon", 2, "soon")
	server.Must(t, "follow", "sync", "shop", "--idempotency-key", "first")
	expect.Equal(t, "the deployment of a repeat", server.Must(t, "follow", "sync", "shop", "--idempotency-key", "first", "--transform", ".kind"), "install\n")
	world.Docker(t, "tag", world.Image, "private.invalid/other:1")
	member.Must(t, "secret", "set", "SHOP_IMAGE", "private.invalid/other:1")
	expect.Refusal(t, server, "follow sync shop", 5, string(errs.NotAllowed))
	expect.Words(t, expect.Logs(t, server, history(t, server)[0].ID), "held to the tenant's rules")

	// Nor by the vars that an uninstall keeps.
	server.Must(t, "uninstall", "shop", "--volumes", "--yes")
	left := expect.Upload(t, member, "shop", expect.Files{"compose.yaml": "services: {web: {image: shc.invalid/self, command: [hello], expose: [8080]}}"})
	left.Folder, left.Vars = "shop", map[string]string{"KEPT": "private.invalid/other:1"}
	member.Install(t, left)
	member.Uninstall(t, "shop", false)
	git.Push(t, expect.Files{"web.yaml": "{image: '${KEPT:-shc-test/app:1}', command: [testapp], expose: [8080]}"})
	follow(t, server, wire.FollowRequest{Source: source})
	expect.Refusal(t, server, "follow sync shop", 5, string(errs.NotAllowed))
}

func TestARegistrysWebhookTakesTheNewImage(t *testing.T) {
	server, image := world.Serve(t), world.Registry(t)+"/shop:latest"
	publish := func(edition string) {
		world.Derive(t, image, "printf "+edition+" > /edition", `CMD ["testapp"]`, "EXPOSE 8080", `HEALTHCHECK CMD ["true"]`)
		world.Docker(t, "push", image)
		world.Docker(t, "rmi", image)
	}
	publish("one")
	folder := world.Folder(t, "shop", expect.Files{"web.yaml": "image: " + image, "shc.txt": ""})
	command := server.Command("deploy")
	command.Dir = folder
	expect.Equal(t, "deploy's exit code", world.Run(command).Code, 0)
	f := follow(t, server, wire.FollowRequest{})
	publish("two")
	started := world.Decode[wire.Delivery](t, deliver(t, f.Webhook+"?token="+f.Secret, `{"push_data": {"pushed_at": 1, "tag": "latest"}}`), http.StatusAccepted)
	expect.Equal(t, "its status", server.Ended(t, started.Deployment).Status, "succeeded")
	expect.Equal(t, "the edition", expect.Inside(t, server, "shop", "web", "cat /edition"), "two")
}
