package chaos

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shc/modules/client"
	"shc/modules/spec"
)

func label(key string) string { return `{{.Label "` + key + `"}}` }

var ownerLabels = label(spec.LabelTenant) + "/" + label(spec.LabelStack)

// list runs one of the engine's list commands over what belongs to stacks, and returns a line for each.
func (r *rig) list(n node, command string, format ...string) []string {
	args := append(strings.Fields(command), "--filter", "label="+spec.LabelStack, "--format", strings.Join(format, " "))
	return strings.FieldsFunc(n.docker(r.t, args...), func(c rune) bool { return c == '\n' })
}

// checkReplicas requires of the engines just the containers of each stack's revision, all running. Swarm keeps its ended tasks for a while.
func (r *rig) checkReplicas() (err error) {
	var got, want []string
	format := []string{ownerLabels, label(spec.LabelRole), label(spec.LabelService), label(spec.LabelReplica), "r" + label(spec.LabelGeneration), "{{.State}}", label(spec.LabelHash)}
	for _, n := range r.nodes {
		for place, command := range map[string]string{n.name: "ps --all --filter is-task=false", "swarm": "ps --filter is-task=true"} {
			for _, container := range r.list(n, command, format...) {
				described, hash, _ := strings.CutLast(container, " ")
				got, err = append(got, line(place, described)), errors.Join(err, r.requireHash(strings.Fields(described), hash))
			}
		}
	}
	for _, s := range r.existing() {
		want = append(want, s.containers()...)
	}
	return cmp.Or(same("containers", got, want), err)
}

func (s *stack) containers() (lines []string) {
	places, role := s.nodes, spec.RoleService
	if s.runtime == "swarm" {
		places, role = []string{"swarm"}, spec.RoleTask
	}
	for _, service := range services {
		generation := "r" + strings.TrimPrefix(strconv.Itoa(s.generations[service]), "0")
		for _, place := range places {
			for _, replica := range spec.UpTo(s.live().replicasOf(service)) {
				lines = append(lines, line(place, s, role, service, replica, generation, "running"))
			}
		}
	}
	return lines
}

// requireHash holds a hash to one service with one mark: on every node, in every audit, and after a rollback.
func (r *rig) requireHash(container []string, hash string) error {
	at := slices.IndexFunc(r.existing(), func(s *stack) bool { return s.String() == container[0] })
	if at < 0 {
		return nil // it is reported as extra
	}
	s, service := r.existing()[at], container[2]
	if container[4] != "r"+strings.TrimPrefix(strconv.Itoa(s.generations[service]), "0") {
		return nil // likewise
	}
	shape := line(service, s.live().marks[service])
	for known, its := range s.hashes {
		if (known == shape) != (its == hash) {
			return fmt.Errorf("%s of %s has the hash %s, and %s had %s", shape, s, hash, known, its)
		}
	}
	s.hashes[shape] = hash
	return nil
}

// checkObjects compares the rest of what the nodes have with the rows that account for it.
func (r *rig) checkObjects() error {
	var volumes, networks, folders, wantFolders, replicas, files, abandoned []string
	manager := r.nodes["local"]
	known := r.list(manager, "service ls", "{{.ID}}")
	for _, n := range r.nodes {
		volumes = append(volumes, r.list(n, "volume ls", n.name, "{{.Name}}")...)
		networks = append(networks, r.list(n, "network ls --filter scope=local", n.name, "{{.Name}}")...)
		for _, task := range r.list(n, "ps --all --filter is-task=true", label("com.docker.swarm.service.id"), n.name, "{{.Names}}") {
			if !slices.ContainsFunc(known, func(id string) bool { return strings.HasPrefix(task, id) }) {
				abandoned = append(abandoned, task)
			}
		}
		found, _ := filepath.Glob(filepath.Join(n.dataDir, "stacks", "*", "*", "*"))
		for _, dir := range found {
			folders = append(folders, filepath.Base(filepath.Dir(filepath.Dir(dir)))+"/"+filepath.Base(dir))
		}
	}
	networks = append(networks, r.list(manager, "network ls --filter scope=swarm", manager.name, "{{.Name}}")...)
	for _, s := range r.existing() {
		if wantFolders = append(wantFolders, s.String()); s.runtime == "swarm" {
			replicas, files = append(replicas, slices.Repeat([]string{s.name + " 1/1"}, s.live().replicas+1)...), append(files, s.String())
		}
	}
	return errors.Join(
		same("volumes", volumes, r.rows("volumes", "node", "engine_name")),
		same("networks", networks, r.rows("subnets WHERE stack_id IS NOT NULL", "node", "network")),
		same("stacks with a folder", slices.Compact(slices.Sorted(slices.Values(folders))), wantFolders),
		same("Swarm's services", r.list(manager, "service ls", `{{index (split .Name "-") 0}}`, "{{.Replicas}}"), replicas),
		same("Swarm's secrets", r.list(manager, "secret ls", ownerLabels), files),
		same("Swarm's configs", r.list(manager, "config ls", ownerLabels), nil),
		same("containers of services that are gone", abandoned, nil),
		r.checkLeftovers())
}

func (r *rig) checkLeftovers() error {
	left, err := (&client.Client{URL: r.server.URL, Token: r.server.Token}).Leftovers(r.t.Context())
	if len(left) > 0 {
		return fmt.Errorf("the server cannot account for %v", left)
	}
	return err
}

func (r *rig) checkValues() (err error) {
	for _, s := range r.stacks {
		err = errors.Join(err, r.requireValues(r.t.Context(), s))
	}
	return err
}

// checkLedgers finds a hook or a job that has run with no deployment to ask for it.
func (r *rig) checkLedgers() error {
	var pages []string
	for _, s := range r.stacks {
		found, _ := filepath.Glob(filepath.Join(s.ledger, "*"))
		for _, page := range found {
			pages = append(pages, line(s, filepath.Base(page)))
		}
	}
	return same("signatures since the last deployment", pages, nil)
}
