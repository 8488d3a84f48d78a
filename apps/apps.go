// Package apps is the built-in catalogue.
package apps

import (
	"embed"
	"io/fs"
)

//go:embed all:hello
var files embed.FS

// FS holds a folder for each app.
func FS() fs.FS { return files }
