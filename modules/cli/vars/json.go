package vars

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
)

// readJSON does not use the YAML parser, which refuses JSON's surrogate pairs.
func (f *file) readJSON(text []byte) {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if bad, found := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); found {
		at := max(0, bad.Offset-1)
		f.fault(lineAt(at), "", cmp.Or(slipInJSON(text[:at], text[at:]), bad.Error()))
		return
	}
	// The text is valid from here on, so reading it cannot fail.
	tokens := json.NewDecoder(bytes.NewReader(text))
	if opening, _ := tokens.Token(); opening != json.Delim('{') {
		f.fault(lineAt(tokens.InputOffset()), "", notMapping)
		return
	}
	for tokens.More() {
		key, _ := tokens.Token()
		name, _ := key.(string)
		line := lineAt(tokens.InputOffset())
		var raw json.RawMessage
		_ = tokens.Decode(&raw)
		value := string(raw)
		switch raw[0] {
		case '{', '[', 'n':
			f.fault(line, name, notScalar)
			continue
		case '"':
			_ = json.Unmarshal(raw, &value)
		}
		f.set(line, name, value)
	}
}

// slipInJSON names what JavaScript allows, and JSON does not.
func slipInJSON(before, rest []byte) string {
	switch {
	case bytes.HasPrefix(rest, []byte("//")) || bytes.HasPrefix(rest, []byte("/*")):
		return "has a comment, which JSON does not allow"
	case bytes.HasPrefix(rest, []byte("}")) && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		return "follows a comma after the last entry, which JSON does not allow"
	}
	return ""
}
