package spec

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Socket is what a stack offers to the environment's other stacks. Its actions are among the stack's Hooks.
type Socket struct {
	Name      string `json:"name"`
	Interface string `json:"interface"`
	Service   string `json:"service"`
	// Host is the service's name in the shared network. Port must accept there, unless it is 0.
	Host string `json:"host"`
	Port uint16 `json:"port,omitempty"`
	// Values are as app.yaml has them, with their vars yet to be filled in.
	Values map[string]string `json:"values,omitempty"`
}

// SocketHost is the same for as long as the provider's data lasts, and no other stack can have it.
func SocketHost(stack, dataID, socket string) string {
	return fmt.Sprintf("%s-%.8x", stack, sha256.Sum256([]byte(dataID+" "+socket)))
}

// Credentials are what shc makes for one consumer of a socket.
type Credentials struct{ User, Password string }

// Vars returns what a socket's actions and values get beside the provider's own vars.
func (c Credentials) Vars(socket Socket) []Var {
	return []Var{{Name: "link_host", Value: socket.Host}, {Name: "link_password", Value: c.Password, Secret: true}, {Name: "link_user", Value: c.User}}
}

// Link is a plug that is connected to another stack's socket.
type Link struct {
	ID       string `json:"id"`
	Plug     string `json:"plug"`
	Provider string `json:"provider"`
	Socket   string `json:"socket"`
	Host     string `json:"host"`
	// Values are the socket's, for this consumer.
	Values []Var `json:"values,omitempty"`
	// Services are those that reach the provider.
	Services []string `json:"services,omitempty"`
}

// Secrets returns the values to mask.
func (l Link) Secrets() (secrets []string) {
	for _, v := range l.Values {
		if v.Secret {
			secrets = append(secrets, v.Value)
		}
	}
	return secrets
}

// LinkOf returns the link of a plug.
func LinkOf(links []Link, plug string) (Link, bool) {
	return first(links, func(link Link) bool { return link.Plug == plug })
}

// Socket returns the named socket.
func (s *Stack) Socket(name string) (Socket, bool) {
	return first(s.Sockets, func(socket Socket) bool { return socket.Name == name })
}

// SocketsOf returns the sockets that end at the service.
func (s *Stack) SocketsOf(service string) []Socket {
	return slices.DeleteFunc(slices.Clone(s.Sockets), func(socket Socket) bool { return socket.Service != service })
}
