package backup

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"shc/modules/app"
	"shc/modules/platform/crate"
	"shc/modules/platform/errs"
	"shc/modules/policy"
	"shc/modules/spec"
	"shc/modules/storage"
	"shc/modules/wire"
)

// format is raised by a change that an older shc would misread.
const format = 1

// The parts that are not a volume's or a dump's.
const (
	manifestPart = "backup.json"
	bundlePart   = "app.tar.gz"
	databasePart = "database.jsonl"
	secretsPart  = "secrets.json"
)

// Bounds on what is read into memory, and on what a row may be made to hold.
const (
	largestManifest = 16 << 20
	mostCopies      = 100
	mostShown       = 200
)

// manifest is an archive's first part, and says which follow. It has either Stack or Server. Its JSON is a stored format.
type manifest struct {
	Format      int              `json:"format"`
	MadeAt      time.Time        `json:"made_at"`
	Consistency string           `json:"consistency,omitempty"`
	LeftOut     []string         `json:"left_out,omitempty"`
	Stack       *app.Description `json:"stack,omitempty"`
	Volumes     []volume         `json:"volumes,omitempty"`
	Server      *installation    `json:"server,omitempty"`
}

// volume has two parts: the app's files that shc last wrote there, and then a tar of all that it holds.
type volume struct {
	Name string `json:"name"`
	// Copy counts the stack's nodes from 0, and Node is that one's name.
	Copy int    `json:"copy"`
	Node string `json:"node"`
}

const volumeParts = "volumes/"

func dumpPart(plug string) string { return "dumps/" + plug }
func writtenPart(at int) string   { return "written/" + strconv.Itoa(at) }
func volumePart(at int) string    { return volumeParts + strconv.Itoa(at) + ".tar" }

func (m manifest) dumps() (links []app.SavedLink) {
	return slices.DeleteFunc(slices.Clone(m.Stack.Links), func(link app.SavedLink) bool { return !link.Dumped })
}

// parts names those that follow the manifest, in order.
func (m manifest) parts() []string {
	if m.Server != nil {
		return []string{databasePart, secretsPart}
	}
	names := []string{bundlePart}
	for _, link := range m.dumps() {
		names = append(names, dumpPart(link.Plug))
	}
	for at := range m.Volumes {
		names = append(names, writtenPart(at), volumePart(at))
	}
	return names
}

func (m manifest) writeTo(w *crate.Writer) error {
	encoded, err := json.Marshal(m)
	if err != nil {
		return err
	} else if len(encoded) > largestManifest {
		return errs.TooLarge.Newf("the stack's vars and settings pass %d MiB, so no backup of it could be restored", largestManifest>>20)
	}
	return w.Bytes(manifestPart, encoded)
}

func readManifest(r *crate.Reader) (manifest, error) {
	encoded, err := r.Bytes(manifestPart, largestManifest)
	if err != nil {
		return manifest{}, err
	}
	return decodeManifest(encoded)
}

func decodeManifest(encoded []byte) (m manifest, err error) {
	if err = errors.ErrUnsupported; spec.Modest(encoded) {
		err = json.Unmarshal(encoded, &m)
	}
	if m.Format > format {
		return m, errs.InvalidBackup.Newf("the backup has format %d, and this shc knows only %d", m.Format, format).Hint("use a newer shc")
	} else if err != nil || !m.sound() {
		return m, errs.InvalidBackup.Newf("the archive's %s is not one that shc writes", manifestPart)
	}
	return m, nil
}

// sound checks what no admission will, since whoever has a key can write an archive.
func (m manifest) sound() bool {
	if m.Stack == nil || m.Server != nil {
		return m.Stack == nil && m.Server != nil
	}
	seen := map[volume]bool{}
	for _, v := range m.Volumes {
		v.Node = ""
		if seen[v] || v.Name == "" || len(v.Name) > 4096 || strings.ContainsRune(v.Name, 0) || !(spec.Volume{Name: v.Name}).Kept() || v.Copy < 0 || v.Copy >= m.Stack.Copies {
			return false
		}
		seen[v] = true
	}
	return spec.CheckName("stack", m.Stack.Stack) == nil && m.Stack.Copies <= mostCopies && len(m.Volumes) <= policy.MaxVolumes*m.Stack.Copies &&
		slices.Contains([]string{spec.ByHooks, spec.ByPause, spec.ByStop, spec.AtRest}, m.Consistency)
}

// skim reads the rest of an archive, which shows that it is whole, and has keep write each part somewhere.
func (m manifest) skim(r *crate.Reader, keep func(name string, write func(io.Writer) error) error) error {
	for _, name := range m.parts() {
		err := r.Part(name, func(content io.Reader) error {
			return keep(name, func(to io.Writer) error { return copyPart(to, name, content) })
		})
		if err != nil {
			return err
		}
	}
	return r.End()
}

func discard(_ string, write func(io.Writer) error) error { return write(io.Discard) }

// copyPart refuses a volume that would unpack past the limit on an archive's size.
func copyPart(to io.Writer, name string, content io.Reader) error {
	copied := bufio.NewWriter(to) // it remembers a failed write, which the check would pass over
	if strings.HasPrefix(name, volumeParts) {
		if fault := storage.Swelling(io.TeeReader(content, copied)); fault != "" {
			return errs.InvalidBackup.Newf("the archive's %s %s, so it is not one that shc writes", name, fault)
		}
	}
	_, err := io.Copy(copied, content)
	return cmp.Or(err, copied.Flush())
}

func (m manifest) stackName() string {
	if m.Server != nil {
		return wire.ServerBackup
	}
	return m.Stack.Stack
}

func (m manifest) summary() summary {
	if m.Server != nil {
		return summary{Contents: []string{"the database", "the secrets"}}
	}
	var contents []string
	for _, v := range m.Volumes {
		if contents = append(contents, "volume "+v.Name); m.Stack.Copies > 1 {
			contents[len(contents)-1] += " on " + v.Node
		}
	}
	for _, link := range m.dumps() {
		contents = append(contents, link.Plug+" in "+link.Provider)
	}
	return summary{
		Consistency: m.Consistency, App: clip(m.Stack.App), Version: clip(m.Stack.Version), Revision: m.Stack.Revision,
		Contents: clipAll(contents), LeftOut: clipAll(m.LeftOut), Grants: clipAll(m.Stack.Grants),
	}
}

func clip[T ~string](text T) T { return T(fmt.Sprintf("%.300s", text)) }

func clipAll[T ~string](texts []T) (clipped []T) {
	for _, text := range texts[:min(len(texts), mostShown)] {
		clipped = append(clipped, clip(text))
	}
	return clipped
}

// refusal gives a fault of an archive its code.
func refusal(err error) error {
	switch {
	case errors.Is(err, crate.ErrWrongKey):
		return errs.InvalidBackup.Newf("the backup cannot be opened: %v", err).Hint("give --key-file what `shc backup key` printed where the backup was made")
	case errors.Is(err, crate.ErrDamaged):
		return errs.InvalidBackup.Newf("the backup is of no use: %v", err).Hint("fetch the file again, or take another backup")
	case errors.Is(err, crate.ErrTooLarge):
		return errs.TooLarge.Newf("the backup holds more than may be imported").Hint("an operator can import it, or raise --upload-limit")
	}
	return err
}
