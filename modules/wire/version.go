package wire

import (
	"runtime/debug"
	"strings"
)

// Release is the changelog's newest heading.
const Release = "0.9.0"

// ClientAgent starts the User-Agent of shc's own client. Errors reach that in the command line's words, and any other in the API's.
const ClientAgent = "shc/"

// Version is Release, and then the time and id of the commit, unless that has the release's tag or is not known.
// Both semantic versioning and dpkg take it, and dpkg puts later commits higher.
func Version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok || build.Main.Version == "v"+Release {
		return Release
	}
	stamps := map[string]string{}
	for _, setting := range build.Settings {
		stamps[setting.Key] = setting.Value
	}
	if stamps["vcs.revision"] == "" {
		return Release
	}
	digits := strings.NewReplacer("-", "", ":", "", "T", "", "Z", "")
	version := Release + "+" + digits.Replace(stamps["vcs.time"]) + "." + stamps["vcs.revision"][:min(12, len(stamps["vcs.revision"]))]
	if stamps["vcs.modified"] == "true" {
		version += ".dirty"
	}
	return version
}
