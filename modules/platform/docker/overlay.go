package docker

import "regexp"

// overlayTries is how often a plain container's start, or its joining, is tried while an overlay is not ready.
const overlayTries = 3

// The engine gives no codes for these.
var overlayNotReady = regexp.MustCompile(`node is missing network attachments|failed to find a load balancer IP|attaching to network failed|` +
	`failed to get network during CreateEndpoint|[Uu]nable to complete atomic operation|network sandbox join failed|network [a-z0-9]{25} not found`)

// IsOverlayNotReady reports whether a container failed to start, in these words, only because its node did not have an overlay just then.
// A node gets one with its first container there and drops it with its last, which races with other starts, above all after an outage.
func IsOverlayNotReady(failure string) bool { return overlayNotReady.MatchString(failure) }

// pastOverlays repeats a call that the engine has refused for that reason, and so has not carried out.
func pastOverlays(call func() error) (err error) {
	for range overlayTries {
		if err = call(); err == nil || !IsOverlayNotReady(err.Error()) {
			break
		}
	}
	return err
}
