package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"

	"shc/modules/platform/errs"
	"shc/modules/wire"
	"shc/test/world"
)

// visit asks for a URL at the address, as a visitor who comes from there and believes only the roots.
func visit(from, address, roots, url string, header http.Header) (page string, reply *http.Response, err error) {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	transport := &http.Transport{
		TLSClientConfig: world.Trusting(roots), ForceAttemptHTTP2: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "tcp", address)
		},
	}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return "", nil, err
	}
	if header != nil {
		request.Header = header
	}
	if reply, err = transport.RoundTrip(request); err != nil {
		return "", nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return string(body), reply, err
}

// secureServer is one whose gateway also serves HTTPS.
type secureServer struct {
	*world.Server
	port int
}

func newSecureServer(t *testing.T, flags ...string) secureServer {
	t.Helper()
	port := world.Port()
	server := &world.Server{Public: true, Flags: append(flags, world.SharedImages, "--https", fmt.Sprint(":", port))}
	return secureServer{server.Settle(t), port}
}

// served returns the connection of a visit that reached the app over HTTP/2, or nil.
func (s secureServer) served(host, roots string) *tls.ConnectionState {
	page, reply, err := visit("", fmt.Sprint("127.0.0.1:", s.port), roots, "https://"+host+"/header/X-Forwarded-Proto", nil) //nolint:bodyclose // visit has
	if err != nil || page != "https" || reply.ProtoMajor != 2 {
		return nil
	}
	return reply.TLS
}

func tlsOf(t *testing.T, server *world.Server, host string) wire.HostTLS {
	t.Helper()
	hosts := stackOf(t, server, "s").TLS
	return hosts[slices.IndexFunc(hosts, func(h wire.HostTLS) bool { return h.Host == host })]
}

func TestPebbleIssuesAndRenewsCertificates(t *testing.T) {
	names := world.StartDNS(t, map[string]string{"example.com": "shop A " + world.OnLAN + "\napi A " + world.OnLAN, "example.org": ""})
	server := newSecureServer(t)
	authority := world.StartAuthority(t, names, server.HTTPPort, 24*time.Second)
	public := strings.Replace(server.URL, "http://127.0.0.1", "https://api.example.com", 1)
	server.Flags = slices.Concat(server.Flags, authority.Flags, []string{"--advertise", public})
	server.Start(t)
	// Nothing answers HTTP at this zone's address, so only DNS-01 can prove its hosts.
	requireEqual(t, "setting the zone", server.SetZone(names, "example.org", world.Key, "198.51.100.99").Code, 0)

	req := upload(t, server.Server, "s", files{"app.yaml": rolling["app.yaml"], "compose.yaml": strings.Replace(rolling["compose.yaml"], "'${n}'", "'${shc_url}'", 1)})
	req.Hosts = []string{"shop.example.com", "inner.example.org", "late.example.com"}
	server.Install(t, req)
	for _, host := range req.Hosts[:2] {
		world.Await(t, "a certificate for "+host, func() bool { return server.served(host, authority.Root) != nil })
		requireEqual(t, "the status of "+host, tlsOf(t, server.Server, host).Status, "issued")
	}
	first := server.served("shop.example.com", authority.Root).PeerCertificates[0]
	secure := fmt.Sprint("https://shop.example.com:", server.port)
	redirect := server.Fetch("shop.example.com", "/a%2Fb?c=d")
	requireEqual(t, "the redirect", fmt.Sprint(redirect.Status, " ", redirect.Header.Get("Location")), "308 "+secure+"/a%2Fb?c=d")
	requireEqual(t, "the stack's URL", stackOf(t, server.Server, "s").URLs[0], secure)
	requirePage(t, server.Server, "s.localhost", "/env/N", secure)

	// A name that does not resolve fails only its own certificate.
	world.Await(t, "the order to fail", func() bool { return tlsOf(t, server.Server, "late.example.com").Status == "failed" })
	requireWords(t, server.Must(t, "stack", "show", "s"), "running", "failed", "the authority says: ", "next try at")
	requireEqual(t, "its page by HTTP", server.Fetch("late.example.com", "/").Status, http.StatusOK)
	names.Add(t, "example.com", "late.example.com. 60 A "+world.OnLAN)
	server.Must(t, "certificate", "retry", "late.example.com")
	world.Await(t, "the second order", func() bool { return server.served("late.example.com", authority.Root) != nil })
	requireWords(t, server.Must(t, "audit"), string(errs.CertificateRetried))

	world.Await(t, "the API's certificate", func() bool {
		page, _, _ := visit("", strings.TrimPrefix(server.Listen, "http://"), authority.Root, public+"/healthz", nil) //nolint:bodyclose // visit has
		return page == "ok\n"
	})
	server.Signal(syscall.SIGKILL)
	world.Docker(t, "restart", gatewayOf(t, server.Server))
	world.Await(t, "the gateway to serve HTTPS alone", func() bool { return server.served("late.example.com", authority.Root) != nil })
	server.Start(t)
	world.Await(t, "the renewal", func() bool {
		state := server.served("shop.example.com", authority.Root)
		return state != nil && state.PeerCertificates[0].NotAfter.After(first.NotAfter)
	})
	if renewed := server.served("shop.example.com", authority.Root).PeerCertificates[0]; renewed.NotBefore.Before(first.NotBefore.Add(14 * time.Second)) {
		t.Errorf("the certificate of %s was renewed at %s, long before it was due", first.NotBefore, renewed.NotBefore)
	}
	for _, sealed := range server.Query(t, "SELECT sealed FROM acme_files") {
		requireEqual(t, "whether the database has a key in the clear", strings.Contains(sealed, "-----"), false)
	}
}

func TestAKilledOrderLeavesNoRecord(t *testing.T) {
	names := world.StartDNS(t, map[string]string{"example.org": ""})
	server := newSecureServer(t)
	server.Flags = append(server.Flags, world.StartAuthority(t, names, server.HTTPPort, time.Hour).Flags...)
	server.Start(t)
	requireEqual(t, "setting the zone", server.SetZone(names, "example.org", world.Key, "198.51.100.99").Code, 0)
	server.Must(t, "install", "hello", "--host", "hello.example.org", "--wait=false")
	proof := func() string { return names.Lookup(t, "_acme-challenge.hello.example.org", dns.TypeTXT) }
	world.Await(t, "the proof", func() bool { return proof() != "" })
	server.Signal(syscall.SIGKILL)
	server.Flags = append(server.Flags, "--acme", "off")
	server.Start(t)
	world.Await(t, "the proof to go", func() bool { return proof() == "" })
}

func TestAnUploadedCertificateServesOnlyItsOwners(t *testing.T) {
	server := newSecureServer(t, "--acme", "off")
	server.Start(t)
	member := server.Tenant(t, "acme")
	server.Must(t, "tenant", "allow", "acme", "--domain", "acme.example.com")
	for caller, host := range map[*world.Server]string{member: "acme.example.com", server.Server: "other.example.com"} {
		req := upload(t, caller, "s", rolling)
		req.Hosts = []string{host}
		caller.Install(t, req)
	}
	pair := world.NewPair(t, time.Now().Add(time.Hour), "*.example.com")
	chain, key := pair.Files(t)
	_, otherKey := world.NewPair(t, time.Now().Add(time.Hour), "*.example.com").Files(t)
	expired, expiredKey := world.NewPair(t, time.Now().Add(-time.Hour), "*.example.com").Files(t)
	for words, paths := range map[string][]string{"not that of": {chain, otherKey}, "valid only from": {expired, expiredKey}, "no whole PRIVATE KEY": {chain}} {
		requireWords(t, member.Run(append([]string{"certificate", "upload", "ours"}, paths...)...).String(), "exit code 2", string(errs.InvalidCertificate), words)
	}
	requireWords(t, member.Must(t, "certificate", "upload", "ours", chain, key), "*.example.com")
	requireEqual(t, "whether its own host has it", server.served("acme.example.com", pair.Certificate) != nil, true)
	requireEqual(t, "the status", tlsOf(t, member, "acme.example.com").Status, "uploaded")
	requireEqual(t, "whether another tenant's host has it", server.served("other.example.com", pair.Certificate) != nil, false)
	requireEqual(t, "that host's page by HTTP", server.Fetch("other.example.com", "/").Status, http.StatusOK)

	server.Signal(syscall.SIGKILL)
	server.Start(t)
	requireEqual(t, "the page by HTTP", server.Fetch("acme.example.com", "/").Status, http.StatusPermanentRedirect)
	member.Must(t, "certificate", "remove", "ours")
	requireEqual(t, "the page by HTTP with no certificate", server.Fetch("acme.example.com", "/").Status, http.StatusOK)

	server.In("system", "system").Must(t, "certificate", "upload", "all", chain, key)
	for _, host := range []string{"acme.example.com", "other.example.com"} {
		requireEqual(t, "whether "+host+" has the operator's", server.served(host, pair.Certificate) != nil, true)
	}
}

func TestTheAPIIsServedOverTLS(t *testing.T) {
	pair := world.NewPair(t, time.Now().Add(time.Hour), "127.0.0.1")
	chain, key := pair.Files(t)
	server := (&world.Server{Flags: []string{"--tls-cert", chain, "--tls-key", key}}).Start(t)
	remote := server.As(server.Token)
	remote.URL = strings.Replace(server.Listen, "http:", "https:", 1)
	run := func(args ...string) world.Result {
		cmd := remote.Command(args...)
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+chain)
		return world.Run(cmd)
	}
	requireWords(t, run("install", "hello").String(), "exit code 0", "hello.localhost")
	requireWords(t, run("stack", "logs", "hello").String(), "exit code 0")
	requireWords(t, remote.Run("whoami").String(), "exit code 1", "certificate")
	requireWords(t, server.Must(t, "whoami"), "operator") // this machine's CLI needs no certificate

	next := world.NewPair(t, time.Now().Add(time.Hour), "127.0.0.1")
	for path, text := range map[string]string{chain: next.Certificate, key: next.Key} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	requireWords(t, run("whoami").String(), "exit code 0")
	remote.URL = server.Listen
	requireWords(t, run("whoami").String(), "exit code 1")
}

func TestBehindNginxAnAppSeesTheVisitor(t *testing.T) {
	world.NewMachine(t, "visitor", "7") // it gives the node an address beside loopback
	pair := world.NewPair(t, time.Now().Add(time.Hour), "s.localhost")
	chain, key := pair.Files(t)
	forged := http.Header{"X-Forwarded-For": {"203.0.113.66"}, "X-Real-Ip": {"203.0.113.66"}, "X-Forwarded-Proto": {"gopher"}, "X-Forwarded-Host": {"theirs.example.com"}}
	for _, proxy := range []string{"127.0.0.1", world.OnLAN} {
		server := (&world.Server{Public: proxy == world.OnLAN, Flags: []string{"--trusted-proxy", proxy + "/32", "--public-scheme", "https"}}).Start(t)
		requireEqual(t, "the stack's URL", server.Install(t, upload(t, server, "s", rolling)).URLs[0], "https://s.localhost")
		address := fmt.Sprint("127.0.0.1:", world.Port())
		world.StartNginx(t, address, fmt.Sprintf(`listen %s ssl; ssl_certificate %s; ssl_certificate_key %s;
			location / {
				proxy_pass http://%s:%d;
				proxy_set_header Host $host;
				proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
				proxy_set_header X-Forwarded-Proto $scheme;
			}`, address, chain, key, proxy, server.HTTPPort))
		for header, want := range map[string]string{"X-Forwarded-Proto": "https", "X-Real-Ip": "127.0.0.9", "X-Forwarded-For": "127.0.0.9, " + proxy, "X-Forwarded-Host": "s.localhost"} {
			page, _, err := visit("127.0.0.9", address, pair.Certificate, "https://s.localhost/header/"+header, forged) //nolint:bodyclose // visit has
			requireEqual(t, header+" behind nginx at "+proxy, fmt.Sprint(page, " ", err), want+" <nil>")
		}
		if server.Public { // one who goes around nginx is not believed
			direct := world.Run(world.NewMachine(t, "stranger", "8").Command("busybox", "wget", "-qO-", "--header", "Host: s.localhost",
				"--header", "X-Forwarded-For: 203.0.113.66", fmt.Sprintf("http://%s:%d/header/X-Forwarded-For", proxy, server.HTTPPort)))
			requireEqual(t, "the address of a stranger", direct.Stdout+direct.Stderr, "198.51.100.8")
		}
	}
}

func TestRecordsComeAndGoWithHosts(t *testing.T) {
	names := world.StartDNS(t, map[string]string{"example.com": "theirs A 203.0.113.1\nalias CNAME theirs\nshop TXT note\n*.wild A 203.0.113.2"})
	server := world.Serve(t)
	requireWords(t, server.SetZone(names, "example.com", "d3Jvbmcga2V5", "192.0.2.7").String(), "exit code 2", "refuses the key")
	requireEqual(t, "setting the zone", server.SetZone(names, "Example.com.", world.Key, "192.0.2.7", "2001:db8::7").Code, 0)
	requireRecords := func(want map[string]string) {
		t.Helper()
		for host, values := range want {
			got := names.Lookup(t, host+".example.com", dns.TypeA) + " " + names.Lookup(t, host+".example.com", dns.TypeAAAA)
			requireEqual(t, "the records of "+host, strings.TrimSpace(got), values)
		}
	}
	const ours = "192.0.2.7 2001:db8::7"
	req := upload(t, server, "s", twoServices)
	req.Hosts = []string{"shop.example.com=web", "theirs.example.com=web", "alias.example.com=web", "a.wild.example.com=web", "elsewhere.example.net=web"}
	req.Vars = map[string]string{"flag": "-unknown"}
	failure(t, server, req, errs.StackFailed)
	requireRecords(map[string]string{"shop": "", "theirs": "203.0.113.1", "a.wild": "203.0.113.2"})

	req.Vars = nil
	requireWords(t, fmt.Sprint(world.Step(t, server.Install(t, req), "create DNS").Parts), "theirs.example.com left alone", "alias.example.com left alone")
	requireRecords(map[string]string{"shop": ours, "theirs": "203.0.113.1", "a.wild": ours})

	moving := setting("flag", "-unknown")
	moving.Hosts = []string{"shop.example.com=web", "new.example.com=web"}
	failedUpgrade(t, server, "s", moving, errs.StackFailed)
	requireRecords(map[string]string{"shop": ours, "new": "", "a.wild": ours})
	moving.Vars = nil
	server.Upgrade(t, "s", moving)
	requireRecords(map[string]string{"shop": ours, "new": ours, "a.wild": "203.0.113.2", "theirs": "203.0.113.1"})

	names.Add(t, "example.com", "shop.example.com. 300 A 203.0.113.3")
	server.Uninstall(t, "s", true)
	requireRecords(map[string]string{"shop": "203.0.113.3", "new": ""})
	requireEqual(t, "another's note", names.Lookup(t, "shop.example.com", dns.TypeTXT), "note")
	requireEqual(t, "another's alias", names.Lookup(t, "alias.example.com", dns.TypeCNAME), "theirs.example.com.")
	if listed := server.Must(t, "dns", "list", "--format", "json"); strings.Contains(listed, world.Key) || !strings.Contains(listed, names.Address) {
		t.Errorf("the zones are listed as %s", listed)
	}
	server.Must(t, "dns", "remove", "example.com")
	server.RequireInventory(t, nil)
}
