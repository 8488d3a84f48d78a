package packages

import (
	"os/exec"
	"testing"

	"shc/modules/wire"
	"shc/test/expect"
	"shc/test/world"
)

// The clone has what is committed. With cgo the binary needs the C library, which the gateway's image and hello's must then hold.
func TestABuildFromACloneInstallsHello(t *testing.T) {
	if !world.All {
		t.Skip("it compiles everything again, with cgo; make test-all runs it")
	}
	dir := build(t, `git clone --quiet --depth 1 "file://$1" clone; cd clone; CGO_ENABLED=1 GOFLAGS= GOBIN="$2" go install -buildvcs=auto ./cmd/shc; rm -rf "$2/clone"`)
	program := dir + "/shc"
	expect.Equal(t, "whether the binary is static", isStatic(t, program), false)
	expect.Words(t, output(t, exec.Command(program, "version")), wire.Release)

	overlay(t, nil)
	t.Chdir("/")
	server := (&world.Server{Program: program}).Start(t)
	install := exec.Command(program, "install", "hello", "--var", "greeting=Cloned")
	install.Env = server.Command().Env
	output(t, install)
	expect.Words(t, server.Fetch("hello.localhost", "/").Body, "Cloned")
	expect.Words(t, starts(t, world.Docker, "firewall"), "true")
}
