package manifest_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"shc/modules/bundle"
	"shc/modules/manifest"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const webWith = "services:\n  web:\n    image: a\n    "

func loadWithVars(files, vars map[string]string) (*manifest.Loaded, error) {
	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	read, err := bundle.FromFS(folder)
	if err != nil {
		return nil, err
	}
	app, err := manifest.ReadApp(read, "s")
	if err != nil {
		return nil, err
	}
	return manifest.Load(read, app, manifest.Input{
		Request: wire.StackRequest{Name: "s", Vars: vars}, DefaultHost: "s.localhost", URL: func(host string, _ bool) string { return "http://" + host },
	})
}

func requireFault(t *testing.T, err error, code errs.Code, ending string) {
	t.Helper()
	if !errs.Is(err, code) || !strings.HasSuffix(err.Error(), ending) {
		t.Errorf("got %v, want %s ending in %q", err, code, ending)
	}
}

func TestErrorsShowNoPieceOfASecret(t *testing.T) {
	for field, secret := range map[string]string{`privileged: ${pw}`: "s3c", `cpu_shares: ${pw}`: `hun"ter\22`, `ports: ["${pw}:80"]`: "hunter2:abcdef"} {
		_, err := loadWithVars(map[string]string{"compose.yaml": webWith + field}, map[string]string{"pw": secret})
		key, _, _ := strings.Cut(field, ":")
		requireFault(t, err, errs.InvalidCompose, "compose.yaml:4: services.web."+key+": is not valid with the value of pw, which is secret and so not shown")
	}
}

func TestExtendsCannotMultiplyALargeService(t *testing.T) {
	var compose strings.Builder
	compose.WriteString(webWith + "environment:\n")
	for i := range 1000 {
		fmt.Fprintf(&compose, "      K%d: v\n", i)
	}
	for i := range 150 {
		fmt.Fprintf(&compose, "  s%d: {extends: web}\n", i)
	}
	_, err := loadWithVars(map[string]string{"compose.yaml": compose.String()}, nil)
	requireFault(t, err, errs.TooLarge, "extends copies more than 100000 values")
}

func TestALineHoldsBoundedReferences(t *testing.T) {
	_, err := loadWithVars(map[string]string{"compose.yaml": webWith + "command: " + strings.Repeat("${A:-x}", 201)}, nil)
	requireFault(t, err, errs.TooLarge, "compose.yaml:4: services.web.command: has more than 200 references to vars on one line")
}

func TestVarsLieOverDotEnvAsAnEnvFile(t *testing.T) {
	loaded, err := loadWithVars(map[string]string{"compose.yaml": webWith + "env_file: ./.env", ".env": "A=old\nB=same\n"}, map[string]string{"A": "new"})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(loaded.Project.Services["web"].Environment.ToMapping()); got != "map[A:new B:same]" {
		t.Errorf("the environment is %s", got)
	}
}

func TestSchedulesAreChecked(t *testing.T) {
	withSchedule := func(schedule string) error {
		_, err := loadWithVars(map[string]string{"app.yaml": "name: s\njobs:\n  j: {image: a, run: x, schedule: '" + schedule + "'}\nhooks: {post_install: {job: j}}"}, nil)
		return err
	}
	if err := withSchedule("0 7 * * *"); err != nil {
		t.Error(err)
	}
	const form = `app.yaml:3: jobs.j.schedule: must be a cron schedule such as "0 7 * * *": `
	for schedule, want := range map[string]string{
		"99 * * * *": form + "end of range (99) above maximum (59): 99", "daily": form + "expected exactly 5 fields, found 1: [daily]",
		"TZ=UTC": form + "the time zone goes in timezone", ", * * * *": form + "a field is empty", "0 0 30 2 *": "names a day that no year has",
		"@every -1h":                form + "the least is @every 1s",
		"@daily', timezone: 'Local": `jobs.j.timezone: "Local" is not a time zone such as Europe/Berlin`,
	} {
		requireFault(t, withSchedule(schedule), errs.InvalidApp, want)
	}
}
