// Package saving writes a file again as editors and systems save it.
package saving

import (
	"maps"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Text returns the file in each way that must not change what it means, by name.
func Text(clean string) map[string]string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf) // it can hold any text
	return map[string]string{
		"as it is":          clean,
		"CRLF":              crlf,
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"a byte order mark": "\ufeff" + clean,
		"by Notepad":        "\ufeff" + crlf,
		"by PowerShell":     utf16,
		"no last line feed": strings.TrimSuffix(clean, "\n"),
		"blank lines":       "\n" + clean + "\n\n",
	}
}

// YAML adds the ways that only YAML has.
func YAML(clean string) map[string]string {
	ways := map[string]string{"document markers": "---\n" + clean + "...\n", "a comment": "# A note: it's here.\n" + clean}
	maps.Copy(ways, Text(clean))
	return ways
}

// Unquoted are values that YAML would read as something other than their text.
func Unquoted() []string {
	return strings.Fields("1.10 010 08 0x10 0o17 1e3 1_000 +1 .5 .inf 22:22 2024-01-02 12345678901234567890123 yes No on OFF true false")
}
