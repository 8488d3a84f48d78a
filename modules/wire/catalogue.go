package wire

import (
	"time"

	"shc/modules/platform/errs"
)

// RepoOptions are what every kind of repo takes. For an upload they are query parameters.
type RepoOptions struct {
	Subfolder string `json:"subfolder,omitempty" query:"subfolder" doc:"The folder that holds the apps."`
	Checksum  string `json:"checksum,omitempty" query:"checksum" doc:"An archive's SHA-256, in hex."`
}

// RepoRequest adds a source of apps.
type RepoRequest struct {
	Name     string `json:"name"`
	Source   string `json:"source" maxLength:"4096" doc:"A git URL, the URL of a tar.gz or zip, or for an operator an absolute path on the server."`
	Kind     string `json:"kind,omitempty" enum:"git,archive,path" doc:"Defaults to archive for a URL whose path ends in .tar.gz, .tgz or .zip, and to git for any other."`
	Priority *int   `json:"priority,omitempty" minimum:"0" maximum:"1000000" doc:"The lowest wins. Defaults to 100; the built-in repo has 1000."`
	RepoOptions
	Ref       string `json:"ref,omitempty" maxLength:"255" doc:"A branch, tag or commit. Defaults to the default branch."`
	SyncEvery string `json:"sync_every,omitempty" doc:"A duration, or off. Defaults to 1h."`
	RepoLogin
}

// RepoLogin opens a private repo, and says which server to believe. Its JSON is a stored format.
type RepoLogin struct {
	User     string `json:"user,omitempty" maxLength:"1000"`
	Password string `json:"password,omitempty" maxLength:"16000" doc:"For HTTPS: a password or a token. For SSH: the key's passphrase."`
	SSHKey   string `json:"ssh_key,omitempty" maxLength:"32768" doc:"A private key."`
	HostKey  string `json:"host_key,omitempty" maxLength:"16000" doc:"The SSH server's public key. Defaults to the one that it first shows."`
	CACert   string `json:"ca_cert,omitempty" maxLength:"524288" doc:"The roots of the HTTPS server's certificate, as PEM. Defaults to the system's."`
}

// RepoUpload describes an uploaded archive. Its fields are query parameters.
type RepoUpload struct {
	RepoOptions
	Priority int  `query:"priority" minimum:"-1" maximum:"1000000" default:"-1" doc:"The lowest wins. -1 is that of the repo being replaced, else 100."`
	Replace  bool `query:"replace" doc:"Replace the apps of a repo that was uploaded before."`
}

// Repo is a source of apps.
type Repo struct {
	Name        string `json:"name"`
	Kind        string `json:"kind" enum:"builtin,path,git,archive"`
	Source      string `json:"source" doc:"Without any login or query. Empty for an upload, and for a member where the repo is the operator's."`
	Priority    int    `json:"priority"`
	Tenant      string `json:"tenant"`
	Environment string `json:"environment"`

	Ref       string     `json:"ref,omitempty"`
	Subfolder string     `json:"subfolder,omitempty"`
	HostKey   string     `json:"host_key,omitempty" doc:"The fingerprint of the SSH server's key."`
	Revision  string     `json:"revision,omitempty" doc:"The commit, or the archive's SHA-256."`
	Apps      int        `json:"apps" doc:"How many versions of apps it has."`
	Broken    int        `json:"broken" doc:"How many of them cannot be installed."`
	SyncEvery string     `json:"sync_every,omitempty"`
	SyncedAt  *time.Time `json:"synced_at,omitempty" doc:"When a sync last succeeded."`
	Error     string     `json:"error,omitempty" doc:"Why the last sync failed. The apps of the one before remain."`
}

// App is one version of an app in a repo.
type App struct {
	Name        string      `json:"name" doc:"PARENT/CHILD for a VApp."`
	Version     string      `json:"version"`
	Repo        string      `json:"repo"`
	Description string      `json:"description"`
	Tags        []string    `json:"tags,omitempty"`
	Error       *errs.Error `json:"error,omitempty" doc:"Why the app cannot be installed."`
	Declared
}

// Declared is what an app's own files say. Lists leave it out.
type Declared struct {
	Notes     string         `json:"notes,omitempty"`
	Grants    []string       `json:"grants,omitempty" doc:"What an operator must allow before it is installed with its defaults."`
	Problems  []errs.Finding `json:"problems,omitempty" doc:"What would keep it from being installed with its defaults."`
	Vars      []AppVar       `json:"vars,omitempty"`
	Plugs     []Plug         `json:"plugs,omitempty"`
	Sockets   []Socket       `json:"sockets,omitempty"`
	Jobs      []string       `json:"jobs,omitempty"`
	Workflows []string       `json:"workflows,omitempty"`
}

// Plug is what an app needs of another stack.
type Plug struct {
	Name      string `json:"name"`
	Interface string `json:"interface"`
	Required  bool   `json:"required,omitempty"`
}

// Socket is what an app offers to other stacks.
type Socket struct {
	Name      string `json:"name"`
	Interface string `json:"interface"`
}

// Integration is one plug's connection to a socket.
type Integration struct {
	Consumer string `json:"consumer"`
	Plug     string `json:"plug"`
	Provider string `json:"provider"`
	Socket   string `json:"socket"`
	User     string `json:"user" doc:"The consumer's link_user."`
	Status   string `json:"status" enum:"connected,kept" doc:"kept: it is disconnected, and the provider still has its data."`
}

// AppVar is a variable that an app declares.
type AppVar struct {
	Name        string   `json:"name"`
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Default     string   `json:"default,omitempty"`
	Plug        string   `json:"plug,omitempty" doc:"The plug that supplies it, once that is connected."`
	Values      []string `json:"values,omitempty"`
	Pattern     string   `json:"pattern,omitempty" doc:"A regular expression for the whole value."`
	Required    bool     `json:"required,omitempty"`
	Secret      bool     `json:"secret,omitempty"`
	Generated   bool     `json:"generated,omitempty"`
}
