package certificate

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"testing"
	"time"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func FuzzUploadedPair(f *testing.F) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{DNSNames: []string{"a.test"}, NotAfter: time.Now().AddDate(1, 0, 0)}
	leaf, unsigned := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, unwritten := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(unsigned, unwritten); err != nil {
		f.Fatal(err)
	}
	f.Add(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf})), "  "+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	f.Fuzz(func(t *testing.T, chain, key string) {
		read, err := readPair(wire.CertificateRequest{Certificate: chain, Key: key})
		if errs.Is(err, errs.InvalidCertificate) {
			return
		}
		if stored, unread := parsePair([]byte(read.pem)); err != nil || unread != nil || !stored.Leaf.Equal(read.Leaf) {
			t.Fatalf("the pair (%v) does not open again: %v", err, unread)
		}
	})
}
