package wire

import "time"

// NameRequest asks for a tenant or an environment.
type NameRequest struct {
	Name string `json:"name"`
}

// Tenant owns environments.
type Tenant struct {
	Name         string     `json:"name"`
	Environments []string   `json:"environments"`
	Allowed      Allowances `json:"allowed"`
	Removing     bool       `json:"removing,omitempty" doc:"Its removal has begun and not ended."`
}

// Environment holds stacks.
type Environment struct {
	Tenant   string `json:"tenant"`
	Name     string `json:"name"`
	Removing bool   `json:"removing,omitempty" doc:"Its removal has begun and not ended."`
}

// Allowances are what the operator lets a tenant's members use.
type Allowances struct {
	Grants      []string `json:"grants" required:"false" doc:"Standing grants, for each of the tenant's stacks."`
	Domains     []string `json:"domains" required:"false" doc:"Each allows itself and every name under it."`
	Ports       []string `json:"ports" required:"false" doc:"The node's ports, each N or FIRST-LAST."`
	Registries  []string `json:"registries" required:"false" doc:"Registries on private addresses, each HOST or HOST:PORT."`
	RepoHosts   []string `json:"repo_hosts" required:"false" doc:"Servers of repos on private addresses, each HOST or HOST:PORT."`
	NotifyHosts []string `json:"notify_hosts" required:"false" doc:"Receivers of notifications on private addresses, each HOST or HOST:PORT."`
}

// QuotaRequest changes the limits that it names. Each may be none.
type QuotaRequest struct {
	CPU           string `json:"cpu,omitempty" doc:"Such as 1.5."`
	Memory        string `json:"memory,omitempty" doc:"Such as 4GiB."`
	Disk          string `json:"disk,omitempty" doc:"Such as 50GiB."`
	Stacks        string `json:"stacks,omitempty" doc:"Such as 10."`
	DefaultMemory string `json:"default_memory,omitempty" doc:"The limit of a container that has none."`
}

// Quota is the limits of a tenant or an environment, and what counts against them.
type Quota struct {
	Tenant        string   `json:"tenant"`
	Environment   string   `json:"environment" doc:"Empty for the whole tenant."`
	Limit         Amounts  `json:"limit" doc:"null is no limit."`
	Used          Amounts  `json:"used"`
	DefaultMemory int64    `json:"default_memory" doc:"The limit, in bytes, of a container that has none."`
	Warnings      []string `json:"warnings"`
}

// Amounts are what quotas count.
type Amounts struct {
	CPU    *float64 `json:"cpu"`
	Memory *int64   `json:"memory" doc:"Bytes."`
	Disk   *int64   `json:"disk" doc:"Bytes."`
	Stacks *int64   `json:"stacks"`
}

// SecretRequest sets a shared secret.
type SecretRequest struct {
	Value string `json:"value"`
}

// RegistryRequest sets a tenant's login to a registry.
type RegistryRequest struct {
	User     string `json:"user" minLength:"1" maxLength:"1000"`
	Password string `json:"password" minLength:"1" maxLength:"16000"`
}

// Secret is a shared secret or a registry login, without its value.
type Secret struct {
	Name  string    `json:"name"`
	SetBy string    `json:"set_by"`
	SetAt time.Time `json:"set_at"`
}
