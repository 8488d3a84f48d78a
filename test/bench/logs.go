package main

import (
	"fmt"
	"log"
	"os/exec"
	"strconv"
	"strings"

	"shc/test/world"
)

const logLines = 1_000_000

// raceLogs reads a long log. The service asks for one large enough to hold it.
func raceLogs(b bench) (missed bool) {
	server, last := b.serve(), fmt.Sprintf("GET /items/%d 200", logLines)
	dir := world.Folder(console{}, "talker", map[string]string{"compose.yaml": fmt.Sprintf(`services:
  web:
    image: %s
    command: [sh, -c, "seq %d | sed 's|.*|GET /items/& 200 in 3 ms for a visitor of the shop|'; exec testapp"]
    ports: [%s]
    logging: {options: {max-size: 500m}}
`, world.Image, logLines, appPort)})
	server.Must(console{}, "install", dir)
	peer := func(args ...string) *exec.Cmd {
		return exec.Command(b.compose, append([]string{"--project-directory", dir}, args...)...)
	}
	must(run(peer("up", "-d")))
	world.Await(console{}, "both logs", func() bool {
		return strings.Contains(world.Docker(console{}, "logs", "--tail", "5", "talker-web-1"), last) &&
			strings.Contains(server.Must(console{}, "stack", "logs", "talker", "--tail", "5"), last)
	})
	printing := func(command func() *exec.Cmd) func(*ends) {
		return func(into *ends) {
			cmd := command()
			cmd.Stdout = into
			must(cmd.Run())
		}
	}
	calling := func(query string) func(*ends) {
		return func(into *ends) {
			*into = caller{server: server}.get(server.Scope() + "/stacks/talker/logs" + query)
		}
	}
	fmt.Print("\n| A log of a million lines | `shc stack logs` | The API | `docker-compose logs` | `docker logs` |\n|---|---|---|---|---|\n")
	for _, lines := range []int{logLines + 1, 100} {
		title, tail, query := "All of it", []string{}, ""
		if lines < logLines {
			title, tail, query = fmt.Sprint("The last ", lines), []string{"--tail", strconv.Itoa(lines)}, fmt.Sprint("?tail=", lines)
		}
		readers := []func(*ends){
			printing(func() *exec.Cmd { return server.Command(append([]string{"stack", "logs", "talker"}, tail...)...) }), calling(query),
			printing(func() *exec.Cmd { return peer(append([]string{"logs"}, tail...)...) }),
			printing(func() *exec.Cmd { return exec.Command("docker", append([]string{"logs", "talker-web-1"}, tail...)...) }),
		}
		times := make([]sample, len(readers))
		for turn := range b.runs * len(readers) {
			i, got := turn%len(readers), new(ends)
			// The app's own last line goes to standard error.
			if times[i] = append(times[i], clock(func() { readers[i](got) })); got.lines < int64(lines-1) || !strings.Contains(got.tail(), last) {
				log.Fatalf("reader %d got %d lines, which end in: %s", i, got.lines, got.tail())
			}
		}
		fmt.Printf("| %s | %s | %s | %s | %s |\n", title, times[0], times[1], times[2], times[3])
	}
	fmt.Printf("\nThe server's memory peaked at %.0f MB.\n", memoryOf(strconv.Itoa(server.PID()), "VmHWM")/megabyte)
	return false
}
