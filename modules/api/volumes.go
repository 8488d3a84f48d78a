package api

import (
	"context"
	"net/http"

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

func (h *handlers) listVolumes(ctx context.Context, c caller, _ *InScope) (*reply[[]wire.Volume], error) {
	records, err := h.Data.List(ctx, c.Scope)
	if err != nil {
		return nil, err
	}
	volumes, err := h.Data.Volumes(ctx, c.Scope, "")
	if err != nil {
		return nil, err
	}
	links, err := h.Links.List(ctx, c.Scope, "")
	if err != nil {
		return nil, err
	}
	stacks, err := h.Stacks.List(ctx, c.Scope)
	byRecord, inUse := map[string][]storage.Volume{}, map[string]bool{}
	for _, volume := range volumes {
		if (spec.Volume{Name: volume.Name}).Kept() {
			byRecord[volume.DataID] = append(byRecord[volume.DataID], volume)
		}
	}
	for _, row := range stacks {
		inUse[row.DataID] = true
	}
	listed := []wire.Volume{}
	for _, record := range records {
		for _, link := range links {
			if link.Consumer == record.Name && !inUse[record.ID] {
				byRecord[record.ID] = append(byRecord[record.ID], storage.Volume{Name: "(" + link.Plug + " in " + link.Provider + ")", CreatedAt: record.CreatedAt})
			}
		}
		listed = append(listed, viewData(record, byRecord[record.ID], inUse[record.ID])...)
	}
	return answer(listed, err)
}

func viewData(record storage.Record, volumes []storage.Volume, inUse bool) []wire.Volume {
	status := "in use"
	if !inUse {
		status = "kept"
		if len(volumes) == 0 { // it would otherwise hold the name unseen
			volumes = []storage.Volume{{Name: storage.SecretsEntry, CreatedAt: record.CreatedAt}}
		}
	}
	return each(volumes, func(v storage.Volume) wire.Volume {
		return wire.Volume{Stack: record.Name, Name: v.Name, App: record.App, EngineName: v.EngineName, Node: v.Node, Provider: record.Provider, Status: status, CreatedAt: v.CreatedAt.UTC()}
	})
}
