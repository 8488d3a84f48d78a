package cluster

import (
	"fmt"
	"slices"
	"testing"

	"shc/modules/platform/docker"
	"shc/test/expect"
	"shc/test/world"
)

// An older manager crashes if it deletes a spent task while it is removing that task's service.
func TestAServiceIsRemovedOnlyAfterItsSpentTask(t *testing.T) {
	world.Workers(t)
	engine, err := docker.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		name := fmt.Sprint("spent", i)
		tasks := func() []docker.Task {
			found, err := engine.Tasks(t.Context(), docker.Labels{"test": name})
			if err != nil {
				t.Fatal(err)
			}
			return found
		}
		id := world.Docker(t, "service", "create", "--detach", "--no-resolve-image", "--name", name, "--label", "test="+name, world.Image, "testapp")
		world.Await(t, "the task to run", func() bool {
			return slices.ContainsFunc(tasks(), func(task docker.Task) bool { return task.Status.State == "running" })
		})
		world.Docker(t, "service", "scale", "--detach", name+"=0")
		world.Await(t, "the task to end", func() bool {
			return !slices.ContainsFunc(tasks(), func(task docker.Task) bool { return !task.Ended() })
		})
		for range 2 { // the second finds it gone
			if err := engine.RemoveService(t.Context(), id); err != nil {
				t.Fatal(err)
			}
			expect.Equal(t, "the tasks that outlast their service", len(tasks()), 0)
		}
	}
	expect.Equal(t, "the services that are left", world.Docker(t, "service", "ls", "--quiet", "--filter", "label=test"), "")
}
