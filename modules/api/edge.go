package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"gorm.io/gorm"

	"shc/modules/platform/db"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/tenant"
	"shc/modules/wire"
	"shc/modules/zone"
)

type certificateInput struct {
	Named
	Body wire.CertificateRequest
}

func (h *handlers) routeCertificates() {
	scoped(h, operation(viewers, http.MethodGet, "/certificates", "list-certificates", "List the uploaded certificates"),
		func(_ context.Context, c caller, _ *InScope) (*reply[[]wire.Certificate], error) {
			return answer(h.Certificates.List(c.Scope), nil)
		})
	scoped(h, operation(deployers, http.MethodPut, "/certificates/{name}", "upload-certificate", "Upload a certificate for the environment's hosts"),
		func(ctx context.Context, c caller, in *certificateInput) (*reply[wire.Certificate], error) {
			return answer(h.Certificates.Upload(ctx, c.Scope, in.Name, c.Actor, in.Body, func(tx *gorm.DB) error {
				return cmp.Or(tenant.Lock(tx, c.Scope), c.Record(tx, errs.CertificateSet, in.Name))
			}))
		})
	scoped(h, operation(deployers, http.MethodDelete, "/certificates/{name}", "remove-certificate", "Remove an uploaded certificate"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			return nil, h.Certificates.Remove(ctx, c.Scope, in.Name, c.recording(errs.CertificateRemoved, in.Name))
		})
	scoped(h, operation(deployers, http.MethodPost, "/hosts/{name}/certificate", "retry-certificate", "Order a host's certificate again, after a failure"),
		func(ctx context.Context, c caller, in *Named) (*struct{}, error) {
			if err := h.Certificates.Retry(ctx, c.Scope, strings.ToLower(in.Name)); err != nil {
				return nil, err
			}
			return nil, h.DB.Write(ctx, c.recording(errs.CertificateRetried, in.Name))
		})
}

// ZoneName names a DNS zone.
type ZoneName struct {
	Name string `path:"name"`
}

type zoneInput struct {
	ZoneName
	Body wire.ZoneRequest
}

// Zones are the operator's alone, since the server dials whatever address one names.
func (h *handlers) routeZones() {
	recording := func(c caller, event errs.Code, name string) func(*gorm.DB) error {
		c.Scope = spec.SystemScope().Whole()
		return c.recording(event, name)
	}
	route(h, operation(operators, http.MethodGet, root+"/zones", "list-zones", "List the DNS zones that shc writes records in"),
		func(ctx context.Context, _ caller, _ *struct{}) (*reply[[]wire.Zone], error) {
			zones, err := h.Zones.List(ctx)
			return answer(wire.Each(zones, func(z zone.Zone) wire.Zone {
				return wire.Zone{Name: z.Name, ZoneSettings: z.Settings, CreatedBy: z.CreatedBy, CreatedAt: z.CreatedAt.UTC()}
			}), err)
		})
	route(h, operation(operators, http.MethodPut, root+"/zones/{name}", "set-zone", "Give shc a DNS zone, once its provider accepts the key"),
		func(ctx context.Context, c caller, in *zoneInput) (*struct{}, error) {
			given := zone.Zone{Name: zone.Name(in.Name), Settings: in.Body.ZoneSettings, CreatedBy: c.Actor, CreatedAt: db.Now()}
			return nil, h.Zones.Set(ctx, given, in.Body.Secret, recording(c, errs.ZoneSet, given.Name))
		})
	route(h, operation(operators, http.MethodDelete, root+"/zones/{name}", "remove-zone", "Forget a DNS zone, and leave its records"),
		func(ctx context.Context, c caller, in *ZoneName) (*struct{}, error) {
			return nil, h.Zones.Remove(ctx, zone.Name(in.Name), recording(c, errs.ZoneRemoved, zone.Name(in.Name)))
		})
}
