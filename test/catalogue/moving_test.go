package catalogue

import (
	"os"
	"os/exec"
	"testing"

	"shc/test/world"
)

// oldProject is where the guide starts. DOCKER_CONFIG is the world's own.
const oldProject = `mkdir -p "$DOCKER_CONFIG/cli-plugins"; ln -sf "${SHC_TEST_COMPOSE:?}" "$DOCKER_CONFIG/cli-plugins/docker-compose"
cd shop; echo PASSWORD=secret > .env; mkdir media; echo Hello from the old shop > media/hello.txt; docker compose up -d`

func TestTheGuideMovesAProjectIn(t *testing.T) {
	world.OneIn(t, 3)
	withImages(t, "postgres", "static-site")
	text, err := os.ReadFile("../../docs/moving-in.md")
	blocks := fenced.FindAllStringSubmatch(string(text), -1)
	if err != nil || len(blocks) == 0 || blocks[len(blocks)-1][1] != "text" {
		t.Fatalf("the page does not end its examples with what they print (%v)", err)
	}
	r := &reader{server: (&world.Server{Flags: []string{"--http=127.0.0.1:80", "--https=off"}}).Start(t), dir: world.Folder(t, "home", nil)}
	r.follow(t, blocks[0][1], blocks[0][2])
	t.Cleanup(func() { r.follow(t, "sh", "cd shop; docker compose down --volumes") })
	r.follow(t, "sh", oldProject)
	world.Await(t, "the old database to take an order", func() bool {
		return exec.Command("docker", "exec", "shop-db-1", "psql", "-U", "postgres", "-c", "CREATE TABLE orders AS SELECT 'a teapot' AS item").Run() == nil
	})
	for _, block := range blocks[1:] {
		r.follow(t, block[1], block[2])
	}
}
