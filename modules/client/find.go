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

// Find returns a client of the server that SHC_URL and SHC_TOKEN name, else of this machine's.
func Find() (*Client, error) {
	dirs := []string{DataDir()}
	if os.Getenv("SHC_DATA_DIR") == "" {
		dirs = slices.Compact(append(dirs, systemDataDir))
	}
	return find(strings.TrimRight(strings.TrimSpace(os.Getenv("SHC_URL")), "/"), strings.TrimSpace(os.Getenv("SHC_TOKEN")), dirs)
}

func find(address, token string, dirs []string) (*Client, error) {
	if err := checkAddress(address); err != nil {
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
			Hint("set SHC_TOKEN; %s is sent only to the server in the %s beside it", TokenFile, URLFile)
	}
	return nil, errs.Unavailable.Newf("found no server: cannot read %s and %s in %s", URLFile, TokenFile, strings.Join(dirs, " or ")).
		Hint("start one with `shc serve`; or run as its user, name its folder in SHC_DATA_DIR, or set SHC_URL and SHC_TOKEN")
}

// checkAddress does not quote the address, which may hold a password.
func checkAddress(address string) error {
	parsed, err := url.Parse(address)
	if address == "" || err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") &&
		parsed.Host != "" && parsed.User == nil && !strings.ContainsAny(address, "?#") {
		return nil
	}
	return errs.BadRequest.Newf("SHC_URL is not a plain http:// or https:// address").Hint("write it like http://%s", DefaultAddress)
}

// readLine gives nothing for a file that is missing, or another user's.
func readLine(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}
