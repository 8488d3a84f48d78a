package manifest

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"time"
	"uuid"

	"shc/modules/platform/input"
	"shc/modules/spec"
)

const (
	lowerCase    = "abcdefghijklmnopqrstuvwxyz"
	digits       = "0123456789"
	alphanumeric = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits
	// None of these needs quoting in a shell, a URL or YAML.
	plainSymbols = "-._+"
)

// generator says how a secret var is made.
type generator struct {
	kind   string
	length int
	// key and claims are a token's, and may hold vars.
	key, claims *input.Node
}

func (v *variable) generatorField(r *reader) field {
	g := &generator{kind: "alnum", length: 32}
	length := func(least int) field {
		return parsed(r, &g.length, fmt.Sprintf("a length from %d to 4096", least), func(text string) (int, bool) {
			length, err := strconv.Atoi(text)
			return length, err == nil && length >= least && length <= 4096
		})
	}
	long := r.object(fields{
		"kind": r.oneOf(&g.kind, "alnum", "lower", "letters", "symbols", "hex", "base64", "uuid", "jwt"), "length": length(1),
		"key":    r.node(&g.key).about("What signs a jwt, such as ${jwt_secret}."),
		"claims": r.node(&g.claims).about("A jwt's, as the text of a JSON object. It may hold vars."),
	})
	return field{schema: either(scalar, long.schema), read: func(n *input.Node) {
		if v.generator = g; n.Kind != input.Map {
			length(8).read(n)
		} else if long.read(n); g.kind != "jwt" && cmp.Or(g.key, g.claims) != nil {
			r.fault(n, "key and claims go with kind: jwt")
		}
	}}
}

// earlier returns the secret that was kept under v's name, else under that of a var which now passes v on.
func (m *merging) earlier(v *variable) (value string) {
	for _, name := range append([]string{v.name}, m.passing["${"+v.name+"}"]...) {
		value = cmp.Or(value, m.in.Generated[name], m.in.Kept[name])
	}
	return value
}

func (m *merging) generate(v *variable) string {
	if m.in.Given != nil { // an upgrade, where a renamed secret no longer opens what the old one did
		m.notes = append(m.notes, spec.Note{Field: "vars." + v.name, Message: "is new, and is generated; if it stands for an earlier secret, set it to that"})
	}
	switch g := v.generator; g.kind {
	case "lower":
		return drawn(lowerCase+digits, g.length)
	case "letters":
		return drawn(lowerCase, g.length)
	case "symbols":
		return drawn(alphanumeric, g.length/2) + drawn(plainSymbols, 1) + drawn(alphanumeric, (g.length-1)/2)
	case "hex":
		return drawn(digits+"abcdef", g.length)
	case "base64":
		random := make([]byte, g.length)
		rand.Read(random)
		return base64.StdEncoding.EncodeToString(random)
	case "uuid":
		return uuid.NewV4().String()
	case "jwt":
		return m.token(v)
	}
	return drawn(alphanumeric, v.generator.length)
}

func drawn(alphabet string, length int) string {
	text, size := make([]byte, length), big.NewInt(int64(len(alphabet)))
	for i := range text {
		at, _ := rand.Int(rand.Reader, size) // the system's source never fails
		text[i] = alphabet[at.Int64()]
	}
	return string(text)
}

// token is made once and never renewed, so it lasts a century unless its claims say otherwise.
func (m *merging) token(v *variable) string {
	key, _ := m.fill(v, v.generator.key)
	written, _ := m.fill(v, v.generator.claims)
	if v.generator.key != nil && key == "" {
		m.fault(v.generator.key, "is empty, so anyone could sign such a token")
	}
	claims, now := map[string]json.RawMessage{}, time.Now()
	claims["jti"] = fmt.Appendf(nil, "%q", uuid.NewV4().String())
	claims["iat"], claims["exp"] = fmt.Append(nil, now.Unix()), fmt.Append(nil, now.AddDate(100, 0, 0).Unix())
	if err := json.Unmarshal([]byte(cmp.Or(written, "{}")), &claims); err != nil || claims == nil {
		m.fault(v.generator.claims, "must be the text of a JSON object")
	}
	payload, _ := json.Marshal(claims) // each part has been checked
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(payload)
	signature := hmac.New(sha256.New, []byte(cmp.Or(key, rand.Text())))
	signature.Write([]byte(signed))
	return signed + "." + encode(signature.Sum(nil))
}
