// Package catalogue drives repos, integrations, VApps and jobs, and the built-in apps, on a real server and engine.
package catalogue

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"shc/apps"
	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

// standIn is an image with the official one's variables, paths and users, and this machine's programs.
type standIn struct {
	// scripts names a folder of images/, which becomes /usr/local/bin.
	scripts string
	// programs come with the libraries that they need. Both lists hold patterns.
	programs, folders string
	instructions      []string
}

const entrypoint = `ENTRYPOINT ["docker-entrypoint.sh"]`

// standIns are by built-in app.
var standIns = map[string]standIn{
	"postgres": {
		"postgres", "/usr/lib/postgresql/*/bin/postgres /usr/lib/postgresql/*/bin/initdb /usr/lib/postgresql/*/bin/psql /usr/lib/postgresql/*/bin/pg_isready /usr/lib/postgresql/*/bin/pg_basebackup /usr/lib/postgresql/*/bin/pg_dump /usr/lib/postgresql/*/bin/pg_restore",
		"/usr/share/postgresql /usr/lib/postgresql/*/lib/plpgsql.so /usr/lib/postgresql/*/lib/pg_buffercache.so /usr/lib/postgresql/*/lib/dict_snowball.so /usr/share/zoneinfo/UTC",
		[]string{entrypoint, `CMD ["postgres"]`, "ENV PGDATA=/var/lib/postgresql/data", "VOLUME /var/lib/postgresql/data", "EXPOSE 5432"},
	},
	"mariadb": {
		"mariadb", "/usr/sbin/mariadbd /usr/bin/mariadb /usr/bin/mariadb-dump /usr/bin/mariadb-backup /usr/bin/my_print_defaults /usr/bin/resolveip", "/usr/bin/mariadb-install-db /usr/share/mysql /usr/share/mariadb",
		[]string{entrypoint, `CMD ["mariadbd"]`, "VOLUME /var/lib/mysql", "EXPOSE 3306"},
	},
	"redis": {"redis", "/usr/bin/redis-check-rdb /usr/bin/redis-cli", "", []string{entrypoint, `CMD ["redis-server"]`, "VOLUME /data", "WORKDIR /data", "EXPOSE 6379"}},
	"wordpress": {
		"wordpress", "/usr/sbin/apache2 /usr/bin/php /usr/bin/curl /usr/lib/apache2/modules/libphp*.so /usr/lib/php/2*/*.so",
		"/usr/lib/apache2/modules/mod_*.so /etc/php /usr/share/wordpress /usr/share/zoneinfo",
		[]string{entrypoint, `CMD ["apache2-foreground"]`, "VOLUME /var/www/html", "WORKDIR /var/www/html", "EXPOSE 80"},
	},
	"keycloak":    {"keycloak", "/bin/bash /usr/lib/postgresql/*/bin/psql", "", []string{entrypoint, "USER 1000", "EXPOSE 8080 8443 9000"}},
	"static-site": {"nginx", "/usr/sbin/nginx", "", []string{entrypoint, "EXPOSE 80"}},
	"registry": {"", "/usr/bin/docker-registry", "", []string{
		`CMD ["sh", "-c", "echo '{version: 0.1, storage: {filesystem: {rootdirectory: /var/lib/registry}}, http: {addr: \":5000\"}}' > /tmp/c && exec docker-registry serve /tmp/c"]`,
		"VOLUME /var/lib/registry", "EXPOSE 5000",
	}},
	"traefik": {"", os.Getenv("SHC_TEST_TRAEFIK"), "", []string{`CMD ["` + os.Getenv("SHC_TEST_TRAEFIK") + `"]`, "EXPOSE 80"}},
}

var (
	officialImage = regexp.MustCompile(`image: (\S+:\S+)`)
	library       = regexp.MustCompile(`(/\S+) \(0x`)
	made          = map[string]bool{}
)

func matching(patterns string) (paths []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		paths = append(paths, found...)
	}
	return paths
}

// withImages gives the engine a stand-in under the name that each app pins, so that the app runs unchanged.
func withImages(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return made[name] }) {
		compose, err := fs.ReadFile(apps.FS(), name+"/compose.yaml")
		image := standIns[name]
		if err != nil || len(matching(image.programs)) == 0 {
			t.Fatalf("%s needs the programs %q, which `make test` installs (%v)", name, image.programs, err)
		}
		image.build(t, string(officialImage.FindSubmatch(compose)[1]))
		made[name] = true
	}
}

func (s standIn) build(t *testing.T, ref string) {
	t.Helper()
	own := world.Folder(t, "root", map[string]string{
		"etc/passwd": "root:x:0:0::/:/bin/sh\nwww-data:x:33:33::/:\npostgres:x:70:70::/:\nmysql:x:999:999::/:\nredis:x:998:998::/:\n",
		"etc/group":  "root:x:0:\nwww-data:x:33:\npostgres:x:70:\nmysql:x:999:\nredis:x:998:\n", "usr/local/bin/.keep": "",
	})
	scripts := matching("images/as " + filepath.Join("images", cmp.Or(s.scripts, "none"), "*"))
	programs := append(matching(s.programs), "/usr/bin/setpriv")
	needed, _ := exec.Command("ldd", programs...).Output() // it fails for a static program, and still lists the others'
	paths := slices.Concat(programs, matching(s.folders))
	for _, match := range library.FindAllSubmatch(needed, -1) {
		paths = append(paths, string(match[1]))
	}
	id := world.Docker(t, "create", world.Image, "true")
	const copyIn = `set -e; cp $3 "$2/usr/local/bin"; tar -ch --ignore-failed-read -C "$2" etc usr -C / $4 | docker cp - "$1:/"`
	slices.Sort(paths)
	if result := world.Run(exec.Command("sh", "-c", copyIn, "sh", id, own, strings.Join(scripts, " "), strings.Join(slices.Compact(paths), " "))); result.Code != 0 {
		t.Fatalf("cannot make %s: %s", ref, result)
	}
	path := append(matching("/usr/lib/postgresql/*/bin"), "/usr/local/bin:/usr/sbin:/usr/bin:/bin")
	world.Commit(t, id, ref, append(s.instructions, "ENV PATH="+strings.Join(path, ":"))...)
}
