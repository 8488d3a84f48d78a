package secret

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
)

// Table is where the embedded store keeps its documents, under a key that only the data directory has.
const Table = "secrets"

// Documents are a store's whole content, by NAMESPACE/NAME. Their JSON is a stored format.
type Documents map[string]map[string]string

// Gather adds the store's documents that are not there yet.
func (d Documents) Gather(ctx context.Context, store Store) error {
	paths, err := store.Paths(ctx)
	for _, whole := range paths {
		if _, have := d[whole]; have || err != nil {
			continue
		}
		if values, unread := store.Get(ctx, path.Dir(whole), path.Base(whole)); unread == nil {
			d[whole] = values
		} else if !errors.Is(unread, ErrAbsent) { // else it has just been deleted
			err = unread
		}
	}
	if _, have := d[path.Join(sealNamespace, sealName)]; err == nil && !have {
		return lostKey()
	}
	return err
}

// Scatter puts the documents in a store.
func (d Documents) Scatter(ctx context.Context, store Store) error {
	for whole, values := range d {
		if err := store.Put(ctx, path.Dir(whole), path.Base(whole), values); err != nil {
			return err
		}
	}
	return nil
}

// Paths lists every document.
func (e *Embedded) Paths(ctx context.Context) (paths []string, err error) {
	err = e.db.Read(ctx).Model(&row{}).Pluck("namespace || '/' || name", &paths).Error
	return paths, err
}

// Paths lists every document of this installation.
func (v *Vault) Paths(ctx context.Context) ([]string, error) { return v.pathsUnder(ctx, "") }

func (v *Vault) pathsUnder(ctx context.Context, folder string) (paths []string, _ error) {
	names, err := v.list(ctx, folder)
	for _, name := range names {
		found := []string{path.Join(folder, name)}
		if strings.HasSuffix(name, "/") && err == nil {
			found, err = v.pathsUnder(ctx, found[0])
		}
		paths = append(paths, found...)
	}
	return paths, err
}

// list returns what is directly in a folder. The name of another folder ends with a slash.
func (v *Vault) list(ctx context.Context, folder string) (names []string, _ error) {
	err := v.call(ctx, folder, func(key string) error {
		listed, err := v.client.Logical().ListWithContext(ctx, path.Join(v.mount, "metadata", key))
		if listed != nil {
			keys, _ := listed.Data["keys"].([]any)
			for _, name := range keys {
				names = append(names, fmt.Sprint(name))
			}
		}
		return err
	})
	return names, err
}
