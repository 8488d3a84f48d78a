package e2e

import (
	"archive/tar"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// lines repeats a format, with each number from 0 in the place of #.
func lines(count int, format string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.NewReplacer("#", strconv.Itoa(i), "@", strconv.Itoa(i+1)).Replace(format) + "\n")
	}
	return text.String()
}

func withMany(f files, count int, name, content string) files {
	for i := range count {
		f[fmt.Sprintf(name, i)] = content
	}
	return f
}

func oversizedApps() map[string]files {
	laughs := "x-0: &a0 [a, a, a, a, a, a, a, a, a]\n" + lines(12, "x-@: &a@ [*a#, *a#, *a#, *a#, *a#, *a#, *a#, *a#, *a#]")
	wide := "x-0: &a0 [a, a, a, a, a, a, a, a, a]\n" + lines(4, "x-@: &a@ [*a#, *a#, *a#, *a#, *a#, *a#, *a#, *a#, *a#]")
	template := func(text string) files { return withMany(hooked(""), 30, "%d.tmpl", text) }
	return map[string]files{
		"is larger than 1 MiB":            compose(webService + strings.Repeat("#", 1<<20)),
		"with its aliases expanded":       compose(laughs + webService),
		"40 levels":                       compose("x-a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)),
		"more than 500 services":          compose("services:\n" + lines(20_000, "  s#: {image: IMAGE}")),
		"has 100000 containers":           compose("services: {web: {image: IMAGE, scale: 100000}}"),
		"more than 4096 ports":            compose(`services: {web: {image: IMAGE, ports: ["1-65535:1-65535"]}}`),
		"read more than 200 times":        {"compose.yaml": "include:\n" + lines(99, "  - b.yaml"), "b.yaml": "include:\n" + lines(99, "  - c.yaml"), "c.yaml": webService},
		"YAML files pass 100000 values":   withMany(hooked(""), 2000, "j%d.job.yaml", wide+"image: IMAGE\nrun: id\n"),
		"YAML files pass 4 MiB":           withMany(compose("include:\n"+lines(20, "  - #.yaml")), 20, "%d.yaml", strings.Repeat("# a comment\n", 80_000)+webService),
		"the compose files pass 16 MiB":   {".env": "A=" + strings.Repeat("a", 100_000), "compose.yaml": webService + "x: \n" + lines(1000, "  - ${A}")},
		"a function more than 1 MiB":      template(`{{$a := "0123456789"}}` + strings.Repeat("{{$a = print $a $a}}", 60)),
		"templates make more than 32 MiB": template(`{{$a := printf "%999s" ""}}{{$a = print` + strings.Repeat(" $a", 500) + "}}" + strings.Repeat("{{$a}}", 1000)),
		"between {{ and }}":               template("{{eq 1" + strings.Repeat(" 2", 400_000) + "}}"),
	}
}

func oversizedArchives(t *testing.T) map[string][]byte {
	t.Helper()
	many := func(count int, size int64, name string) (headers []tar.Header) {
		for i := range count {
			headers = append(headers, tar.Header{Name: fmt.Sprintf(name, i), Size: size})
		}
		return headers
	}
	return map[string][]byte{
		"one large file":   archiveOf(t, tar.Header{Name: "a", Size: bundle.MaxBytes + 1}),
		"many large files": archiveOf(t, many(130, 1<<20, "%d")...),
		"many files":       archiveOf(t, many(bundle.MaxFiles+1, 0, "%d")...),
		"deep folders":     archiveOf(t, many(100, 0, "%d"+strings.Repeat("/a", 400))...),
		"one folder often": archiveOf(t, slices.Repeat([]tar.Header{{Name: "a", Typeflag: tar.TypeDir}}, 100_000)...),
	}
}

// processorTime is the server's own, which unlike the time on the clock does not depend on what else the machine does.
func processorTime(t *testing.T, server *world.Server) time.Duration {
	t.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", server.PID()))
	if err != nil {
		t.Fatal(err)
	}
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[13])
	system, _ := strconv.Atoi(fields[14])
	return time.Duration(user+system) * 10 * time.Millisecond
}

func TestInputPastALimitIsRefusedCheaply(t *testing.T) {
	world.OneIn(t, 3)
	const memoryCap = 768 << 20
	server := serveTenants(t, "--rate-limit", "0")
	if !world.Race { // the race detector multiplies both memory and time
		if err := unix.Prlimit(server.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil); err != nil {
			t.Fatal(err)
		}
	}
	noisy, quiet := server.Tenant(t, "noisy"), server.Tenant(t, "quiet")
	calls := map[string]func() world.Reply{}
	for words, app := range oversizedApps() {
		req := upload(t, noisy, "s", app)
		calls[words] = func() world.Reply { return noisy.Call(http.MethodPost, noisy.Scope()+"/stacks", req) }
		requireWords(t, problemOf(t, calls[words](), errs.TooLarge).Err().Error(), words)
	}
	for name, archive := range oversizedArchives(t) {
		calls[name] = func() world.Reply { return noisy.Call(http.MethodPost, noisy.Scope()+"/bundles", archive) }
	}
	for name, call := range calls {
		before, began := processorTime(t, server), time.Now()
		problemOf(t, call(), errs.TooLarge)
		spent := processorTime(t, server) - before
		if t.Logf("%s: %s, and %s of processor time", name, time.Since(began), spent); spent >= time.Second && !world.Race {
			t.Errorf("%s took too long", name)
		}
	}

	var flood sync.WaitGroup
	for name, call := range calls {
		for range 3 {
			flood.Go(func() { requireEqual(t, name+" in a flood", call().Status, http.StatusRequestEntityTooLarge) })
		}
	}
	quiet.Install(t, wire.StackRequest{App: "hello"})
	flood.Wait()
	requireEqual(t, "the other tenant's page", server.Fetch("hello.production.quiet.localhost", "/").Status, http.StatusOK)
}
