package wire

import (
	"net/http"
	"strings"
)

// BearerToken returns the one that a request has, or "".
func BearerToken(header http.Header) string {
	if scheme, token, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}
