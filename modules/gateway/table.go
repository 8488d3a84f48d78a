package gateway

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"shc/modules/wire"
)

type route struct {
	wire.Route
	backends []*backend
	turn     atomic.Uint32
}

// table is a wire.RouteTable, ready for use. It never changes.
type table struct {
	// byHost has each host's routes, the longest path first.
	byHost   map[string][]*route
	trusted  []netip.Prefix
	loopback netip.Addr
	// replaced is closed once there is a newer one.
	replaced chan struct{}
}

func hostOf(r *http.Request) string {
	host := r.Host
	if strings.Contains(host, ":") {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

func (t *table) find(host, asked string) (*route, error) {
	switch found := t.match(host, path.Clean(asked)); {
	case strings.Contains(asked, "/..") && t.match(host, asked) != found: // the app gets the path as it came, and may read it either way
		return nil, errLeavesPrefix
	case found == nil:
		return nil, errNoApp
	default:
		return found, nil
	}
}

func (t *table) match(host, asked string) *route {
	for _, candidate := range t.byHost[host] {
		if rest, under := strings.CutPrefix(asked, candidate.Path); candidate.Path == "" || under && (rest == "" || rest[0] == '/') {
			return candidate
		}
	}
	return nil
}

// router has the present table, and the backends of earlier ones for as long as they have requests.
type router struct {
	table atomic.Pointer[table]

	mu       sync.Mutex
	backends map[string]*backend
	retired  []*backend
}

func (rt *router) replace(next wire.RouteTable) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	t := &table{byHost: map[string][]*route{}, trusted: next.Trusted, loopback: next.Loopback, replaced: make(chan struct{})}
	backends := map[string]*backend{}
	for _, r := range next.Routes {
		indexed := &route{Route: r}
		for _, endpoint := range r.Endpoints {
			if backends[endpoint] = cmp.Or(backends[endpoint], rt.backends[endpoint]); backends[endpoint] == nil {
				backends[endpoint] = newBackend(endpoint)
			}
			backends[endpoint].unhealthy.Store(slices.Contains(next.Unhealthy, backends[endpoint].address))
			indexed.backends = append(indexed.backends, backends[endpoint])
		}
		t.byHost[r.Host] = append(t.byHost[r.Host], indexed)
	}
	for _, routes := range t.byHost {
		slices.SortStableFunc(routes, func(a, b *route) int { return len(b.Path) - len(a.Path) })
	}
	if old := rt.table.Swap(t); old != nil {
		close(old.replaced)
	}
	for endpoint, b := range rt.backends {
		if backends[endpoint] == nil {
			b.retired.Store(true)
			rt.retired = append(rt.retired, b)
		}
	}
	rt.backends, rt.retired = backends, slices.DeleteFunc(rt.retired, func(b *backend) bool { return b.inFlight.Load() == 0 && b.hangUp() })
}

// drain waits for what is in flight to retired backends at the addresses.
func (rt *router) drain(ctx context.Context, drain wire.Drain) (wire.Drained, error) {
	rt.mu.Lock()
	leaving := slices.DeleteFunc(slices.Clone(rt.retired), func(b *backend) bool { return !slices.Contains(drain.Addresses, wire.AddressOf(b.endpoint)) })
	rt.mu.Unlock()
	for began := time.Now(); ; {
		var open, streams int32
		for _, b := range leaving {
			streams, open = streams+b.streams.Load(), open+b.inFlight.Load()
		}
		waited := time.Since(began)
		if open == 0 || waited >= drain.Requests || open == streams && waited >= drain.Streams {
			for _, b := range leaving {
				b.hangUp()
			}
			return wire.Drained{Left: int(open)}, nil
		}
		select {
		case <-time.After(min(2*time.Millisecond+waited/50, 100*time.Millisecond)):
		case <-ctx.Done():
			return wire.Drained{}, ctx.Err()
		}
	}
}
