package crate

import (
	"errors"
	"strings"

	"filippo.io/age"
)

// Key locks and opens crates.
type Key struct{ identity *age.HybridIdentity }

// NewKey draws one.
func NewKey() (Key, error) {
	identity, err := age.GenerateHybridIdentity()
	return Key{identity}, err
}

// ParseKey reads what String wrote. Its error does not quote the text.
func ParseKey(text string) (Key, error) {
	identity, err := age.ParseHybridIdentity(strings.ToUpper(strings.TrimSpace(text)))
	if err != nil {
		return Key{}, errors.New("it is not one line that starts with AGE-SECRET-KEY-PQ-1, or a character of it is wrong")
	}
	return Key{identity}, nil
}

// String is the key itself, as the age program takes it.
func (k Key) String() string { return k.identity.String() }
