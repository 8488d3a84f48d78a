package world

import (
	"crypto/ed25519"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi" //nolint:gosec // the flaw was in Go 1.6
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// GitUser and GitPassword open a Git over HTTPS.
const GitUser, GitPassword = "author", "a-token-of-the-author"

// Git is a bare repository, which git's own programs serve on loopback, and a clone to push from.
type Git struct {
	// URL needs the login, and the roots in the file CACert.
	URL, CACert string

	root, clone string
}

// NewGit makes an empty one, and serves it over HTTPS.
func NewGit(t T) *Git {
	t.Helper()
	g := &Git{root: Folder(t, "served", nil), clone: Folder(t, "clone", nil)}
	program, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{Path: program, Stderr: io.Discard, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + g.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + GitUser}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != GitUser || password != GitPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "who is it?", http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	pair := NewPair(t, time.Now().Add(time.Hour), "127.0.0.1")
	own, err := tls.X509KeyPair([]byte(pair.Certificate), []byte(pair.Key))
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{own}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	t.Cleanup(server.Close)
	g.URL = server.URL + "/apps.git"
	g.CACert, _ = pair.Files(t)
	g.Do(t, "init", "--bare", "--initial-branch=main", filepath.Join(g.root, "apps.git"))
	g.Do(t, "init", "--initial-branch=main")
	g.Do(t, "remote", "add", "origin", strings.Replace(g.URL, "//", "//"+GitUser+":"+GitPassword+"@", 1))
	return g
}

// Do runs git in the clone.
func (g *Git) Do(t T, args ...string) string {
	t.Helper()
	// Go's CGI takes no chunked body.
	cmd := exec.Command("git", append([]string{"-C", g.clone, "-c", "user.name=shc", "-c", "user.email=shc@example.com", "-c", "http.postBuffer=200000000"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_SSL_CAINFO=" + g.CACert}
	text, err := output(cmd)
	must(t, err)
	return text
}

// Push commits the files, pushes the branch with its tags, and returns the commit. A content that starts with "-> " is a link.
func (g *Git) Push(t T, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(g.clone, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	g.Do(t, "add", "--all")
	g.Do(t, "commit", "--allow-empty", "--message", "Change the apps")
	g.Do(t, "push", "--tags", "origin", "HEAD")
	return g.Do(t, "rev-parse", "HEAD")
}

// OnPush has the served repository run a script after each push, with git's lines of OLD NEW REF as its input.
func (g *Git) OnPush(t T, script string) {
	must(t, os.WriteFile(filepath.Join(g.root, "apps.git", "hooks", "post-receive"), []byte("#!/bin/sh\n"+script), 0o755))
}

// Delete takes the served repository away.
func (g *Git) Delete(t T) { must(t, os.RemoveAll(filepath.Join(g.root, "apps.git"))) }

// Daemon serves it with no login, and returns its git:// URL.
func (g *Git) Daemon(t T) string {
	t.Helper()
	port := fmt.Sprint(Port())
	program := filepath.Join(g.Do(t, "--exec-path"), "git-daemon") // git itself would leave it running
	Daemon(t, exec.Command(program, "--export-all", "--listen=127.0.0.1", "--port="+port, "--base-path="+g.root), "127.0.0.1:"+port)
	return "git://127.0.0.1:" + port + "/apps.git"
}

// SSHKey is a key pair: the file of its private half, and its public half as a line.
type SSHKey struct {
	File, Public string
	signer       ssh.Signer
}

// NewSSHKey makes one.
func NewSSHKey(t T) SSHKey {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(private, "")
	must(t, err)
	dir := Folder(t, "ssh", map[string]string{"key": string(pem.EncodeToMemory(block))})
	return SSHKey{filepath.Join(dir, "key"), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), signer}
}

// SSH serves it through git-shell to the holder of a key, and returns its URL. host gives the server's key for each connection.
func (g *Git) SSH(t T, holder SSHKey, host func() SSHKey) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
				if ssh.FingerprintSHA256(key) != ssh.FingerprintSHA256(holder.signer.PublicKey()) {
					return nil, os.ErrPermission
				}
				return &ssh.Permissions{}, nil
			}}
			config.AddHostKey(host().signer)
			go serveGitShell(conn, config)
		}
	}()
	return "ssh://git@" + listener.Addr().String() + g.root + "/apps.git"
}

func serveGitShell(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for asked := range channels {
		channel, requests, err := asked.Accept()
		var wanted struct{ Command string }
		if request := <-requests; err == nil && request != nil && ssh.Unmarshal(request.Payload, &wanted) == nil && request.Reply(true, nil) == nil {
			shell := exec.Command("git-shell", "-c", wanted.Command)
			shell.Stdout, shell.Stderr = channel, channel.Stderr()
			in, _ := shell.StdinPipe() // it has not started
			go func() { _, _ = io.Copy(in, channel); _ = in.Close() }()
			_ = shell.Run() // the client has seen what went wrong
			_ = channel.Close()
		}
	}
}
