package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/crypto/ssh"
)

// ParseHostKey reads a public key, or a line of known_hosts.
func ParseHostKey(text string) (ssh.PublicKey, error) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text)) // it takes a host's name for the key's options
	if err != nil {
		return nil, errors.New("the host key is not a line such as ssh-keyscan prints")
	}
	return key, nil
}

// Fingerprint names a host key as ssh does. It is empty for none.
func Fingerprint(hostKey string) string {
	if key, err := ParseHostKey(hostKey); err == nil {
		return ssh.FingerprintSHA256(key)
	}
	return ""
}

func (req Request) signer() (ssh.Signer, error) {
	key := []byte(strings.TrimSpace(req.SSHKey) + "\n")
	signer, err := ssh.ParsePrivateKey(key)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if signer, err = ssh.ParsePrivateKeyWithPassphrase(key, []byte(req.Password)); err != nil {
			return nil, errors.New("the SSH key needs its passphrase, given with --password-file")
		}
	} else if req.SSHKey == "" {
		return nil, errors.New("SSH needs a private key, given with --ssh-key; the server never uses its own")
	} else if err != nil {
		return nil, errors.New("the SSH key is not a private key as ssh-keygen writes it; a .pub file is the other half")
	}
	return signer, nil
}

func (req Request) sshConfig(endpoint *transport.Endpoint, result *Result) (*ssh.ClientConfig, error) {
	signer, err := req.signer()
	if err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{User: cmp.Or(endpoint.User, req.User, "git"), Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}}
	var known ssh.PublicKey
	if req.HostKey != "" {
		if known, err = ParseHostKey(req.HostKey); err != nil {
			return nil, err
		}
		if config.HostKeyAlgorithms = []string{known.Type()}; known.Type() == ssh.KeyAlgoRSA {
			config.HostKeyAlgorithms = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
		}
	}
	config.HostKeyCallback = func(_ string, _ net.Addr, shown ssh.PublicKey) error {
		if known != nil && !bytes.Equal(known.Marshal(), shown.Marshal()) {
			return fmt.Errorf("the server's key is %s, and should be %s", ssh.FingerprintSHA256(shown), ssh.FingerprintSHA256(known))
		} else if known == nil { // it is asked again at each new exchange of keys
			known, result.HostKey = shown, string(ssh.MarshalAuthorizedKey(shown))
		}
		return nil
	}
	return config, nil
}

// overSSH reads nothing of the server's own: no agent, no key and no ssh_config.
func (req Request) overSSH(ctx context.Context, endpoint *transport.Endpoint, result *Result) (session, error) {
	config, err := req.sshConfig(endpoint, result)
	if err != nil {
		return nil, err
	}
	server := serverOf(endpoint, 22)
	conn, err := req.dial(ctx, server)
	if err != nil {
		return nil, err
	}
	secured, channels, requests, err := ssh.NewClientConn(conn, server, config)
	if err != nil {
		return nil, err
	}
	program, err := ssh.NewClient(secured, channels, requests).NewSession()
	if err != nil {
		return nil, err
	}
	in, noIn := program.StdinPipe()
	out, noOut := program.StdoutPipe()
	complaints, noComplaints := program.StderrPipe()
	complaint := func() string {
		text, _ := io.ReadAll(io.LimitReader(complaints, 200)) // it only adds to an error
		return strings.ToValidUTF8(strings.Join(strings.Fields(string(text)), " "), "")
	}
	path := endpoint.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	quoted := "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	return stream{out, in, complaint}, cmp.Or(noIn, noOut, noComplaints, program.Start(transport.UploadPackServiceName+" "+quoted))
}
