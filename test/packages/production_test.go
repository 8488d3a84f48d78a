package packages

import (
	"cmp"
	"crypto/tls"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"shc/test/expect"
	"shc/test/world"
)

const production = "../../deploy/production/"

func TestTheProductionSetUpRunsAndDoctorFindsItsFaults(t *testing.T) {
	world.OneIn(t, 4)
	first, vault, admin := deb(t), world.StartVault(t), &world.Server{Postgres: world.Postgres(t)}
	overlay(t, map[string]string{"*.example.com": "127.0.0.1", "*.apps.example.com": "127.0.0.1"})
	m := boot(t)
	m.install(first)
	certificate, key := world.NewPair(t, time.Now().Add(time.Hour), "db.example.com", "vault.example.com", "shc.example.com").Files(t)
	write(t, "/etc/shc/ca.pem", read(t, certificate))
	requirePasswordAndTLS(t, admin, certificate, key)
	frontWithTLS(t, vault.URL, certificate, key)

	check(t, vault.Root.Sys().Unmount("secret"))
	for range 2 {
		sql := exec.Command("psql", "--file", production+"postgres.sql", admin.Postgres)
		sql.Env = append(os.Environ(), "SHC_DB_PASSWORD=pa$$'word")
		output(t, sql)
		setup := exec.Command("sh", production+"vault-setup.sh")
		setup.Env = []string{"PATH=" + filepath.Dir(cmp.Or(os.Getenv("SHC_TEST_VAULT"), "/")) + ":" + os.Getenv("PATH"), "HOME=/run", "DBUS_SESSION_BUS_ADDRESS=/dev/null",
			"VAULT_ADDR=" + vault.URL, "VAULT_TOKEN=" + vault.Root.Token()}
		output(t, setup)
	}
	// No authority can be reached, so the API's certificate comes from files.
	edits := strings.NewReplacer(":PASSWORD@", ":pa$$%27word@", "#PGSSL", "PGSSL", "#VAULT", "VAULT")
	write(t, "/etc/shc/server.env", edits.Replace(read(t, production+"server.env"))+ownEngine()+"SHC_TLS_CERT="+certificate+"\nSHC_TLS_KEY="+key+"\n")
	doctor := func(flags string) diagnosis {
		t.Helper()
		return examine(t, m.command("shc doctor --format json "+flags))
	}
	doctor("").healthy().finds("ok database", "is new")
	database := &world.Server{Postgres: "postgres://shc@127.0.0.1/shc?sslmode=disable"}
	expect.Equal(t, "the tables that doctor made", database.Query(t, "SELECT COUNT(*) FROM pg_tables WHERE schemaname = 'public'")[0], "0")

	server := m.server()
	m.must("systemctl start shc; shc install hello --var greeting=Production")
	expect.Words(t, server.Fetch("hello.apps.example.com", "/").Body, "Production")
	reply, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: world.Trusting(read(t, certificate))}}).Get("https://shc.example.com:7420/readyz")
	check(t, err)
	check(t, reply.Body.Close())
	expect.Equal(t, "the status of /readyz over TLS", reply.StatusCode, http.StatusOK)
	m.must("echo hidden | shc secret set word")
	expect.Words(t, strings.Join(vault.Contents(t, "shc/"), "\n"), "hidden")
	doctor("").healthy().finds("ok ports", "held by the running server")
	doctor("--data-dir /run/second").finds("failed database", "another shc server")
	m.must("shc uninstall hello --volumes --yes; systemctl stop shc")

	doctor("--vault ''").finds("failed secrets", "give the --vault")
	doctor("--vault-mount other").finds("failed secrets", "policy lacks", "other/data/shc/")
	doctor("--vault-role-id other").finds("failed secrets", "cannot log in", "secret id")
	check(t, vault.Root.KVv2("secret").DeleteMetadata(t.Context(), "shc/"+database.Instance(t)+"/system/seal"))
	doctor("").finds("failed secrets", "does not hold this installation's key")
	check(t, vault.Root.Sys().Unmount("secret"))
	database.Query(t, "ALTER DATABASE shc SET default_transaction_read_only = on")
	doctor("").finds("failed secrets", "no KV version 2 engine").finds("failed database", "read-only")
	vault.Seal(t)
	doctor("--db 'postgres://shc_server:wrong@db.example.com/shc'").finds("failed secrets", "sealed", "vault operator unseal").finds("failed database", "password authentication failed")
	vault.Stop()
	doctor("--db 'postgres://shc_server@db.example.com:5433/shc'").finds("failed secrets", "does not answer").finds("failed database", "connection refused", "start PostgreSQL")
}

// requirePasswordAndTLS has the world's PostgreSQL, which trusts everyone, treat shc's role as a real one would.
func requirePasswordAndTLS(t *testing.T, admin *world.Server, certificate, key string) {
	t.Helper()
	dir := admin.Query(t, "SHOW data_directory")[0]
	info, err := os.Stat(dir)
	check(t, err)
	owner, _ := info.Sys().(*syscall.Stat_t)
	for name, content := range map[string]string{
		"server.crt": read(t, certificate), "server.key": read(t, key),
		"pg_hba.conf": "hostssl all shc_server all scram-sha-256\nhost all shc_server all reject\n" + read(t, dir+"/pg_hba.conf"),
	} {
		write(t, filepath.Join(dir, name), content)
		check(t, os.Chown(filepath.Join(dir, name), int(owner.Uid), int(owner.Gid)))
	}
	admin.Query(t, "ALTER SYSTEM SET ssl = on")
	admin.Query(t, "SELECT pg_reload_conf()")
	world.Await(t, "PostgreSQL to take TLS", func() bool { return admin.Query(t, "SHOW ssl")[0] == "on" })
}

func frontWithTLS(t *testing.T, vault, certificate, key string) {
	t.Helper()
	pair, err := tls.LoadX509KeyPair(certificate, key)
	check(t, err)
	listener, err := tls.Listen("tcp", "127.0.0.1:8200", &tls.Config{Certificates: []tls.Certificate{pair}})
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	behind, err := url.Parse(vault)
	check(t, err)
	go func() { _ = http.Serve(listener, httputil.NewSingleHostReverseProxy(behind)) }()
}
