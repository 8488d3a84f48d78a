package gitpush

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"shc/modules/platform/errs"
)

// FuzzDelivery sends each body as it is and as a form, with its signature and without.
func FuzzDelivery(f *testing.F) {
	f.Add(`{"ref":"refs/heads/main","after":"1f","commits":[{"message":"100%"}]}`, uint8(2))
	f.Add(`{"events":[{"action":"push","target":{"tag":"1"}}]}`, uint8(0))
	f.Add(`payload=%7B%22type%22:%22PUSH_ARTIFACT%22,%22occur_at%22:1%`, uint8(9))
	f.Fuzz(func(t *testing.T, text string, piece uint8) {
		signer := hmac.New(sha256.New, []byte("secret"))
		signer.Write([]byte(text))
		signed, form := http.Header{"X-Gitea-Signature": {hex.EncodeToString(signer.Sum(nil))}}, formStart+url.QueryEscape(text)
		for _, sent := range []string{text, form} {
			if _, err := (Delivery{Body: strings.NewReader(sent)}).read("secret"); !errs.Is(err, errs.Unauthenticated) {
				t.Fatalf("with no secret, %q gave %v", sent, err)
			}
			read, err := Delivery{Header: signed, Body: strings.NewReader(sent)}.read("secret")
			if err != nil || !read.signed {
				t.Fatalf("with its signature, %q gave %v", sent, err)
			}
			if why := parse(read.start).whyIgnored(Follow{Source: "a", Branch: "main"}, ""); len(why) > 2500 {
				t.Fatalf("the answer has %d bytes", len(why))
			}
		}
		var held bytes.Buffer
		field := newPayload(&held)
		for part := range slices.Chunk([]byte(form), int(piece)+1) {
			_, _ = field.Write(part)
		}
		if held.String() != text {
			t.Fatalf("in pieces of %d, %q gave %q", int(piece)+1, form, held.String())
		}
	})
}
