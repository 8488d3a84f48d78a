package spec

import (
	"bytes"
	"encoding/json/jsontext"
)

// Far more than a bundle's list of files has.
const mostTokens = 1_000_000

// Modest reports whether the first JSON value in text is small enough to decode: each {} of a list becomes a whole struct.
func Modest(text []byte) bool {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text))
	for range mostTokens {
		if _, err := tokens.ReadToken(); err != nil || tokens.StackDepth() == 0 {
			return err == nil
		}
	}
	return false
}
