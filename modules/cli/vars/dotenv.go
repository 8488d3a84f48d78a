package vars

import (
	"regexp"
	"strings"
)

// readDotenv follows Compose's quoting, but expands nothing: Compose's own parser would eat the $ of a password.
func (f *file) readDotenv(text string) {
	var (
		start = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([\pL\pN_.-]+)[ \t]*=`)
		// A value is in single quotes, in double quotes or bare, and a comment may follow it.
		value   = regexp.MustCompile(`^(?:[ \t]*'([^']*)'|[ \t]*"((?:[^"\\]|\\(?s:.))*)"|(?:[ \t]*([^'"\s].*?))??)(?:[ \t]+#.*|[ \t]*)(?:\n|$)`)
		escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\$`, "$", `\\`, `\`)
	)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for line := 1; text != ""; {
		first, _, _ := strings.Cut(text, "\n")
		used := min(len(first)+1, len(text))
		if name := start.FindStringSubmatch(first); name != nil {
			found := value.FindStringSubmatch(text[len(name[0]):])
			if found == nil { // what follows may be the rest of this value
				f.fault(line, name[1], "has a quote that is not closed, or text after the closing one")
				return
			}
			f.set(line, name[1], found[1]+escapes.Replace(found[2])+found[3])
			used = len(name[0]) + len(found[0])
		} else if bare := strings.TrimSpace(first); bare != "" && bare[0] != '#' {
			f.fault(line, "", "is not NAME=VALUE; a YAML or JSON file's name must end in .yaml, .yml or .json")
		}
		line, text = line+strings.Count(text[:used], "\n"), text[used:]
	}
}
