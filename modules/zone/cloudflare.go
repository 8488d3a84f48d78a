package zone

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/libdns/cloudflare"
	"github.com/libdns/libdns"
)

// cloudflareAPI deletes a record only with its very value, as the library asks for it by content.
type cloudflareAPI struct{ *cloudflare.Provider }

func newCloudflare(token string) cloudflareAPI {
	return cloudflareAPI{&cloudflare.Provider{APIToken: token, HTTPClient: &http.Client{Timeout: callTimeout}}}
}

func (c cloudflareAPI) Taken(ctx context.Context, zone string, hosts []string) (taken []string, _ error) {
	records, err := c.GetRecords(ctx, zone)
	for _, record := range records {
		r := record.RR()
		host := strings.ToLower(strings.TrimSuffix(libdns.AbsoluteName(r.Name, zone), "."))
		if slices.Contains([]string{"A", "AAAA", "CNAME"}, r.Type) && slices.Contains(hosts, host) {
			taken = append(taken, host)
		}
	}
	return taken, err
}
