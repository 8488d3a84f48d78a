package spec

import "strings"

// Under reports whether a clean path is the folder, or is inside it.
func Under(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// HoldsPlace reports whether a file of that name is there only so that git keeps its folder.
func HoldsPlace(name string) bool { return name == ".gitkeep" || name == ".gitignore" }
