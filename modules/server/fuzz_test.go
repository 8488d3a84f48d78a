package server

import (
	"strings"
	"testing"
)

// FuzzSettings takes the text for the server's file of variables, for a value in it, and for its flags.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{"# a\nA='b'\n B = \"c\\\"\\\n\"\nC=d\\ e\r\n", "localhost:80", "[::1]:7420", "65535d", "90m"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parseEnvFile(text)
		if got := parseEnvFile(`A="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`); len(got) != 1 || got["A"] != text {
			t.Fatalf("%q came as %q", text, got)
		}
		if address, err := parseAddress(text); err == nil && address.Port() == 0 {
			t.Fatalf("%q has no port", text)
		}
		if age, err := parseAge(text); err == nil && age <= 0 && text != "forever" {
			t.Fatalf("%q keeps nothing", text)
		}
	})
}
