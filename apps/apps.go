// Package apps is the built-in catalogue.
package apps

import (
	"embed"
	"io/fs"
)

//go:embed all:hello all:keycloak all:mariadb all:postgres all:redis all:registry all:static-site all:traefik all:wordpress
var files embed.FS

// FS holds a folder for each app.
func FS() fs.FS { return files }
