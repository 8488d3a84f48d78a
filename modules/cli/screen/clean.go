// Package screen writes text for people. All that passes through it is made safe for a terminal.
package screen

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Apps often colour their logs, which read better without the codes than with them spelt out.
var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// Unsafe reports whether a terminal might act on the character instead of showing it.
func Unsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Clean returns text as one line, with its control characters spelt out.
func Clean(text string) string { return clean(text, "") }

// CleanLines is Clean for text whose lines and tabs are to stay.
func CleanLines(text string) string { return clean(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

func clean(text, kept string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCodes().ReplaceAllString(text, "")
	}
	var cleaned strings.Builder
	for _, r := range text { // a stray byte comes as U+FFFD
		if Unsafe(r) && !strings.ContainsRune(kept, r) {
			cleaned.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			cleaned.WriteRune(r)
		}
	}
	return cleaned.String()
}
