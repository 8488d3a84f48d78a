package spec

import "strings"

// The labels on what shc makes on an engine. What lacks them is never touched.
const (
	LabelInstance    = "shc.instance"
	LabelTenant      = "shc.tenant"
	LabelEnvironment = "shc.environment"
	LabelStack       = "shc.stack"
	LabelStackID     = "shc.stack-id"
	LabelService     = "shc.service"
	LabelReplica     = "shc.replica"
	LabelGeneration  = "shc.generation"
	LabelHash        = "shc.hash"
	LabelData        = "shc.data"
	LabelDeployment  = "shc.deployment"
	LabelRole        = "shc.role"
)

// The values of LabelRole.
const (
	RoleService   = "service"
	RoleTask      = "task"
	RoleProof     = "proof"
	RoleThrowaway = "throwaway"
	RoleFiles     = "files"
	RoleImport    = "import"
	RoleGateway   = "gateway"
	RoleFirewall  = "firewall"
	RolePrivate   = "private"
	RoleShared    = "shared"
	RoleSegment   = "segment"
	RoleBuild     = "build"
)

// SelfImage stands for the image that each node makes of the shc binary. No registry can have the name.
const SelfImage = "shc.invalid/self"

const builtImages = "shc.invalid/built/"

// BuiltImage names an image that shc builds. No registry can have the name, so no build takes a public tag.
func BuiltImage(stack, hash string) string { return builtImages + stack + ":" + hash }

// IsBuilt reports whether BuiltImage could have made the name.
func IsBuilt(image string) bool { return strings.HasPrefix(image, builtImages) }

// ReservedPrefix returns the start of a label's key that keeps users from setting it, or "".
func ReservedPrefix(key string) string {
	for _, prefix := range []string{"shc.", "com.docker.", "io.docker.", "org.dockerproject."} {
		if strings.HasPrefix(strings.ToLower(key), prefix) {
			return prefix
		}
	}
	return ""
}
