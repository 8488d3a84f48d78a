package wire

import "time"

// ServerBackup stands where a stack's name would, in the backups of the installation itself.
const ServerBackup = "(server)"

// BackupKeyHeader carries the key of an archive that is being imported.
const BackupKeyHeader = "Backup-Key"

// UsualKeep is how many scheduled backups stay, unless the schedule says.
const UsualKeep = 7

// BackupChoices are those that a backup and a schedule share.
type BackupChoices struct {
	Consistency string `json:"consistency,omitempty" enum:"pause,stop" doc:"How to keep the data still, in place of the app's own way."`
	SkipDumps   bool   `json:"skip_dumps,omitempty" doc:"Leave out the stack's data in other stacks."`
}

// BackupRequest asks for a backup of a stack.
type BackupRequest struct {
	BackupChoices
	Timeout string `json:"timeout,omitempty" doc:"Bounds the whole deployment, such as 10m."`
}

// RestoreRequest brings a backup to life. What it gives takes the place of the backup's own, as in an upgrade.
type RestoreRequest struct {
	StackRequest
	Replace   bool     `json:"replace,omitempty" doc:"The stack may exist. Its present data is first saved as another backup."`
	Pull      bool     `json:"pull,omitempty" doc:"Take what each image's tag stands for now, and not the backup's digest."`
	Clear     []string `json:"clear,omitempty" enum:"hosts,ports,scale,images,allow,nodes,segments" doc:"Fields whose earlier values are dropped."`
	SkipHooks bool     `json:"skip_hooks,omitempty" doc:"Do not run pre_restore and post_restore."`
}

// Backup is an archive, or the record of one that was not made.
type Backup struct {
	ID          string    `json:"id" doc:"That of the deployment that made it, if one did."`
	Stack       string    `json:"stack"`
	Status      string    `json:"status" enum:"succeeded,failed,missed"`
	Reason      string    `json:"reason" enum:"manual,schedule,restore,import" doc:"restore marks the data that a restore replaced."`
	Consistency string    `json:"consistency,omitempty" enum:"hooks,pause,stop,none" doc:"What kept the data still. none: nothing had to."`
	App         string    `json:"app,omitempty"`
	Version     string    `json:"version,omitempty"`
	Revision    int       `json:"revision,omitempty"`
	Size        int64     `json:"size,omitempty" doc:"The archive's bytes."`
	Contents    []string  `json:"contents,omitempty" doc:"What it holds beside the revision and its secrets."`
	LeftOut     []string  `json:"left_out,omitempty"`
	File        string    `json:"file,omitempty" doc:"Its name in the server's folder or bucket."`
	Error       string    `json:"error,omitempty" doc:"Why it failed, or was missed."`
	Missed      int       `json:"missed,omitempty" doc:"How many in a row were missed."`
	CreatedBy   string    `json:"created_by"`
	CreatedAt   time.Time `json:"created_at" doc:"When its data was current."`
}

// BackupQuery selects backups. Its fields are query parameters.
type BackupQuery struct {
	Page
	Stack string `query:"stack" doc:"Only those of the stack of this name."`
}

// BackupScheduleRequest says when to back up.
type BackupScheduleRequest struct {
	BackupChoices
	Cron     string `json:"cron" maxLength:"200" doc:"Five fields such as 0 3 * * *, or @daily, or @every 6h."`
	TimeZone string `json:"time_zone,omitempty" maxLength:"100" doc:"Such as Europe/Berlin. Defaults to UTC."`
	Keep     int    `json:"keep,omitempty" minimum:"1" maximum:"1000" doc:"How many of the scheduled backups stay. Defaults to 7."`
}

// BackupSchedule is a stack's, or the server's.
type BackupSchedule struct {
	Stack string `json:"stack"`
	BackupScheduleRequest
	NextAt time.Time `json:"next_at"`
}

// BackupKey opens archives.
type BackupKey struct {
	Key string `json:"key"`
}
