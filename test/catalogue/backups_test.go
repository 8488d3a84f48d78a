package catalogue

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"shc/modules/platform/errs"
	"shc/test/expect"
	"shc/test/world"
)

// writing has a container's client insert 1, 2, 3… for ever, each in a commit of its own, and returns how to count them.
func writing(t *testing.T, server *world.Server, stack, service, client string) (committed func() int) {
	t.Helper()
	sql := func(text string) string { return expect.Inside(t, server, stack, service, client+` "`+text+`"`) }
	sql("CREATE TABLE orders (n int PRIMARY KEY)")
	inserts := `awk 'BEGIN { for (n = 1; ; n++) print "INSERT INTO orders VALUES (" n ");" }' | ` + client[:strings.LastIndex(client, " ")]
	world.Docker(t, "exec", "--detach", expect.Container(t, server, stack, service), "sh", "-c", inserts)
	committed = func() int {
		count, highest, _ := strings.Cut(sql("SELECT CONCAT(count(*), '/', COALESCE(max(n), 0)) FROM orders"), "/")
		expect.Equal(t, "the number of rows, beside the highest", count, highest)
		n, _ := strconv.Atoi(count) // anything else is no row
		return n
	}
	world.Await(t, "the first rows", func() bool { return committed() > 100 })
	return committed
}

func TestADatabaseIsBackedUpUnderWrites(t *testing.T) {
	for app, client := range map[string]string{"postgres": "psql -U postgres -Atc", "mariadb": "mariadb mysql -N -e"} {
		t.Run(app, func(t *testing.T) {
			world.OneIn(t, map[string]uint64{"postgres": 1, "mariadb": 3}[app])
			withImages(t, app)
			server := world.Serve(t)
			do(t, server, "install "+app+" --stack db")
			committed, started, secrets := writing(t, server, "db", app, client), startOf(t, server, "db", app), do(t, server, "secret show db")
			before := committed()
			id := do(t, server, "backup create db")
			after := committed()
			expect.Equal(t, "the database's container", startOf(t, server, "db", app), started)
			expect.Equal(t, "the backup", do(t, server, "backup show "+id+" --transform", `.consistency + " " + (.contents | join(","))`), "hooks volume data")
			expect.Equal(t, "the copy that is left", expect.Inside(t, server, "db", app, "ls -A /backup"), "")

			world.Docker(t, "exec", expect.Container(t, server, "db", app), "killall", "awk")
			do(t, server, "uninstall db --volumes --yes")
			server.RequireInventory(t, nil)
			do(t, server, "backup restore "+id)
			if restored := committed(); restored < before || restored > after || before == after {
				t.Errorf("%d rows were restored, of %d before the backup and %d after it", restored, before, after)
			}
			expect.Equal(t, "the passwords", do(t, server, "secret show db"), secrets)
		})
	}
}

func TestAWordPressSiteMovesWithItsArchiveAndKey(t *testing.T) {
	world.OneIn(t, 2)
	withImages(t, "mariadb", "wordpress")
	files := world.Folder(t, "files", nil)
	archive, key := filepath.Join(files, "news.shcbackup"), filepath.Join(files, "key")
	var password string
	sql := func(server *world.Server, provider, text string) string {
		return expect.Inside(t, server, provider, "mariadb", "mariadb -N "+loginOf(t, server, "news").user+` -e "`+text+`"`)
	}
	t.Run("the old installation", func(t *testing.T) {
		server := world.Serve(t)
		do(t, server, "install mariadb --stack db")
		do(t, server, "install wordpress --stack news --integrate db --host news.example.com --var title=News")
		expect.Inside(t, server, "news", "wordpress", `cd /var/www/html; php -r '$_SERVER["HTTP_HOST"] = "news.example.com"; require "wp-load.php";
			wp_insert_post(["post_title" => "Crème brûlée 🍮", "post_status" => "publish"]); wp_upload_bits("menu.txt", null, "The menu", "2026/01");'`)
		sql(server, "db", "CREATE VIEW titles AS SELECT post_title FROM wp_posts; CREATE FUNCTION answer() RETURNS int DETERMINISTIC RETURN 42")
		sql(server, "db", "CREATE TABLE scans AS SELECT CAST(REPEAT(0xFF00, 5000000) AS BINARY) AS image")
		sql(server, "db", "CREATE TRIGGER scanned AFTER INSERT ON scans FOR EACH ROW SET @scanned = 1; ALTER DATABASE COLLATE utf8mb4_swedish_ci")
		password = do(t, server, "secret show news admin_password")
		do(t, server, "backup download "+do(t, server, "backup create news"), archive)
		if err := os.WriteFile(key, []byte(server.Must(t, "backup", "key")), 0o600); err != nil {
			t.Fatal(err)
		}
	}) // its end removes the server, and all that it had on the engine

	server := world.Serve(t)
	restore := "backup restore " + archive + " --key-file " + key
	expect.Refusal(t, server, restore, 2, `no stack "db"`, "--integrate")
	do(t, server, "install mariadb --stack shared")
	do(t, server, restore+" --integrate shared")
	host := fmt.Sprint("news.example.com:", server.HTTPPort)
	expect.Words(t, server.Fetch(host, "/").Body, "<h1>News</h1>", "Crème brûlée 🍮", "Hello world!")
	expect.Equal(t, "the upload", server.Fetch(host, "/wp-content/uploads/2026/01/menu.txt").Body, "The menu")
	expect.Words(t, expect.Inside(t, server, "news", "wordpress", "curl -si -d 'log=admin&pwd="+password+"' 127.0.0.1/wp-login.php"), "wordpress_logged_in_")
	expect.Words(t, sql(server, "shared", "SELECT answer(), post_title FROM titles"), "42\tHello world!")
	expect.Equal(t, "a value of over half a packet", sql(server, "shared", "SELECT image = REPEAT(0xFF00, 5000000) FROM scans"), "1")
	expect.Equal(t, "a trigger from before a change of collation", sql(server, "shared", "INSERT INTO scans VALUES (''); SELECT @scanned"), "1")

	world.Docker(t, "exec", "--detach", expect.Container(t, server, "shared", "mariadb"), "mariadb", loginOf(t, server, "news").user, "-e", "LOCK TABLES scans WRITE; DO SLEEP(600)")
	world.Await(t, "the lock", func() bool { return strings.Contains(sql(server, "shared", "SHOW PROCESSLIST"), "SLEEP") })
	held := do(t, server, "backup create news --wait=false")
	world.Await(t, "the dump to wait for it", func() bool { return strings.Contains(sql(server, "shared", "SHOW PROCESSLIST"), "LIMIT 0") })
	do(t, server, "deployments cancel "+held)
	expect.Words(t, server.Fetch(host, "/").Body, "Hello world!")
}

func TestAConsumersDatabaseIsKeptUntilItsRestoreIsReady(t *testing.T) {
	world.OneIn(t, 3)
	withImages(t, "postgres")
	server := world.Serve(t)
	do(t, server, "install postgres --stack pg")
	alone := do(t, server, "backup create pg")
	server.Install(t, expect.Upload(t, server, "shop", expect.Files{
		"app.yaml": `vars: {url: {default: "integration+db://url"}, db_user: {default: "integration+db://user"}, well: {default: "true"}}
plugs: {db: {interface: postgres}}
hooks: {post_restore: {exec: web, run: $well}}`,
		"compose.yaml": "services: {web: {image: 'postgres:17.7-alpine', entrypoint: [testapp], expose: [8080], environment: [url]}}",
	}, "pg"))
	sql := func(stack, text string) string {
		return expect.Inside(t, server, stack, "web", `psql -qAt "$url" -c "`+text+`"`)
	}
	sql("shop", "CREATE SCHEMA own; CREATE TABLE own.orders (n serial, what text); INSERT INTO own.orders (what) VALUES ('first'); ALTER ROLE CURRENT_USER SET search_path = own, public")
	// The owner sees its rows only through a policy that names its role, which a copy does not have.
	sql("shop", "CREATE POLICY mine ON own.orders TO CURRENT_USER USING (true); ALTER TABLE own.orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
	// The dump runs as the superuser, and must not take this for PostgreSQL's own.
	sql("shop", "CREATE FUNCTION public.jsonb_build_array(boolean, text) RETURNS jsonb LANGUAGE sql AS 'SELECT to_jsonb(1 / 0)'")
	expect.Inside(t, server, "pg", "postgres", "psql -U postgres -c 'CREATE EXTENSION pg_buffercache' "+expect.Stack(t, server, "shop").Vars["db_user"])
	id, url := do(t, server, "backup create shop"), do(t, server, "secret show shop url")
	const orders = "SELECT string_agg(n || what, ' '), (SELECT count(*) FROM pg_extension) FROM orders"
	sql("shop", "INSERT INTO own.orders (what) VALUES ('second')")

	expect.Refusal(t, server, "backup restore --replace --var well=false "+id, 5, "post_restore")
	expect.Equal(t, "the orders after a failed restore", sql("shop", orders), "1first 2second|2")
	do(t, server, "backup restore --stack copy "+id)
	expect.Equal(t, "the copy's orders", sql("copy", "INSERT INTO own.orders (what) VALUES ('own'); "+orders), "1first 2own|2")
	do(t, server, "backup restore --replace "+id)
	expect.Equal(t, "the restored orders, and the login", sql("shop", orders)+do(t, server, "secret show shop url"), "1first|2"+url)

	asSuperuser := func(text string) string {
		return expect.Inside(t, server, "pg", "postgres", `psql -qAt -U postgres -c "`+text+`" `+expect.Stack(t, server, "shop").Vars["db_user"])
	}
	asSuperuser("CREATE FUNCTION beyond(int) RETURNS int LANGUAGE internal AS 'int4abs'")
	expect.Refusal(t, server, "backup restore --replace "+id, 5, "permission denied for language", "it was not touched")
	expect.Equal(t, "a database that could not have been put back, and the number of them", asSuperuser("SELECT beyond(-1), count(*) FROM pg_database WHERE oid >= 16384"), "1|2")

	expect.Refusal(t, server, "backup restore --replace "+alone, 4, string(errs.HasConsumers), "copy, shop")
	shared := do(t, server, "backup create pg")
	sql("shop", "DROP TABLE own.orders")
	do(t, server, "backup restore --replace "+shared)
	expect.Equal(t, "the orders after the provider's restore", sql("shop", orders), "1first|2")
	do(t, server, "install postgres --stack other")
	do(t, server, "backup restore --stack moved --integrate other "+id)
	expect.Equal(t, "the orders where the role is missing, and the roles there", sql("moved", orders+"; SELECT count(*) FROM pg_roles WHERE oid >= 16384"), "1first|2\n1")
	do(t, server, "stack stop pg")
	expect.Refusal(t, server, "backup create shop", 4, "pg is stopped")
	expect.Words(t, server.Run("backup", "create", "shop", "--skip-dumps").Stderr, "Left out: db in pg")
}

func TestRedisIsBackedUpWhileItRuns(t *testing.T) {
	world.OneIn(t, 3)
	withImages(t, "redis")
	server := world.Serve(t)
	do(t, server, "install redis")
	expect.Inside(t, server, "redis", "redis", "redis-cli SET kept yes; redis-cli BGREWRITEAOF")
	do(t, server, "backup restore --stack copy "+do(t, server, "backup create redis"))
	expect.Equal(t, "the key", expect.Inside(t, server, "copy", "redis", "redis-cli GET kept"), "yes")
	expect.Words(t, expect.Inside(t, server, "redis", "redis", "redis-cli CONFIG GET auto-aof-rewrite-percentage"), "100")
}
