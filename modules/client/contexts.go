package client

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
)

// Contexts are the logins that this user keeps. Their JSON is a stored format.
type Contexts struct {
	Current string             `json:"current"`
	Named   map[string]Context `json:"contexts"`
}

// Context is a server and a token for it.
type Context struct {
	URL   string `json:"url"`
	Token string `json:"token"`
	// Actor is who the token spoke for at the login.
	Actor string `json:"actor"`
}

func contextsPath() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "shc", "contexts.json"), nil
}

// ReadContexts gives none to a user who has never logged in, or has no home.
func ReadContexts() (*Contexts, error) {
	contexts := &Contexts{}
	path, _ := contextsPath()
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, contexts)
	}
	if contexts.Named == nil {
		contexts.Named = map[string]Context{}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) { // sudo -u may leave another's HOME
		return nil, errs.BadRequest.Newf("cannot read %s: %v", path, err).Hint("mend it, or delete it and log in again")
	}
	return contexts, nil
}

// Write stores the contexts, for this user's eyes alone.
func (c *Contexts) Write() error {
	path, err := contextsPath()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	text, _ := json.MarshalIndent(c, "", "  ") // plain data always encodes
	return disk.Replace(path, append(text, '\n'))
}

// Get returns the context of that name.
func (c *Contexts) Get(name string) (Context, error) {
	found, known := c.Named[name]
	if !known {
		return found, errs.NotFound.Newf("there is no context %.60q", name).Hint("list them with `shc context list`, or make one with `shc login`")
	}
	return found, nil
}
