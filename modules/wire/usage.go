package wire

import (
	"time"

	"shc/modules/platform/errs"
)

// Usage is what a stack's containers use at one moment. The usage reply is one a line.
type Usage struct {
	Time     time.Time      `json:"time"`
	Services []ServiceUsage `json:"services" doc:"Those with a running replica that can be measured, by name."`
	// Error ends a reply that broke off.
	Error *errs.Error `json:"error,omitempty"`
}

// ServiceUsage is the sum over a service's replicas.
type ServiceUsage struct {
	Name   string  `json:"name"`
	CPU    float64 `json:"cpu" doc:"1 is one processor kept busy."`
	Memory int64   `json:"memory" doc:"Bytes, without the file cache that the kernel can take back."`
}
