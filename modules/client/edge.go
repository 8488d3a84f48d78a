package client

import (
	"context"
	"net/http"

	"shc/modules/wire"
)

func (c *Client) Certificates(ctx context.Context) ([]wire.Certificate, error) {
	return get[[]wire.Certificate](ctx, c, "/certificates", nil)
}

func (c *Client) UploadCertificate(ctx context.Context, name string, req wire.CertificateRequest) (wire.Certificate, error) {
	return decode[wire.Certificate](c.sendScoped(ctx, call{method: http.MethodPut, path: path("certificates", name), value: req}))
}

func (c *Client) RemoveCertificate(ctx context.Context, name string) error {
	return c.remove(ctx, path("certificates", name), nil)
}

// RetryCertificate returns before the order has been made.
func (c *Client) RetryCertificate(ctx context.Context, host string) error {
	return done(c.sendScoped(ctx, call{method: http.MethodPost, path: path("hosts", host, "certificate")}))
}

func (c *Client) Zones(ctx context.Context) ([]wire.Zone, error) {
	return decode[[]wire.Zone](c.send(ctx, call{method: http.MethodGet, path: "/zones"}))
}

func (c *Client) SetZone(ctx context.Context, name string, req wire.ZoneRequest) error {
	return done(c.send(ctx, call{method: http.MethodPut, path: path("zones", name), value: req}))
}

func (c *Client) RemoveZone(ctx context.Context, name string) error {
	return done(c.send(ctx, call{method: http.MethodDelete, path: path("zones", name)}))
}
