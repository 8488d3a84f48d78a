package ingress

import (
	"context"

	"gorm.io/gorm"

	"shc/modules/node"
	"shc/modules/spec"
	"shc/modules/stack"
	"shc/modules/wire"
)

func (s *Service) publishRoutes(ctx context.Context, installed *stack.Installed) error {
	return s.setRoutes(ctx, installed, s.endpoints)
}

func (s *Service) withdrawRoutes(ctx context.Context, installed *stack.Installed) error {
	return s.setRoutes(ctx, installed, func(context.Context, *stack.Installed, spec.Route) ([]string, error) { return nil, nil })
}

func (s *Service) setRoutes(ctx context.Context, installed *stack.Installed, endpointsOf Endpoints) error {
	byHost := map[string][]wire.Route{}
	for _, route := range installed.Spec().Routes {
		endpoints, err := endpointsOf(ctx, installed, route)
		if err != nil {
			return err
		}
		byHost[route.Host] = append(byHost[route.Host], wire.Route{Host: route.Host, Path: route.Path, Endpoints: endpoints})
	}
	err := s.db.Write(ctx, func(tx *gorm.DB) error {
		for host, routes := range byHost {
			if err := ofStack(tx, installed.Stack).Select("routes").Updates(&hostRow{Name: host, Routes: routes}).Error; err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.Sync(ctx, installed.Node)
}

// Sync sends a node's gateway its whole route table, starting the gateway again if it does not answer.
func (s *Service) Sync(ctx context.Context, nodeName string) error {
	s.gateway.Lock()
	defer s.gateway.Unlock()
	host := s.nodes.Host(nodeName)
	if err := s.send(ctx, host); err == nil || ctx.Err() != nil {
		return err
	}
	return s.runGateway(ctx, host)
}

func (s *Service) send(ctx context.Context, host node.Host) error {
	var rows []hostRow
	if err := s.db.Read(ctx).Where("node = ?", host.Describe().Name).Order("name").Find(&rows).Error; err != nil {
		return err
	}
	var table wire.RouteTable
	for _, row := range rows {
		table.Routes = append(table.Routes, row.Routes...)
	}
	return host.SendRoutes(ctx, table)
}
