package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"shc/modules/wire"
)

// checkRoutes compares each gateway's stored table with the database, and that with the stacks.
func (r *rig) checkRoutes() (err error) {
	var stored, served, shapes, wantShapes, places []string
	for _, n := range r.nodes {
		var table wire.RouteTable
		if text, absent := os.ReadFile(filepath.Join(n.dataDir, "gateway", "routes.json")); absent == nil {
			err = errors.Join(err, json.Unmarshal(text, &table))
		}
		for _, route := range table.Routes {
			served = append(served, line(n.name, route))
		}
		for _, row := range r.rows("hosts WHERE node = '"+n.name+"'", "routes") {
			var routes []wire.Route
			err = errors.Join(err, json.Unmarshal([]byte(row), &routes))
			for _, route := range routes {
				stored, shapes = append(stored, line(n.name, route)), append(shapes, line(n.name, route.Host, len(route.Endpoints), route.Hold))
			}
		}
	}
	for _, s := range r.existing() {
		for _, gateway := range s.gateways() {
			wantShapes = append(wantShapes, line(gateway, s.name+".production."+s.tenant+".localhost", s.live().replicas, false))
		}
		for _, service := range services {
			for _, gateway := range s.gateways() {
				wantShapes = append(wantShapes, line(gateway, s.host(service), s.live().replicasOf(service), false))
			}
			for _, node := range s.nodes {
				for replica := range s.live().replicasOf(service) {
					places = append(places, line(node, s, service, replica+1, s.generations[service]))
				}
			}
		}
	}
	return errors.Join(err, same("the gateways' tables", served, stored), same("hosts, with their endpoints and whether they hold", shapes, wantShapes),
		same("addresses", r.rows("places p JOIN stacks s ON s.id = stack_id", "p.node", "s.tenant || '/' || s.name", "service", "replica", "generation"), places))
}

// checkPages asks often enough to meet each replica.
func (r *rig) checkPages() (err error) {
	for _, s := range r.stacks {
		for _, gateway := range s.gateways() {
			for _, service := range services {
				for range maxReplicas {
					status, page := r.visit(r.t.Context(), gateway, http.MethodGet, s.host(service), "/env/WHO", "")
					// A node has no gateway before its first stack.
					if s.exists() && page != s.who(s.live(), service) || !s.exists() && status != http.StatusNotFound && status != 0 {
						err = errors.Join(err, fmt.Errorf("%s at %s answers %d %.80q", s.host(service), gateway, status, page))
						break
					}
				}
			}
		}
	}
	return err
}
