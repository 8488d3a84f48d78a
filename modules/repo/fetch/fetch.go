// Package fetch gets the files of a git repository or an archive, within limits, and writes nothing to disk.
package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"shc/modules/bundle"
	"shc/modules/platform/dial"
	"shc/modules/platform/errs"
	"shc/modules/wire"
)

// The limits of a repo. MaxBytes holds for what is transferred, and again for what that unpacks to.
const (
	MaxBytes = 256 << 20
	maxFiles = 100_000
)

func limits() bundle.Limits {
	return bundle.Limits{Bytes: MaxBytes, Files: maxFiles, What: "the repo", Hint: "keep the apps in a repo of their own"}
}

// Source is where files come from. Its JSON is a stored format.
type Source struct {
	URL string `json:"url"`
	wire.RepoLogin
}

// Request asks for a source's files.
type Request struct {
	Source
	Guard dial.Guard
	// Ref and Subfolder are for git, and Checksum for an archive.
	Ref, Subfolder, Checksum string
	// Known is a revision whose files are not wanted again.
	Known string
}

// Result has no Files if the revision is the known one.
type Result struct {
	Files    *bundle.Bundle
	Revision string
	// HostKey is the one that an SSH server showed, and DefaultBranch the one that a git server named.
	HostKey, DefaultBranch string
}

var errTooLarge = errs.TooLarge.Newf("the repo passes %d MiB", MaxBytes>>20)

// ReadAll reads a download or an upload.
func ReadAll(from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, MaxBytes+1))
	if len(content) > MaxBytes {
		return nil, errTooLarge
	}
	return content, err
}

// metered bounds what libraries read without any bound of their own.
type metered struct {
	net.Conn
	read int64
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	if m.read += int64(n); m.read > MaxBytes+MaxBytes/8 { // with room for framing
		return 0, errTooLarge
	}
	return n, err
}

// dial makes a connection that ends with ctx.
func (req Request) dial(ctx context.Context, server string) (net.Conn, error) {
	conn, err := req.Guard.Dial(ctx, "tcp", server)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return &metered{Conn: conn}, nil
}

func (req Request) httpClient(ctx context.Context) (*http.Client, error) {
	transport, err := req.Guard.Transport(req.CACert)
	if err != nil {
		return nil, err
	}
	transport.DialContext = func(_ context.Context, _, server string) (net.Conn, error) { return req.dial(ctx, server) }
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) >= 10 || earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
			return errors.New("it redirects too often, or away from HTTPS")
		}
		return nil
	}}, nil
}

// Archive downloads a tar.gz or a zip. The caller ends ctx, which closes the connections.
func Archive(ctx context.Context, req Request) (Result, error) {
	client, err := req.httpClient(ctx)
	if err != nil {
		return Result{}, err
	}
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, req.URL, nil)
	if err != nil {
		return Result{}, err
	}
	if req.User != "" {
		get.SetBasicAuth(req.User, req.Password)
	} else if req.Password != "" {
		get.Header.Set("Authorization", "Bearer "+req.Password)
	}
	reply, err := client.Do(get)
	if err != nil {
		return Result{}, errors.Unwrap(err) // it would quote the URL's query
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return Result{}, fmt.Errorf("the server answers %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	} else if reply.ContentLength > MaxBytes {
		return Result{}, errTooLarge
	}
	archive, err := ReadAll(reply.Body)
	if err != nil {
		return Result{}, err
	}
	return Unpack(archive, req)
}

// Unpack checks an archive against the request's Checksum, and opens it.
func Unpack(archive []byte, req Request) (result Result, err error) {
	result.Revision = fmt.Sprintf("%x", sha256.Sum256(archive))
	if req.Checksum != "" && req.Checksum != result.Revision {
		return Result{}, errs.InvalidRepo.Newf("the archive's SHA-256 is %s, and not %s", result.Revision, req.Checksum).Hint("check that it is the archive that you mean")
	} else if result.Revision == req.Known {
		return result, nil
	}
	if result.Files, err = bundle.UnpackArchive(archive, limits()); err != nil {
		return Result{}, err
	}
	// macOS packs each file's attributes as a file beside it.
	result.Files = result.Files.Keeping(func(name string) bool {
		return !strings.Contains("/"+name, "/._") && !strings.HasPrefix(name+"/", "__MACOSX/")
	})
	return result, nil
}
