package spec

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
	RoleGateway   = "gateway"
	RoleFirewall  = "firewall"
	RolePrivate   = "private"
	RoleShared    = "shared"
)

// SelfImage stands for the image that each node makes of the shc binary. No registry can have the name.
const SelfImage = "shc.invalid/self"
