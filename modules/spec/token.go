package spec

import (
	"crypto/rand"
	"regexp"
)

var tokenPattern = regexp.MustCompile(`shc_[A-Z2-7]{52}`)

// NewToken returns the text of a bearer token that nobody holds yet.
func NewToken() string { return "shc_" + rand.Text() + rand.Text() }

// IsToken reports whether NewToken could have made the text.
func IsToken(text string) bool { return text != "" && tokenPattern.FindString(text) == text }

// MaskTokens hides the tokens in a text, such as a path in which one was given for its id.
func MaskTokens(text string) string { return tokenPattern.ReplaceAllString(text, Masked) }
