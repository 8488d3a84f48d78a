package storage

import (
	"testing"

	"shc/modules/platform/errs"
)

func TestWhichProviderAStackGets(t *testing.T) {
	const export, mount = "nas:/export", "/mnt/cluster"
	both, kept := Providers{NFS: export, Shared: mount}, &Record{Provider: SharedProvider, Location: "/mnt/earlier"}
	for _, c := range []struct {
		name               string
		configured         Providers
		choice             Choice
		provider, location string
		refusal            errs.Code
	}{
		{"compose", both, Choice{}, LocalProvider, "", ""},
		{"Swarm", both, Choice{Swarm: true}, SharedProvider, mount, ""},
		{"Swarm with NFS alone", Providers{NFS: export}, Choice{Swarm: true}, NFSProvider, export, ""},
		{"Swarm with neither", Providers{}, Choice{Swarm: true}, LocalProvider, "", ""},
		{"a pin beats the runtime", both, Choice{Swarm: true, Pinned: true}, LocalProvider, "", ""},
		{"a hint beats a pin", both, Choice{Pinned: true, Hinted: NFSProvider}, NFSProvider, export, ""},
		{"the flag beats a hint", both, Choice{Asked: SharedProvider, Hinted: NFSProvider}, SharedProvider, mount, ""},
		{"kept data beats a hint and the server's flags", both, Choice{Kept: kept, Hinted: NFSProvider}, SharedProvider, "/mnt/earlier", ""},
		{"kept data and another flag", both, Choice{Kept: kept, Asked: LocalProvider}, "", "", errs.DataKept},
		{"a hint that is not configured", Providers{}, Choice{Hinted: SharedProvider}, "", "", errs.Unsupported},
	} {
		provider, location, err := c.configured.Choose(c.choice)
		if provider != c.provider || location != c.location || c.refusal == "" && err != nil || c.refusal != "" && !errs.Is(err, c.refusal) {
			t.Errorf("%s: got %q at %q and %v, want %q at %q and %q", c.name, provider, location, err, c.provider, c.location, c.refusal)
		}
	}
}
