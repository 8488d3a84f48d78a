package wire

import "time"

// ZoneRequest gives shc a DNS zone to write records in.
type ZoneRequest struct {
	ZoneSettings
	Secret string `json:"secret" minLength:"1" maxLength:"4096" doc:"The TSIG key in base64, or Cloudflare's API token."`
}

// ZoneSettings say where a zone's records are written, and what they point at. Their JSON is a stored format.
type ZoneSettings struct {
	Provider  string   `json:"provider" enum:"rfc2136,cloudflare"`
	Targets   []string `json:"targets" minItems:"1" maxItems:"16" doc:"The addresses at which visitors reach the gateway, or one name."`
	Server    string   `json:"server,omitempty" doc:"For rfc2136: the primary, as HOST or HOST:PORT."`
	KeyName   string   `json:"key_name,omitempty" doc:"For rfc2136: the TSIG key's name."`
	Algorithm string   `json:"algorithm,omitempty" enum:"hmac-sha1,hmac-sha224,hmac-sha256,hmac-sha384,hmac-sha512" doc:"For rfc2136; defaults to hmac-sha256."`
}

// Zone is a DNS zone that shc writes records in.
type Zone struct {
	Name string `json:"name"`
	ZoneSettings
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// CertificateRequest uploads a certificate.
type CertificateRequest struct {
	Certificate string `json:"certificate" maxLength:"131072" doc:"The chain as PEM. It may hold the key too."`
	Key         string `json:"key,omitempty" maxLength:"32768" doc:"The private key as PEM, not encrypted."`
}

// Certificate is one that was uploaded.
type Certificate struct {
	Name      string    `json:"name"`
	Hosts     []string  `json:"hosts" doc:"The names that it is valid for."`
	ExpiresAt time.Time `json:"expires_at"`
	SetBy     string    `json:"set_by"`
	SetAt     time.Time `json:"set_at"`
}

// HostTLS says what a host has for HTTPS.
type HostTLS struct {
	Host      string     `json:"host"`
	Status    string     `json:"status" enum:"none,pending,issued,uploaded,expired,failed"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	Error     string     `json:"error,omitempty" doc:"Why the last order or renewal failed."`
	RetryAt   *time.Time `json:"retry_at,omitempty"`
}
