package world

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	vault "github.com/hashicorp/vault/api"
)

// vaultVar names the program, where it is not on the path.
const vaultVar = "SHC_TEST_VAULT"

// Vault is a Vault server with its storage on disk, and a KV version 2 engine at secret/.
type Vault struct {
	URL string
	// Root has the root token.
	Root *vault.Client

	config, unsealKey string
	process           *exec.Cmd
}

// StartVault starts and unseals a new one, which ends with the test.
func StartVault(t T) *Vault {
	t.Helper()
	address, dir := fmt.Sprint("127.0.0.1:", Port()), Folder(t, "vault", nil)
	Port() // Vault takes the next one for its cluster
	v := &Vault{URL: "http://" + address, config: filepath.Join(dir, "vault.hcl")}
	must(t, os.WriteFile(v.config, fmt.Appendf(nil, "disable_mlock = true\nstorage \"file\" { path = %q }\nlistener \"tcp\" {\n address = %q\n tls_disable = true\n}\n",
		filepath.Join(dir, "data"), address), 0o600))
	var err error
	v.Root, err = vault.NewClient(&vault.Config{Address: v.URL})
	must(t, err)
	v.launch(t)
	t.Cleanup(v.Stop)
	keys, err := v.Root.Sys().Init(&vault.InitRequest{SecretShares: 1, SecretThreshold: 1})
	must(t, err)
	v.unsealKey = keys.Keys[0]
	v.Root.SetToken(keys.RootToken)
	v.Unseal(t)
	must(t, v.Root.Sys().Mount("secret", &vault.MountInput{Type: "kv-v2"}))
	v.awaitEngine(t)
	return v
}

func (v *Vault) launch(t T) {
	t.Helper()
	v.process = exec.Command(cmp.Or(os.Getenv(vaultVar), "vault"), "server", "-config", v.config)
	v.process.Env = append(os.Environ(), "DBUS_SESSION_BUS_ADDRESS=/dev/null") // or it may start a bus
	must(t, startDaemon(v.process, func() bool { _, err := v.Root.Sys().SealStatus(); return err == nil }))
}

// A new engine refuses calls while it sets up its storage.
func (v *Vault) awaitEngine(t T) {
	t.Helper()
	Await(t, "Vault's engine", func() bool { _, err := v.Root.Logical().Read("secret/config"); return err == nil })
}

// Stop kills the server.
func (v *Vault) Stop() {
	_ = v.process.Process.Kill() // it may have been stopped already
	Holds(func() bool { return !Accepts(strings.TrimPrefix(v.URL, "http://")) })
}

// Restart starts a stopped server, and unseals it.
func (v *Vault) Restart(t T) {
	t.Helper()
	v.launch(t)
	v.Unseal(t)
}

// Seal seals it.
func (v *Vault) Seal(t T) {
	t.Helper()
	must(t, v.Root.Sys().Seal())
}

// Unseal unseals it.
func (v *Vault) Unseal(t T) {
	t.Helper()
	_, err := v.Root.Sys().Unseal(v.unsealKey)
	must(t, err)
	v.awaitEngine(t)
}

// Write calls Vault as root, and returns its answer.
func (v *Vault) Write(t T, path string, data map[string]any) *vault.Secret {
	t.Helper()
	answer, err := v.Root.Logical().Write(path, data)
	must(t, err)
	return answer
}

// Contents lists every key under a folder of the engine, with its version and values.
func (v *Vault) Contents(t T, folder string) (entries []string) {
	t.Helper()
	listed, err := v.Root.Logical().List("secret/metadata/" + folder)
	if must(t, err); listed == nil {
		return nil
	}
	names, _ := listed.Data["keys"].([]any)
	for _, name := range names {
		if key := fmt.Sprint(folder, name); strings.HasSuffix(key, "/") {
			entries = append(entries, v.Contents(t, key)...)
		} else {
			found, err := v.Root.KVv2("secret").Get(context.Background(), key)
			must(t, err)
			entries = append(entries, fmt.Sprint(key, " v", found.VersionMetadata.Version, " ", found.Data))
		}
	}
	slices.Sort(entries)
	return entries
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
