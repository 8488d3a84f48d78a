package agent

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"shc/modules/node"
	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
)

const identityFile = "identity.json"

// identity is the node's key, and the server that it is for. Its JSON is a stored format.
type identity struct {
	Seed   []byte            `json:"seed"`
	URL    string            `json:"url"`
	Server ed25519.PublicKey `json:"server"`
}

// loadIdentity has the key on disk before the server hears of it, so that a crash never wastes the token.
func (a *agent) loadIdentity() error {
	path := filepath.Join(a.dataDir, identityFile)
	switch stored, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist) && a.join == "":
		return errs.BadRequest.Newf("this machine has joined no server").Hint("add --join with what `shc node token` prints")
	case errors.Is(err, fs.ErrNotExist):
		a.identity.Seed = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(a.identity.Seed) // it never fails
	case err != nil:
		return err
	case json.Unmarshal(stored, &a.identity) != nil || len(a.identity.Seed) != ed25519.SeedSize:
		return errs.BadRequest.Newf("%s is damaged", path).Hint("restore it; or delete it, and join under another --name")
	}
	if a.join == "" {
		return nil
	}
	invitation, err := node.ReadInvitation(a.join)
	if err != nil {
		return err
	}
	a.identity.URL, a.identity.Server, a.secret = invitation.URL, invitation.Server, invitation.Secret
	encoded, _ := json.Marshal(a.identity) // plain data always encodes
	return disk.Replace(path, encoded)
}
