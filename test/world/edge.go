package world

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
)

// KeyName and Key open the zones of a DNS server to updates.
const KeyName, Key = "shc", "dGhlIGtleSBvZiB0aGUgdGVzdHMnIHpvbmVzLCBvbmx5"

// DNS is a Knot server on a machine of its own.
type DNS struct{ Address string }

// StartDNS serves the zones, each with the given lines of a zone file.
func StartDNS(t T, zones map[string]string) DNS {
	t.Helper()
	machine, files, listed := NewMachine(t, "dns", "53"), map[string]string{}, ""
	for name, records := range zones {
		files[name+".zone"] = "$TTL 60\n@ SOA ns hostmaster 1 60 60 60 1\n@ NS ns\nns A " + machine.Address + "\n" + records + "\n"
		listed += "  - domain: " + name + "\n"
	}
	dir := Folder(t, "zones", files)
	config := Folder(t, "knot", map[string]string{"knot.conf": fmt.Sprintf(`
server:
  listen: %s@53
  rundir: %[2]s
database:
  storage: %[2]s
key:
  - id: %s
    algorithm: hmac-sha256
    secret: %s
acl:
  - id: updates
    key: %[3]s
    action: update
template:
  - id: default
    storage: %[2]s
    acl: updates
zone:
%[5]s`, machine.Address, dir, KeyName, Key, listed)})
	server := DNS{machine.Address + ":53"}
	Daemon(t, machine.Command("knotd", "--config", filepath.Join(config, "knot.conf")), server.Address)
	for name := range zones {
		Await(t, "zone "+name+" to load", func() bool { return server.Lookup(t, "ns."+name, dns.TypeA) != "" })
	}
	return server
}

// Lookup returns a name's values, sorted and with spaces between them.
func (d DNS) Lookup(t T, name string, kind uint16) string {
	t.Helper()
	reply, _, err := (&dns.Client{Net: "tcp"}).Exchange(new(dns.Msg).SetQuestion(name+".", kind), d.Address)
	must(t, err)
	var values []string
	for _, record := range reply.Answer {
		values = append(values, dns.Field(record, 1))
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

// SetZone has shc keep a zone at the DNS server.
func (s *Server) SetZone(at DNS, zone, key string, targets ...string) Result {
	cmd := s.Command("dns", "set", zone, "--provider", "rfc2136", "--server", at.Address, "--key-name", KeyName, "--target", strings.Join(targets, ","))
	cmd.Stdin = strings.NewReader(key + "\n")
	return Run(cmd)
}

// Add writes a record as someone other than shc would.
func (d DNS) Add(t T, zone, record string) {
	t.Helper()
	parsed, err := dns.NewRR(record)
	must(t, err)
	update := new(dns.Msg).SetUpdate(zone + ".")
	update.Insert([]dns.RR{parsed})
	update.SetTsig(KeyName+".", dns.HmacSHA256, 300, time.Now().Unix())
	if reply, _, err := (&dns.Client{Net: "tcp", TsigSecret: map[string]string{KeyName + ".": Key}}).Exchange(update, d.Address); err != nil || reply.Rcode != dns.RcodeSuccess {
		t.Fatalf("cannot add %s: %v %v", record, err, reply)
	}
}

// Pair is a self-signed certificate and its key, as PEM.
type Pair struct{ Certificate, Key string }

// NewPair makes one for the names or addresses, which is valid until then.
func NewPair(t T, until time.Time, names ...string) Pair {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(int64(Port())), NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: until}
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	return Pair{string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))}
}

// Files writes the pair, and returns the paths.
func (p Pair) Files(t T) (certificate, key string) {
	t.Helper()
	dir := Folder(t, "pair", map[string]string{"chain.pem": p.Certificate, "key.pem": p.Key})
	return filepath.Join(dir, "chain.pem"), filepath.Join(dir, "key.pem")
}

// Trusting returns a client's settings that believe only these roots.
func Trusting(roots string) *tls.Config {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(roots))
	return &tls.Config{RootCAs: pool, MinVersion: tls.VersionTLS12}
}

// Authority is a Pebble ACME server on a machine of its own.
type Authority struct {
	// Flags have a server order from it, and Root signs what it issues.
	Flags []string
	Root  string
}

// StartAuthority starts one that resolves names at the DNS server, checks HTTP-01 on that port, and issues certificates for that long.
func StartAuthority(t T, resolver DNS, httpPort int, validity time.Duration) Authority {
	t.Helper()
	machine := NewMachine(t, "authority", "44")
	own := NewPair(t, time.Now().Add(time.Hour), machine.Address)
	certificate, key := own.Files(t)
	config := Folder(t, "pebble", map[string]string{"pebble.json": fmt.Sprintf(`{"pebble": {
		"listenAddress": ":14000", "managementListenAddress": ":15000", "certificate": %q, "privateKey": %q,
		"httpPort": %d, "tlsPort": 1, "certificateValidityPeriod": %d}}`, certificate, key, httpPort, int(validity.Seconds()))})
	// By default it dawdles, and rejects a share of good requests, at random.
	pebble := machine.Command("env", "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0",
		"pebble", "-config", filepath.Join(config, "pebble.json"), "-dnsserver", resolver.Address)
	Daemon(t, pebble, machine.Address+":14000")
	Await(t, "the authority's management port", func() bool { return Accepts(machine.Address + ":15000") })
	reply, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: Trusting(own.Certificate)}}).Get("https://" + machine.Address + ":15000/roots/0")
	must(t, err)
	defer reply.Body.Close()
	root, err := io.ReadAll(reply.Body)
	must(t, err)
	return Authority{[]string{"--acme", "https://" + machine.Address + ":14000/dir", "--acme-ca-cert", certificate}, string(root)}
}

// StartNginx runs nginx on the node, with the block as its only server, which listens at the address.
func StartNginx(t T, address, server string) {
	t.Helper()
	dir := Folder(t, "nginx", map[string]string{"nginx.conf": "daemon off; master_process off; pid nginx.pid; events {}\nhttp { access_log off; " +
		"client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\nserver {" + server + "}}"})
	Daemon(t, exec.Command("nginx", "-p", dir, "-e", "stderr", "-c", "nginx.conf"), address)
}
