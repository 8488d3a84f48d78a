package tenant

import (
	"testing"

	"shc/modules/platform/errs"
)

// FuzzAllowance checks that what is stored can be named again, and so be taken back.
func FuzzAllowance(f *testing.F) {
	for _, seed := range []string{"*.Example.com.", "30000-30099", "[2001:db8::1]:22", "device:/dev//fuse", "index.docker.io"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []string{grant, domain, ports, registry, repoHost} {
			stored, err := spell(kind, text)
			if errs.Is(err, errs.BadRequest) {
				continue
			}
			if again, unnamed := spell(kind, stored); err != nil || unnamed != nil || again != stored {
				t.Fatalf("the %s %q is stored as %q (%v), and that as %q (%v)", kind, text, stored, err, again, unnamed)
			}
		}
	})
}
