package wire

// RouteTable is everything that one node's gateway serves. The gateway stores it as JSON.
type RouteTable struct {
	Routes []Route `json:"routes"`
}

// Route sends a host's requests under a path prefix to one of the endpoints.
type Route struct {
	Host      string   `json:"host"`
	Path      string   `json:"path,omitempty"`
	Endpoints []string `json:"endpoints"` // ADDRESS:PORT; none while the stack is not running
}
