package errs

// Scripts match on these codes: add to them, and never change one.
const (
	BadRequest         Code = "X400001BADREQ"
	InvalidName        Code = "X400069INVNME"
	InvalidApp         Code = "X400070INVAPP"
	InvalidCompose     Code = "X400071INVCMP"
	InvalidVars        Code = "X400072INVVAR"
	InvalidBundle      Code = "X400073INVBDL"
	InvalidRoute       Code = "X400074INVRTE"
	InvalidRepo        Code = "X400075INVREP"
	Unsupported        Code = "X400076UNSUPP"
	InvalidCertificate Code = "X400077INVCRT"
	InvalidIntegration Code = "X400078INVINT"
	InvalidFiles       Code = "X400079INVFIL"
	InvalidArchive     Code = "X400085INVARC"
	InvalidBackup      Code = "X400300INVBAK"

	Unauthenticated Code = "X401001NOAUTH"
	LoginFailed     Code = "X401002NOLOGN"

	Forbidden     Code = "X403001FORBID"
	GrantNeeded   Code = "X403010GRANTS"
	QuotaExceeded Code = "X403011QUOTAS"
	WrongPlatform Code = "X403012PLATFM"
	NoCapacity    Code = "X403013NODCAP"
	NoSwarmRoom   Code = "X403014SWMFRG"
	NoSubnet      Code = "X403015SUBNET"
	ImageRefused  Code = "X403016IMGACC"
	NotAllowed    Code = "X403017NOTOWN"
	NoFirewall    Code = "X403018FIREWL"
	NotGranted    Code = "X403019SEGGRT"
	DiskLow       Code = "X403330NODISK"

	NotFound      Code = "X404001NOTFND"
	AppNotFound   Code = "X404002APPNOF"
	StackNotFound Code = "X404003STKNOF"

	Conflict      Code = "X409001CONFLC"
	StackExists   Code = "X409003STKEXS"
	HostTaken     Code = "X409004HSTTKN"
	PortTaken     Code = "X409005PRTTKN"
	StackBusy     Code = "X409006STKBSY"
	DataKept      Code = "X409007DATKPT"
	FileConflict  Code = "X409008FILCNF"
	OtherRevision Code = "X409009STKREV"
	KeyReused     Code = "X409010IDMKEY"
	HasConsumers  Code = "X409011HASCON"
	StillRunning  Code = "X409012JOBBSY"
	NeedsAgent    Code = "X409013NAGENT"
	DataPinned    Code = "X409014DATPIN"
	ReplaceNeeded Code = "X409015REPLAC"
	PlanConflict  Code = "X409016PLNCNF"
	SegmentInUse  Code = "X409017SEGUSE"
	SourceInUse   Code = "X409020SRCUSE"
	VolumeLost    Code = "X409331VOLLST"
	StackAhead    Code = "X409332STKNEW"

	TooLarge    Code = "X413001TOOBIG"
	RateLimited Code = "X429001TOOMNY"

	Internal       Code = "X500001INTERN"
	StepFailed     Code = "X500900STPFAL"
	Cancelled      Code = "X500901CANCEL"
	TimedOut       Code = "X500902TIMOUT"
	OutcomeUnknown Code = "X500903OUTUNK"
	PullFailed     Code = "X500905IMGPUL"
	HookFailed     Code = "X500906HOKFAL"
	StackFailed    Code = "X500907STKFAL"
	DNSFailed      Code = "X500908DNSFAL"
	PushFailed     Code = "X500909IMGPSH"
	NotDelivered   Code = "X500370NOTDLV"
	BuildFailed    Code = "X500910BLDFAL"

	Unavailable Code = "X503001UNAVLB"
	SecretsAway Code = "X503002SECRET"
	BackupsAway Code = "X503301BAKAWY"
	NodeAway    Code = "X503003NODAWY"

	CleanupFailed Code = "X200003OPFAIL"

	StackInstalled      Code = "A200100STKINS"
	StackUninstalled    Code = "A200101STKUNI"
	StackStopped        Code = "A200102STKSTP"
	StackStarted        Code = "A200103STKSTA"
	StackHealed         Code = "A200333STKHEL"
	StackEntered        Code = "A200104STKEXE"
	DeploymentCancelled Code = "A200105DEPCAN"
	BundleUploaded      Code = "A200106BDLADD"
	GrantsGiven         Code = "A200107GRANTD"
	StackUpgraded       Code = "A200108STKUPG"
	StackRolledBack     Code = "A200109STKRBK"
	DataRemoved         Code = "A200110DATREM"
	StackTakenDown      Code = "A200111STKDWN"
	DeploymentDeleted   Code = "A200112DEPDEL"
	TaskRun             Code = "A200113JOBRUN"
	DataUploaded        Code = "A200114DATUPL"
	ImportAccepted      Code = "A200115DATIMP"
	RepoAdded           Code = "A200120REPADD"
	RepoRemoved         Code = "A200121REPREM"
	RepoSynced          Code = "A200122REPSYN"
	TenantCreated       Code = "A200130TENADD"
	TenantRemoved       Code = "A200131TENREM"
	Allowed             Code = "A200132TENALW"
	Disallowed          Code = "A200133TENDIS"
	EnvironmentCreated  Code = "A200134ENVADD"
	EnvironmentRemoved  Code = "A200135ENVREM"
	QuotaSet            Code = "A200140QUOSET"
	DiskExceeded        Code = "A200141DSKOVR"
	UserCreated         Code = "A200150USRADD"
	UserRemoved         Code = "A200151USRREM"
	PasswordSet         Code = "A200152USRPWD"
	LoggedIn            Code = "A200153LOGGED"
	TokenCreated        Code = "A200154TOKADD"
	TokenRevoked        Code = "A200155TOKREV"
	SecretSet           Code = "A200160SECSET"
	SecretRemoved       Code = "A200161SECREM"
	SecretShown         Code = "A200162SECSHW"
	RegistrySet         Code = "A200163REGSET"
	RegistryRemoved     Code = "A200164REGREM"
	CertificateSet      Code = "A200170CRTSET"
	CertificateRemoved  Code = "A200171CRTREM"
	CertificateRetried  Code = "A200172CRTTRY"
	ZoneSet             Code = "A200180DNSSET"
	ZoneRemoved         Code = "A200181DNSREM"
	NodeInvited         Code = "A200190NODTOK"
	NodeJoined          Code = "A200191NODADD"
	NodeChanged         Code = "A200192NODSET"
	NodeRemoved         Code = "A200193NODREM"
	NetworkSet          Code = "A200200NETSET"
	NetworkRemoved      Code = "A200201NETREM"
	FollowSet           Code = "A200210FOLSET"
	FollowRemoved       Code = "A200211FOLREM"
	ReceiverAdded       Code = "A200371RCVADD"
	ReceiverRemoved     Code = "A200372RCVREM"
	BackupMade          Code = "A200310BAKADD"
	StackRestored       Code = "A200311STKRES"
	BackupDeleted       Code = "A200312BAKREM"
	BackupDownloaded    Code = "A200313BAKGET"
	BackupImported      Code = "A200314BAKIMP"
	BackupKeyRead       Code = "A200315BAKKEY"
	BackupScheduled     Code = "A200316BAKSET"
	BackupUnscheduled   Code = "A200317BAKUNS"
)

// Entry describes one code.
type Entry struct {
	Code    Code
	Title   string
	Meaning string
}

// Catalogue lists every code, in the order of docs/errors.md.
func Catalogue() []Entry {
	return []Entry{
		{BadRequest, "Bad request", "A flag, parameter or body field is missing or malformed."},
		{InvalidName, "Bad name", "A name is 1 to 40 lower-case letters, digits and dashes, with a letter first and no dash last."},
		{InvalidApp, "Bad app", "`app.yaml`, a job file or a template is wrong. Each fault has its file and line."},
		{InvalidCompose, "Bad compose file", "The compose file is wrong, or uses a field that shc refuses. Each fault has its file and line."},
		{InvalidVars, "Bad vars", "A var is missing, undeclared, or not of its declared type."},
		{InvalidBundle, "Bad bundle", "The folder or archive holds no app, or holds an entry that is not a plain file inside it."},
		{InvalidRoute, "Bad host or port", "A `--host` or `--port` is malformed, or does not say which service and port it is for."},
		{InvalidRepo, "Bad repo", "The repo's source cannot be read."},
		{Unsupported, "Not supported", "This version of shc, or this engine, cannot do what was asked."},
		{InvalidCertificate, "Bad certificate", "The certificate or its key is not PEM, they do not match, or it is not valid now."},
		{InvalidIntegration, "Bad integration", "An `--integrate` or `--disconnect` fits no plug and socket, or more than one. The message lists the candidates."},
		{InvalidFiles, "Bad files", "`shc.yaml`, `network.yaml`, a compose file or a folder's layout is wrong. Each fault has its file and line."},
		{InvalidArchive, "Bad archive", "An archive to import is not a whole tar or tar.gz, or has a device or an entry that could lead out of its volume."},
		{InvalidBackup, "Bad backup", "The archive is missing, cut short or damaged, was made with another key, or is of another kind. Nothing was touched."},
		{Unauthenticated, "Not signed in", "The bearer token is missing, unknown, expired or revoked."},
		{LoginFailed, "Login failed", "The tenant, user or password is wrong, or the OpenID Connect provider's code or ID token is not valid."},
		{Forbidden, "Not allowed", "The token does not allow this call."},
		{GrantNeeded, "Grant needed", "The app reaches the host. An operator allows that with `--allow`; each finding names the grant."},
		{QuotaExceeded, "Over quota", "The stack does not fit the quota of its tenant or environment. The message gives need, used and limit."},
		{WrongPlatform, "Wrong platform", "The node lacks the system, architecture or feature that the app needs."},
		{NoCapacity, "No room on the node", "The stack reserves more CPU or memory than the node has free."},
		{NoSwarmRoom, "No room in the swarm", "The replicas do not fit the swarm's nodes. The findings give each node's free room, or why it was ruled out."},
		{NoSubnet, "No free addresses", "The ranges of `--subnet-pool`, or an environment's shared network, are used up."},
		{ImageRefused, "Image not allowed", "The tenant's own login cannot pull the image, and it does not match `--local-images`."},
		{NotAllowed, "Not the tenant's", "The host name, port, private registry or private repo host has not been given to the tenant."},
		{NoFirewall, "No firewall", "The node cannot enforce its firewall, and the operator has not waived it."},
		{NotGranted, "Segment not granted", "The virtual network has no such segment, or does not grant it to the stack."},
		{DiskLow, "Disk low", "The data directory or a node's engine has less free room than `--min-free-disk`, so new work is refused."},
		{NotFound, "Not found", "The object does not exist, or belongs to another tenant."},
		{AppNotFound, "No such app", "No visible repo has the app at that version."},
		{StackNotFound, "No such stack", "The environment has no stack of that name."},
		{Conflict, "Conflict", "The object is in a state that rules the call out."},
		{StackExists, "Stack exists", "The environment already has a stack of that name."},
		{HostTaken, "Host taken", "Another stack holds the host name."},
		{PortTaken, "Port taken", "Another stack or program holds the port."},
		{StackBusy, "Stack busy", "Twenty deployments are waiting for the stack, or its clean-up is stuck."},
		{DataKept, "Data kept", "Data is kept under that stack name that belongs to another app, or that the install would hide or import over."},
		{FileConflict, "File conflict", "A mounted file changed both in the bundle and in the app's volume."},
		{OtherRevision, "Not the expected revision", "The stack does not have the revision that `expected_revision` names."},
		{KeyReused, "Idempotency key reused", "The key came with another request before."},
		{HasConsumers, "Has consumers", "Other stacks are connected to a socket that the change would take away."},
		{StillRunning, "Still running", "The job or workflow has a run that has not finished."},
		{NeedsAgent, "Agent needed", "The replica runs on a Swarm worker that has no `shc agent`."},
		{DataPinned, "Data pinned", "The change would start the stack away from its data, or from the stacks that it is plugged to."},
		{ReplaceNeeded, "Replace needed", "A deploy would recreate a service that has a writable volume or a host port, and was not given `--replace`."},
		{PlanConflict, "Plan has conflicts", "A deploy changes a volume's definition, or needs a name or a port that something else has."},
		{SegmentInUse, "Segment in use", "The change would take a segment from a stack that has joined it."},
		{SourceInUse, "Source in use", "A running container mounts the volume or folder that is to be imported. The findings name each one."},
		{VolumeLost, "Volume lost", "A stack's volume has gone from its node, and shc will not start the app on an empty one unasked."},
		{StackAhead, "Newer than the database", "A stack runs a revision that the database does not have, or its data is in use by an install that the database does not have, as after a restore from an older backup. It is left alone."},
		{TooLarge, "Too large", "The input is past a stated limit."},
		{RateLimited, "Too many calls", "The caller is past a limit on calls, failed logins or work in progress. `Retry-After` says how long to wait."},
		{Internal, "Internal error", "The server failed. Its log has the cause."},
		{StepFailed, "Step failed", "A step of the deployment failed."},
		{Cancelled, "Cancelled", "Someone cancelled the deployment."},
		{TimedOut, "Timed out", "A step, a block or the whole deployment passed its deadline."},
		{OutcomeUnknown, "Outcome unknown", "The server stopped, or lost its node, while a hook ran. A hook never runs twice, so the deployment fails."},
		{PullFailed, "Pull failed", "The engine could not get an image."},
		{HookFailed, "Hook failed", "A command of a hook, job, workflow or socket exited with an error. The exit code and output are attached."},
		{StackFailed, "Stack failed to start", "A service crashed or never became ready. The exit code and output are attached."},
		{DNSFailed, "DNS provider failed", "The zone's provider could not be reached, or refused a change."},
		{NotDelivered, "Notification not delivered", "A receiver did not answer a test with a status from 200 to 299."},
		{PushFailed, "Push failed", "An action could not push an image to its registry."},
		{BuildFailed, "Build failed", "An image could not be built, or its build passed its time or memory. The end of the log is attached."},
		{Unavailable, "Unavailable", "The server is stopping, or cannot reach its engine, database or OpenID Connect provider."},
		{SecretsAway, "Secret store unavailable", "Vault is sealed, stopped, or refuses the server. No secret is made anew meanwhile."},
		{BackupsAway, "Backups unavailable", "The folder or bucket of backups cannot be read or written."},
		{NodeAway, "Node out of reach", "The node's agent or engine does not answer, or the node has been removed."},
		{CleanupFailed, "Clean-up step failed", "An undo failed. The others still ran, and shc retries this one."},
		{StackInstalled, "Stack installed", "Audit event."},
		{StackUninstalled, "Stack uninstalled", "Audit event."},
		{StackStopped, "Stack stopped", "Audit event."},
		{StackStarted, "Stack started", "Audit event."},
		{StackHealed, "Stack healed", "shc brought back what a stack had lost."},
		{StackEntered, "Command run in a stack", "Audit event."},
		{DeploymentCancelled, "Deployment cancelled", "Audit event."},
		{BundleUploaded, "Bundle uploaded", "Audit event."},
		{GrantsGiven, "Grants given to a stack", "Audit event."},
		{StackUpgraded, "Stack upgraded", "Audit event."},
		{StackRolledBack, "Stack rolled back", "Audit event."},
		{DataRemoved, "Kept data removed", "Audit event."},
		{StackTakenDown, "Stack taken down", "Audit event."},
		{DeploymentDeleted, "Deployment's record deleted", "Audit event."},
		{TaskRun, "Job or workflow run", "Audit event."},
		{DataUploaded, "Archive of data uploaded", "Audit event."},
		{ImportAccepted, "Import of data accepted", "Audit event."},
		{RepoAdded, "Repo added", "Audit event."},
		{RepoRemoved, "Repo removed", "Audit event."},
		{RepoSynced, "Repo's apps changed", "Audit event."},
		{TenantCreated, "Tenant created", "Audit event."},
		{TenantRemoved, "Tenant removed", "Audit event."},
		{Allowed, "Allowance given", "Audit event."},
		{Disallowed, "Allowance taken back", "Audit event."},
		{EnvironmentCreated, "Environment created", "Audit event."},
		{EnvironmentRemoved, "Environment removed", "Audit event."},
		{QuotaSet, "Quota set", "Audit event."},
		{DiskExceeded, "Disk quota passed", "Audit event."},
		{UserCreated, "User created", "Audit event."},
		{UserRemoved, "User removed", "Audit event."},
		{PasswordSet, "Password set", "Audit event."},
		{LoggedIn, "Logged in", "Audit event."},
		{TokenCreated, "Token created", "Audit event."},
		{TokenRevoked, "Token revoked", "Audit event."},
		{SecretSet, "Secret set", "Audit event."},
		{SecretRemoved, "Secret removed", "Audit event."},
		{SecretShown, "Secret shown", "Audit event."},
		{RegistrySet, "Registry login set", "Audit event."},
		{RegistryRemoved, "Registry login removed", "Audit event."},
		{CertificateSet, "Certificate uploaded", "Audit event."},
		{CertificateRemoved, "Certificate removed", "Audit event."},
		{CertificateRetried, "Certificate ordered again", "Audit event."},
		{ReceiverAdded, "Receiver added", "Audit event."},
		{ReceiverRemoved, "Receiver removed", "Audit event."},
		{ZoneSet, "DNS zone set", "Audit event."},
		{ZoneRemoved, "DNS zone removed", "Audit event."},
		{NodeInvited, "Join token created", "Audit event."},
		{NodeJoined, "Node joined", "Audit event."},
		{NodeChanged, "Node changed", "Audit event."},
		{NodeRemoved, "Node removed", "Audit event."},
		{NetworkSet, "Virtual network set", "Audit event."},
		{NetworkRemoved, "Virtual network removed", "Audit event."},
		{FollowSet, "Follow set", "Audit event."},
		{FollowRemoved, "Follow removed", "Audit event."},
		{BackupMade, "Backup made", "Audit event."},
		{StackRestored, "Stack restored", "Audit event."},
		{BackupDeleted, "Backup deleted", "Audit event."},
		{BackupDownloaded, "Backup downloaded", "Audit event."},
		{BackupImported, "Backup imported", "Audit event."},
		{BackupKeyRead, "Backup key exported", "Audit event."},
		{BackupScheduled, "Backups scheduled", "Audit event."},
		{BackupUnscheduled, "Schedule of backups removed", "Audit event."},
	}
}

// Title is the code's short name.
func (c Code) Title() string {
	for _, entry := range Catalogue() {
		if entry.Code == c {
			return entry.Title
		}
	}
	return "Error"
}
