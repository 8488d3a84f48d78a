package console

import (
	"strconv"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

func reposPage(v *visit) (*page, error) {
	repos, err := v.api.Repos(v.ctx)
	return &page{template: "repos", Title: "Repos", Data: repos}, err
}

func addRepo(v *visit) (*page, error) {
	req := wire.RepoRequest{
		Name: v.Value("name"), Source: v.Value("source"), Ref: v.Value("ref"), Subfolder: v.Value("subfolder"),
		User: v.Value("user"), Password: v.text("password"), SSHKey: v.text("ssh_key"),
	}
	if text := v.Value("priority"); text != "" {
		priority, err := strconv.Atoi(text)
		if req.Priority = &priority; err != nil {
			return nil, faulty([]errs.Finding{{Field: "priority", Message: "is not a whole number"}})
		}
	}
	_, err := v.api.AddRepo(v.ctx, req)
	return nil, err
}

func syncRepo(v *visit) (*page, error) {
	_, err := v.api.SyncRepo(v.ctx, v.Value("name"))
	return nil, err
}

func removeRepo(v *visit) (*page, error) { return nil, v.api.RemoveRepo(v.ctx, v.Value("name")) }

type secretsView struct {
	list[wire.Secret]
	Registries []wire.Secret
}

func secretsPage(v *visit) (*page, error) {
	secrets, err := v.api.Secrets(v.ctx)
	shown := secretsView{list: partOf(v, secrets)}
	if err == nil && v.May("list-registries") {
		shown.Registries, err = v.api.Registries(v.ctx)
	}
	return &page{template: "secrets", Title: "Secrets", Data: shown}, err
}

func setSecret(v *visit) (*page, error) {
	return nil, v.api.SetSecret(v.ctx, v.Value("name"), v.text("value"))
}

func removeSecret(v *visit) (*page, error) { return nil, v.api.RemoveSecret(v.ctx, v.Value("name")) }

func setRegistry(v *visit) (*page, error) {
	return nil, v.api.SetRegistry(v.ctx, v.Value("name"), wire.RegistryRequest{User: v.Value("user"), Password: v.text("password")})
}

func removeRegistry(v *visit) (*page, error) {
	return nil, v.api.RemoveRegistry(v.ctx, v.Value("name"))
}
