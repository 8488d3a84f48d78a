package templates

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

// matches takes a pattern for the whole value of each key.
func matches(t *testing.T, env, patterns map[string]string) {
	t.Helper()
	for key, pattern := range patterns {
		if value, set := env[key]; !set || !regexp.MustCompile("^(?:"+pattern+")$").MatchString(value) {
			t.Errorf("%s is %q (set: %t), and should match %s", key, value, set, pattern)
		}
	}
}

type claims struct {
	Iss, Role string
	Iat, Exp  int64
}

func claimsOf(t *testing.T, token, key string) (found claims) {
	t.Helper()
	parts := strings.Split(token, ".")
	signature := hmac.New(sha256.New, []byte(key))
	signature.Write([]byte(parts[0] + "." + parts[1]))
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	if err := json.Unmarshal(payload, &found); err != nil || parts[2] != base64.RawURLEncoding.EncodeToString(signature.Sum(nil)) {
		t.Fatalf("%s is not a token that %s signed: %v", token, key, err)
	}
	return found
}
