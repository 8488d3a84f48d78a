package server

import (
	"maps"
	"testing"
)

func TestAnEnvFileIsReadAsSystemdReadsIt(t *testing.T) {
	const file = "#OFF=1\n;OFF=2\n  PLAIN = p$ss #word \r\nSINGLE='a \\ \"b\"\nOFF=3'\nDOUBLE=\"a \\\"b\\\" \\n\"\nLONG=a,\\\nb\\\\\nTWICE=1\nTWICE=2\nEMPTY=\nprose\n"
	want := map[string]string{"PLAIN": "p$ss #word", "SINGLE": "a \\ \"b\"\nOFF=3", "DOUBLE": `a "b" \n`, "LONG": `a,b\`, "TWICE": "2", "EMPTY": ""}
	if got := parseEnvFile(file); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
