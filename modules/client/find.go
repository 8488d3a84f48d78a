package client

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"shc/modules/platform/errs"
)

// Find returns a client of the named context. With no name it takes the server that SHC_URL,
// SHC_TOKEN and SHC_DATA_DIR name, else the current context's, else this machine's.
func Find(name string) (*Client, error) {
	address, token := trimAddress(os.Getenv("SHC_URL")), strings.TrimSpace(os.Getenv("SHC_TOKEN"))
	if name == "" && (token != "" || os.Getenv("SHC_DATA_DIR") != "") {
		return find(address, token, dataDirs())
	}
	contexts, err := ReadContexts()
	if err != nil {
		return nil, err
	}
	// A token goes only to the server that it was kept for.
	if name == "" && (address == "" || address == contexts.Named[contexts.Current].URL) {
		name = contexts.Current
	}
	if name == "" {
		return find(address, "", dataDirs())
	}
	chosen, err := contexts.Get(name)
	return chosen.Client(), err
}

// Client calls the context's server.
func (c Context) Client() *Client { return &Client{URL: c.URL, Token: c.Token} }

// At returns a client with no token. An empty address is this machine's server.
func At(address string) (*Client, error) {
	for _, dir := range dataDirs() {
		address = cmp.Or(address, readLine(dir, URLFile))
	}
	address = cmp.Or(trimAddress(address), "http://"+DefaultAddress)
	return &Client{URL: address}, checkAddress("the server's address", address)
}

func trimAddress(address string) string { return strings.TrimRight(strings.TrimSpace(address), "/") }

func dataDirs() []string {
	if os.Getenv("SHC_DATA_DIR") != "" {
		return []string{DataDir()}
	}
	return slices.Compact([]string{DataDir(), systemDataDir})
}

func find(address, token string, dirs []string) (*Client, error) {
	if err := checkAddress("SHC_URL", address); err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		local := &Client{URL: readLine(dir, URLFile)}
		// The operator's token goes only to the server that wrote it, and never by way of a proxy.
		if local.URL == "" || address != "" && address != local.URL {
			continue
		}
		if local.Token = cmp.Or(token, readLine(dir, TokenFile)); local.Token != "" {
			local.Transport = &http.Transport{}
			return local, nil
		}
	}
	switch {
	case token != "":
		return &Client{URL: cmp.Or(address, "http://"+DefaultAddress), Token: token}, nil
	case address != "":
		return nil, errs.Unauthenticated.Newf("there is no token for %s", address).
			Hint("run `shc login`, or set SHC_TOKEN; %s is sent only to the server in the %s beside it", TokenFile, URLFile)
	}
	return nil, errs.Unavailable.Newf("found no server: cannot read %s and %s in %s", URLFile, TokenFile, strings.Join(dirs, " or ")).
		Hint("start one with `shc serve`; or run as its user, name its folder in SHC_DATA_DIR, run `shc login URL`, or set SHC_URL and SHC_TOKEN")
}

// checkAddress does not quote the address, which may hold a password.
func checkAddress(what, address string) error {
	parsed, err := url.Parse(address)
	if address == "" || err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") &&
		parsed.Host != "" && parsed.User == nil && !strings.ContainsAny(address, "?#") {
		return nil
	}
	return errs.BadRequest.Newf("%s is not a plain http:// or https:// address", what).Hint("write it like http://%s", DefaultAddress)
}

// readLine gives nothing for a file that is missing, or another user's.
func readLine(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}
