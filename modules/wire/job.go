package wire

import "time"

// Job is a job or a workflow of a stack.
type Job struct {
	Name     string     `json:"name"`
	Kind     string     `json:"kind" enum:"job,workflow"`
	Schedule string     `json:"schedule,omitempty"`
	TimeZone string     `json:"time_zone,omitempty"`
	NextAt   *time.Time `json:"next_at,omitempty"`
	Last     *JobRun    `json:"last,omitempty"`
}

// JobRun is a run of a job or a workflow, or scheduled runs that did not happen.
type JobRun struct {
	Status     string     `json:"status" enum:"queued,running,succeeded,failed,cancelled,missed"`
	At         time.Time  `json:"at" doc:"When it was asked for, or when the first that was missed was due."`
	FinishedAt *time.Time `json:"finished_at,omitempty" doc:"When it ended, or when the last that was missed was due."`
	Deployment string     `json:"deployment,omitempty" doc:"It has the steps and their logs."`
	Actor      string     `json:"actor,omitempty"`
	Missed     int        `json:"missed,omitempty" doc:"How many runs in a row were missed."`
	Reason     string     `json:"reason,omitempty" doc:"Why it failed, or they were missed."`
}

// TargetGroup is one entry of Prometheus's HTTP service discovery.
type TargetGroup struct {
	Targets []string          `json:"targets"`
	Labels  map[string]string `json:"labels"`
}
