package console

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

func upgradePage(v *visit) (*page, error) {
	return stackTab(v, "upgrade", func(stack *wire.Stack) (form, error) {
		app, err := v.appOf(*stack)
		if err != nil {
			return form{}, err
		}
		plugs, err := v.plugFields(app.Plugs, providersOf(*stack))
		usual, further := presentVars(*stack, app.Vars)
		routes := routeFields()
		for i := range routes {
			routes[i].Help += " They replace the present ones; leave it empty to keep those."
		}
		return v.fill(
			v.sourceFields(*stack), group{Title: "Connections", Fields: plugs}, usual, further,
			group{Title: "Images and replicas", Folded: stack.Listed, Fields: serviceFields(*stack)},
			group{Title: "Hosts and ports", Folded: true, Fields: append(routes, v.grantFields(nil)...)},
		), err
	})
}

// appOf returns the newest version of the stack's app, whose vars an upgrade may need. A stack outlives its repo.
func (v *visit) appOf(stack wire.Stack) (wire.App, error) {
	if !stack.Listed {
		return wire.App{}, nil
	}
	app, err := v.api.App(v.ctx, stack.App, stack.Repo, cmp.Or(stack.Upgrade, stack.Version))
	if refusal := errs.From(err, errs.Internal); err != nil && refusal.Code.Status() >= 429 {
		return app, err
	}
	return app, nil
}

// The revision that the form showed, so that it cannot undo a change that was made since.
func revisionField(stack wire.Stack) field {
	return field{Name: "revision", Kind: "hidden", Value: strconv.Itoa(stack.Revision)}
}

func (v *visit) sourceFields(stack wire.Stack) group {
	fields := []field{revisionField(stack)}
	if stack.Upgrade != "" {
		fields = append(fields, field{
			Name: "version", Label: "Version", Kind: "select", Value: v.Value("version"),
			Options: []option{{"", "Stay on " + stack.Version}, {stack.Upgrade, "Upgrade to " + stack.Upgrade}},
		})
	} else if !stack.Listed {
		compose := composeField()
		compose.Required, compose.Label, compose.Help = false, "New compose file", "It replaces all of the stack's files. Leave it empty to keep them."
		fields = append(fields, compose, envField())
	}
	return group{Fields: append(fields, field{Name: "pull", Label: "Pull the newest image of each tag", Kind: "checkbox"})}
}

// presentVars has a field for each var that the app declares, and for each other that the stack has.
func presentVars(stack wire.Stack, declared []wire.AppVar) (usual, further group) {
	for _, name := range slices.Sorted(maps.Keys(stack.Vars)) {
		if !strings.HasPrefix(name, "shc_") && !slices.ContainsFunc(declared, func(d wire.AppVar) bool { return d.Name == name }) {
			declared = append(declared, wire.AppVar{Name: name})
		}
	}
	return varFields(declared, func(d wire.AppVar) field {
		f := varField(d)
		value, has := stack.Vars[d.Name]
		if f.Required = f.Required && !has; value == spec.Masked {
			f.Kind, f.Placeholder = "password", "Unchanged"
		} else if f.Value = value; f.Kind == "select" && value != "" && !slices.Contains(f.Options, option{value, value}) {
			f.Options = append(f.Options, option{value, value})
		}
		return f
	})
}

func copyReplicas(stack wire.Stack, service wire.Service) string {
	return strconv.Itoa(service.Replicas / max(1, len(stack.Nodes)))
}

func serviceFields(stack wire.Stack) (fields []field) {
	for _, service := range stack.Services {
		fields = append(fields,
			field{Name: "images." + service.Name, Label: "Image of " + service.Name, Value: service.Image},
			field{Name: "scale." + service.Name, Label: "Replicas of " + service.Name, Kind: "number", Value: copyReplicas(stack, service)})
	}
	return fields
}

func providersOf(stack wire.Stack) map[string]string {
	providers := map[string]string{}
	for _, link := range stack.Integrations {
		if link.Consumer == stack.Name && link.Status == "connected" {
			providers[link.Plug] = path.Join(link.Provider, link.Socket)
		}
	}
	return providers
}

// upgradeOrder asks only for what the form changes, so that the rest goes on following the app's defaults.
func upgradeOrder(v *visit) (order, error) {
	stack, err := v.api.Stack(v.ctx, v.name())
	if err != nil {
		return order{}, err
	}
	app, err := v.appOf(stack)
	if err != nil {
		return order{}, err
	}
	asked, err := v.stackRequest()
	req := wire.UpgradeRequest{StackRequest: asked, Pull: v.Value("pull") != "", ExpectedRevision: v.revision()}
	if req.Bundle != "" {
		req.Folder = stack.App
	}
	v.changeConnections(stack, &req)
	v.changeVars(stack, app.Vars, &req)
	err = cmp.Or(err, v.changeServices(stack, &req))
	return order{client.Upgrade(stack.Name, req), "Upgrade"}, err
}

func (v *visit) changeVars(stack wire.Stack, declared []wire.AppVar, req *wire.UpgradeRequest) {
	chosen, providers, plugOf := v.under("plugs."), providersOf(stack), map[string]string{}
	for _, d := range declared {
		plugOf[d.Name] = d.Plug
	}
	for _, name := range slices.Sorted(maps.Keys(v.under("vars."))) {
		value, given := req.Vars[name]
		present, plug := stack.Vars[name], plugOf[name]
		same := given && value == strings.ReplaceAll(present, "\r\n", "\n")
		switch {
		case providers[plug] != "" && chosen[plug] == "": // what the plug supplied is now the person's to give
		case providers[plug] == "" && chosen[plug] != "" && present != "" && (same || !given): // and here the plug's
			delete(req.Vars, name)
			req.Unset = append(req.Unset, name)
		case same:
			delete(req.Vars, name)
		case !given && req.Secrets[name] == "" && present != "" && present != spec.Masked:
			req.Unset = append(req.Unset, name)
		}
	}
}

func (v *visit) revision() int {
	revision, _ := strconv.Atoi(v.Value("revision")) // without one, any will do
	return revision
}

func (v *visit) changeConnections(stack wire.Stack, req *wire.UpgradeRequest) {
	chosen, providers := v.under("plugs."), providersOf(stack)
	for _, plug := range slices.Sorted(maps.Keys(providers)) {
		if choice, offered := chosen[plug]; choice == providers[plug] {
			req.Integrate = slices.DeleteFunc(req.Integrate, func(link string) bool { return link == choice+":"+plug })
		} else if offered {
			req.Disconnect = append(req.Disconnect, plug)
		}
	}
}

func (v *visit) changeServices(stack wire.Stack, req *wire.UpgradeRequest) error {
	req.Images, req.Scale = map[string]string{}, map[string]int{}
	var faults []errs.Finding
	for _, service := range stack.Services {
		if image := v.Value("images." + service.Name); image != "" && image != service.Image {
			req.Images[service.Name] = image
		}
		if text := v.Value("scale." + service.Name); text != "" && text != copyReplicas(stack, service) {
			replicas, err := strconv.Atoi(text)
			if req.Scale[service.Name] = replicas; err != nil || replicas < 1 { // a stack lists no service that has none, so this form could not bring it back
				faults = append(faults, errs.Finding{Field: "scale." + service.Name, Message: "must be a whole number, 1 or more"})
			}
		}
	}
	return faulty(faults)
}

func rollbackPage(v *visit) (*page, error) {
	return stackTab(v, "rollback", func(stack *wire.Stack) (form, error) {
		history, err := v.api.FindDeployments(v.ctx, wire.DeploymentQuery{Stack: stack.Name, Limit: 200})
		to := field{Name: "to", Label: "Return to", Kind: "select", Value: v.Value("to"), Options: []option{{"", "The last good revision"}}}
		for _, d := range history {
			if earlierRevision(d, *stack) {
				to.Options = append(to.Options, option{strconv.Itoa(d.Revision), fmt.Sprintf("Revision %d: %s by %s, %s", d.Revision, d.Kind, d.Actor, since(d.CreatedAt))})
			}
		}
		return v.fill(group{Fields: []field{
			revisionField(*stack), to,
			{Name: "force", Label: "Go back even if the app says that its old code cannot read newer data", Kind: "checkbox"},
		}}), err
	})
}

// earlierRevision passes over the deployments of a stack that had the name before.
func earlierRevision(d wire.Deployment, stack wire.Stack) bool {
	return d.Status == "succeeded" && d.Revision < stack.Revision && d.FinishedAt != nil && d.FinishedAt.After(stack.CreatedAt) &&
		slices.Contains([]string{"install", "upgrade", "rollback"}, d.Kind)
}

func rollbackOrder(v *visit) (order, error) {
	to, err := strconv.Atoi(cmp.Or(v.Value("to"), "0"))
	if err != nil {
		return order{}, faulty([]errs.Finding{{Field: "to", Message: "is not a revision"}})
	}
	return order{client.Rollback(v.name(), wire.RollbackRequest{To: to, Force: v.Value("force") != "", ExpectedRevision: v.revision()}), "Roll back"}, nil
}
