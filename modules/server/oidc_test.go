package server

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"shc/modules/platform/errs"
)

func readOIDC(t *testing.T, args ...string) (o oidcOptions, err error) {
	t.Helper()
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	o.register(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	if err = readEnvironment(flags); err == nil {
		err = o.read()
	}
	return o, err
}

func TestBadOIDCFlagsAreNamed(t *testing.T) {
	const client = "--oidc-issuer=https://id.example.com --oidc-client-id=shc "
	const good = client + "--oidc-role=ops=operator "
	for args, want := range map[string]string{
		"--oidc-client-id=shc":     "need --oidc-issuer",
		client:                     "needs an --oidc-role",
		good + "--oidc-client-id=": "needs --oidc-client-id",
		good + "--oidc-issuer=http://id.example.com": "only one on loopback",
		good + "--oidc-issuer=id.example.com":        "is not an address",
		good + "--oidc-groups-claim=":                "is empty",
		good + "--oidc-client-secret-file=absent":    "cannot read",
		good + "--oidc-role=dev":                     "is not GROUP=ROLE",
		good + "--oidc-role==admin":                  "is not GROUP=ROLE",
		good + "--oidc-role=cn=dev,dc=example":       `"example" is not viewer`,
		good + "--oidc-role=dev=operator:acme":       "takes none",
		good + "--oidc-role=dev=admin:system":        "only operators",
		good + "--oidc-role=dev=admin:":              "tenant",
		good + "--oidc-role=dev=admin:acme/":         "environment",
	} {
		_, err := readOIDC(t, strings.Fields(args)...)
		if err == nil || !strings.Contains(errs.From(err, errs.Internal).Line(), want) {
			t.Errorf("%s gives %v, want %q", args, err, want)
		}
	}
}

func TestOIDCIsReadFromTheEnvironment(t *testing.T) {
	t.Setenv("SHC_OIDC_ROLE", "cn=a,dc=b=admin:acme\nAll staff=viewer\n")
	t.Setenv("SHC_OIDC_CLIENT_SECRET", "hush")
	o, err := readOIDC(t, "--oidc-issuer=http://[::1]:5556/dex", "--oidc-client-id=shc")
	if err != nil || len(o.Rules) != 2 || o.Rules[0].Group != "cn=a,dc=b" || o.Rules[1].Group != "All staff" || o.ClientSecret != "hush" {
		t.Errorf("got %+v, %v", o.Settings, err)
	}
}

func TestTheClientSecretIsReadAsEditorsSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	for _, saved := range []string{"hush\n", "\ufeffhush\r\n", "\xff\xfeh\x00u\x00s\x00h\x00"} {
		if err := os.WriteFile(file, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		o, err := readOIDC(t, "--oidc-issuer=https://id.example.com", "--oidc-client-id=shc", "--oidc-role=dev=viewer", "--oidc-client-secret-file="+file)
		if err != nil || o.ClientSecret != "hush" {
			t.Errorf("%q gives %q, %v", saved, o.ClientSecret, err)
		}
	}
}

func TestTheProviderSendsPeopleToTheAdvertisedURL(t *testing.T) {
	var s server
	s.issuing.Listening = netip.MustParseAddrPort("[::]:7420")
	for advertise, want := range map[string]string{"": "http://127.0.0.1:7420", "https://shc.example.com/": "https://shc.example.com"} {
		if s.advertise = advertise; s.ownURL() != want {
			t.Errorf("with --advertise %q it is %s, want %s", advertise, s.ownURL(), want)
		}
	}
}
