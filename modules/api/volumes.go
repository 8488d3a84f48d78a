package api

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/storage"
	"shc/modules/wire"
)

type removeDataInput struct {
	Named
	Volume string `query:"volume" doc:"Only this volume. Without it, every volume and the secret vars."`

	emptyVolume bool
}

// Resolve notices ?volume= with nothing after it, which an unset shell variable gives.
func (in *removeDataInput) Resolve(ctx huma.Context) []error {
	url := ctx.URL()
	in.emptyVolume = in.Volume == "" && url.Query().Has("volume")
	return nil
}

func (h *handlers) routeVolumes() {
	scoped(h, operation(viewers, http.MethodGet, "/volumes", "list-volumes", "List volumes, those kept after an uninstall too"), h.listVolumes)
	scoped(h, operation(deployers, http.MethodDelete, "/volumes/{name}", "remove-volumes", "Delete the data kept under a stack's name"),
		func(ctx context.Context, c caller, in *removeDataInput) (*struct{}, error) {
			if in.emptyVolume {
				return nil, errs.BadRequest.Newf("the volume's name is empty").Hint("leave it out to delete every volume")
			}
			return nil, h.RemoveData(ctx, c.Caller, in.Name, in.Volume)
		})
}

type volumesInput struct {
	InScope
	wire.VolumeQuery
}

// listVolumes reads records until the page is full, since each gives any number of rows.
func (h *handlers) listVolumes(ctx context.Context, c caller, in *volumesInput) (*reply[[]wire.Volume], error) {
	const recordsAtOnce = 100
	links := sync.OnceValues(func() ([]wire.Integration, error) { return h.Links.List(ctx, c.Scope, in.Stack) })
	listed := []wire.Volume{}
	for after := ""; ; {
		records, err := h.Data.Holdings(ctx, c.Scope, in.Stack, after, recordsAtOnce)
		for _, record := range records {
			var kept []wire.Integration
			if !record.InUse {
				if kept, err = links(); err != nil {
					return nil, err
				}
			}
			listed, after = append(listed, viewData(record, kept)...), record.Name
		}
		if err != nil || len(records) < recordsAtOnce || in.Within(len(listed)) {
			return answer(in.Of(listed), err)
		}
	}
}

func viewData(record storage.Holding, links []wire.Integration) []wire.Volume {
	volumes := slices.DeleteFunc(record.Volumes, func(v storage.Volume) bool { return !(spec.Volume{Name: v.Name}).Kept() })
	for _, link := range links {
		if link.Consumer == record.Name {
			volumes = append(volumes, storage.Volume{Name: "(" + link.Plug + " in " + link.Provider + ")", CreatedAt: record.CreatedAt})
		}
	}
	status := "in use"
	if !record.InUse {
		status = "kept"
		if len(volumes) == 0 { // it would otherwise hold the name unseen
			volumes = []storage.Volume{{Name: storage.SecretsEntry, CreatedAt: record.CreatedAt}}
		}
	}
	return wire.Each(volumes, func(v storage.Volume) wire.Volume {
		return wire.Volume{Stack: record.Name, Name: v.Name, App: record.App, EngineName: v.EngineName, Node: v.Node, Provider: record.Provider, Status: status, CreatedAt: v.CreatedAt.UTC()}
	})
}
