package console

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"shc/modules/bundle"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/wire"
)

const composeFile, envFile = "compose.yaml", ".env"

func cataloguePage(v *visit) (*page, error) {
	apps, err := v.api.FindApps(v.ctx, wire.AppQuery{Page: v.wanted(), Search: v.Value("search"), Latest: true})
	return &page{template: "catalogue", Title: "Catalogue", Data: listOf(v, apps)}, err
}

type installView struct {
	App    wire.App
	Form   form
	Quotas []quotaView
}

func appPage(v *visit) (*page, error) {
	app, err := v.api.App(v.ctx, v.r.PathValue("app"), v.Value("repo"), v.Value("version"))
	if err != nil {
		return nil, err
	}
	plugs, err := v.plugFields(app.Plugs, nil)
	name, options := nameField(app.Name), v.installOptions(app.Grants)
	if parent, _, isVApp := strings.Cut(app.Name, "/"); isVApp {
		name.Label, name.Value, name.Help, options = "Stack to extend", parent, "One that runs "+parent+".", group{}
	}
	usual, further := varFields(app.Vars, varField)
	version := field{Name: "version", Kind: "hidden", Value: app.Version} // the repo may be synced before the plan is confirmed
	shown := installView{App: app, Form: v.fill(group{Fields: []field{name, version}}, group{Title: "Connections", Fields: plugs}, usual, further, options)}
	if err == nil {
		shown.Quotas, err = v.bindingQuotas(nil)
	}
	return &page{template: "install", Title: "Install " + app.Name, Data: shown}, err
}

func nameField(name string) field {
	return field{
		Name: "name", Label: "Stack name", Value: name, Required: true, Help: "Lower-case letters, digits and dashes.",
		codes: []errs.Code{errs.InvalidName, errs.StackExists, errs.DataKept},
	}
}

func (v *visit) installOptions(grants []string) group {
	options := group{Title: "Hosts, ports and placement", Folded: true, Open: len(grants) > 0 && v.operates(), Fields: slices.Concat(routeFields(), []field{
		{Name: "runtime", Label: "Runtime", Kind: "select", Options: []option{{"", "Compose"}, {"swarm", "Swarm"}}},
		{Name: "disk", Label: "Disk", Placeholder: "5GiB", Help: "How much of the disk quota its data is charged at least."},
	})}
	options.Fields = append(options.Fields, v.grantFields(grants)...)
	return options
}

func routeFields() []field {
	return []field{
		{
			Name: "hosts", Label: "Host names", Placeholder: "shop.example.com", Help: "Each is NAME or NAME=SERVICE:PORT, with spaces between.",
			codes: []errs.Code{errs.InvalidRoute, errs.HostTaken},
		},
		{Name: "ports", Label: "Public ports", Placeholder: "2222/tcp=ssh:22", Help: "Each is N/tcp or N/tcp=SERVICE:PORT.", codes: []errs.Code{errs.PortTaken}},
	}
}

// operates reports whether the visitor may give grants.
func (v *visit) operates() bool { return v.May("allow") }

func (v *visit) grantFields(needed []string) []field {
	if !v.operates() {
		return nil
	}
	help := "Each lets the stack reach the host, and many amount to root there."
	if len(needed) > 0 {
		help += " It needs: " + strings.Join(needed, " ")
	}
	return []field{{Name: "allow", Label: "Grants", Help: help}}
}

// varFields sets apart the vars that a person seldom gives.
func varFields(vars []wire.AppVar, fieldOf func(wire.AppVar) field) (usual, further group) {
	usual, further = group{Title: "Settings"}, group{Title: "Generated, connected and shared settings", Folded: true}
	for _, declared := range vars {
		if declared.Generated || declared.Plug != "" {
			further.Fields = append(further.Fields, fieldOf(declared))
		} else {
			usual.Fields = append(usual.Fields, fieldOf(declared))
		}
	}
	if len(vars) > 0 {
		further.Fields = append(further.Fields, sharedField())
	}
	return usual, further
}

func sharedField() field {
	return field{Name: "secrets", Label: "Settings from shared secrets", Placeholder: "smtp_password=smtp", Help: "Each is VAR=SECRET, with spaces between."}
}

// varField leaves a default to the server, which may work it out from other vars.
func varField(declared wire.AppVar) field {
	f := field{Name: "vars." + declared.Name, Label: declared.Name, Help: declared.Description, Placeholder: declared.Default, Required: declared.Required}
	switch {
	case declared.Generated:
		f.Placeholder, f.Required = "Generated", false
	case declared.Plug != "":
		f.Placeholder, f.Required = "From the connection "+declared.Plug, false
	case declared.Default != "":
		f.Required = false
	}
	choices := declared.Values
	if declared.Type == "bool" {
		choices = []string{"true", "false"}
	}
	if declared.Secret {
		f.Kind = "password"
	} else if len(choices) > 0 {
		f.Kind, f.Options = "select", optionsOf(append([]string{""}, choices...)...)
		if declared.Default != "" {
			f.Options[0].Label = "Default (" + declared.Default + ")"
		}
	}
	return f
}

// plugFields offer the stacks that have a fitting socket. connected has each plug's present choice.
func (v *visit) plugFields(plugs []wire.Plug, connected map[string]string) (fields []field, _ error) {
	const most = 200
	for _, plug := range plugs {
		providers, err := v.api.FindStacks(v.ctx, wire.StackQuery{Socket: plug.Interface, Limit: most})
		if err != nil {
			return nil, err
		}
		f := field{Name: "plugs." + plug.Name, Label: plug.Name, Kind: "select", Value: connected[plug.Name], Options: []option{{"", "Not connected"}}}
		offered := socketsOf(providers, plug.Interface)
		if f.Value != "" && !slices.Contains(offered, f.Value) {
			offered = append(offered, f.Value)
		}
		f.Options, f.Help = append(f.Options, optionsOf(offered...)...), fmt.Sprintf("A stack that offers %s.", plug.Interface)
		if len(offered) == 0 {
			f.Help = fmt.Sprintf("No stack here offers %s yet. Install one first, or give the settings that it would supply.", plug.Interface)
		} else if len(offered) == 1 && plug.Required && connected == nil {
			f.Value = offered[0]
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func socketsOf(stacks []wire.Stack, offering string) (names []string) {
	for _, stack := range stacks {
		for _, socket := range stack.Sockets {
			if socket.Interface == offering {
				names = append(names, path.Join(stack.Name, socket.Name))
			}
		}
	}
	return names
}

// stackRequest reads the fields that installs and upgrades share. An empty field asks for nothing.
func (v *visit) stackRequest() (wire.StackRequest, error) {
	req := wire.StackRequest{
		Name: v.Value("name"), Version: v.Value("version"), Hosts: v.words("hosts"), Ports: v.words("ports"), Allow: v.words("allow"),
		Runtime: v.Value("runtime"), Disk: v.Value("disk"), Vars: v.under("vars."), Secrets: map[string]string{},
	}
	maps.DeleteFunc(req.Vars, func(_, value string) bool { return value == "" })
	for _, plug := range slices.Sorted(maps.Keys(v.under("plugs."))) {
		if provider := v.Value("plugs." + plug); provider != "" {
			req.Integrate = append(req.Integrate, provider+":"+plug)
		}
	}
	written, faults := input.Env(envFile, []byte(v.text(envFile)), nil)
	maps.Copy(req.Vars, written)
	for _, pair := range v.words("secrets") {
		name, secret, paired := strings.Cut(pair, "=")
		if req.Secrets[name] = secret; !paired {
			faults = append(faults, errs.Finding{Field: "secrets", Message: fmt.Sprintf("%.60q is not VAR=SECRET", pair)})
		}
	}
	if err := faulty(faults); err != nil || v.Value(composeFile) == "" {
		return req, err
	}
	var err error
	req.Bundle, err = v.api.UploadFiles(v.ctx, bundle.File{Path: composeFile, Content: []byte(v.text(composeFile))})
	return req, err
}

func appOrder(v *visit) (order, error) {
	req, err := v.stackRequest()
	req.App, req.Repo = v.r.PathValue("app"), v.Value("repo")
	return order{client.Install(req), "Install"}, err
}

func composeField() field {
	return field{
		Name: composeFile, Label: "Compose file", Kind: "textarea", Required: true,
		Placeholder: "services:\n  web:\n    image: nginx:alpine\n    ports: [\"80\"]", codes: []errs.Code{errs.InvalidCompose},
	}
}

func envField() field {
	return field{Name: envFile, Label: "Variables", Kind: "textarea", Placeholder: "NAME=value", Help: "One a line, as in a .env file. All are kept secret."}
}

func composePage(v *visit) (*page, error) {
	quotas, err := v.bindingQuotas(nil)
	shown := installView{Quotas: quotas, Form: v.fill(group{Fields: []field{nameField(""), composeField(), envField(), sharedField()}}, v.installOptions(nil))}
	return &page{template: "install", Title: "Install a compose file", Data: shown}, err
}

func composeOrder(v *visit) (order, error) {
	if v.Value(composeFile) == "" {
		return order{}, faulty([]errs.Finding{{Field: composeFile, Message: "paste a compose file here"}})
	}
	req, err := v.stackRequest()
	req.Folder = req.Name
	return order{client.Install(req), "Install"}, err
}
