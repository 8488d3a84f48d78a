package policy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/distribution/reference"
	"github.com/docker/go-units"

	"shc/modules/spec"
)

const maxStopGrace = time.Hour

var imageID = regexp.MustCompile(`^(sha256:[0-9a-f]+|[0-9a-f]{12,64})$`)

// translation copies one service.
type translation struct {
	*admission
	from types.ServiceConfig
	to   spec.Service
}

func (t *translation) at(keys ...string) []string {
	return append([]string{"services", t.from.Name}, keys...)
}

func (a *admission) service(from types.ServiceConfig) spec.Service {
	t := &translation{admission: a, from: from}
	a.checkName(t.at())
	t.to = spec.Service{
		Name: from.Name, Replicas: from.GetScale(), Platform: from.Platform,
		Entrypoint: from.Entrypoint, Command: from.Command, Env: from.Environment.ToMapping(), Labels: a.labels(t.at(), from.Labels),
		User: from.User, Groups: from.GroupAdd, Init: from.Init,
		TTY: from.Tty, StdinOpen: from.StdinOpen, ReadOnly: from.ReadOnly, StopSignal: from.StopSignal,
	}
	if t.to.Replicas < 0 {
		a.refuse(t.at("deploy", "replicas"), "cannot be negative")
	}
	if _, nameless := t.to.Env[""]; nameless {
		a.refuse(t.at("environment"), "has an entry with no name")
	}
	for _, part := range []func(){t.image, t.build, t.lifetime, t.health, t.dependencies, t.network, t.published, t.mounts, t.resources, t.isolation, t.logging, t.spread, t.suitSwarm, t.suggestHost} {
		part()
	}
	return t.to
}

func (t *translation) image() {
	t.to.Image = t.from.Image
	switch _, err := reference.ParseNormalizedNamed(t.from.Image); {
	case t.from.Image == "":
		t.refuse(t.at(), "needs an image or a build")
	case imageID.MatchString(t.from.Image):
		t.refuse(t.at("image"), "must be an image's name, not its id")
	case err != nil:
		t.refuse(t.at("image"), "%.200q is not an image's name: %v", t.from.Image, err)
	}
	switch policy := t.from.PullPolicy; policy {
	case "", types.PullPolicyMissing, types.PullPolicyBuild:
	case types.PullPolicyNever:
		t.to.Pull = spec.PullNever
	case types.PullPolicyAlways:
		t.to.Pull = spec.PullAlways
	default:
		t.to.Pull = spec.PullAlways
		t.note(t.at("pull_policy"), "%s counts as always", policy)
	}
}

func (t *translation) build() {
	b := t.from.Build
	if b == nil {
		return
	}
	if t.labels(t.at("build"), b.Labels); b.Network != "" && !among("default none", b.Network) {
		t.refuse(t.at("build", "network"), "must be default or none")
	}
	if slices.ContainsFunc(b.ExtraHosts.AsList(":"), func(entry string) bool { return strings.ContainsFunc(entry, func(c rune) bool { return c <= ' ' }) }) {
		t.refuse(t.at("build", "extra_hosts"), "an entry cannot hold a space or a line break")
	}
}

func (t *translation) lifetime() {
	policy, attempts, limited := strings.Cut(t.from.Restart, ":")
	if deploy := t.from.Deploy; deploy != nil && deploy.RestartPolicy != nil {
		policy = cmp.Or(map[string]string{"": "always", "any": "always", "none": "no"}[deploy.RestartPolicy.Condition], deploy.RestartPolicy.Condition)
		if limited = deploy.RestartPolicy.MaxAttempts != nil && policy == "on-failure"; limited {
			attempts = strconv.FormatUint(*deploy.RestartPolicy.MaxAttempts, 10)
		}
	}
	count, err := strconv.ParseUint(attempts, 10, 20)
	switch {
	case policy == "" || policy == "no" || policy == "false":
	case !among("always unless-stopped on-failure", policy) || limited && (err != nil || policy != "on-failure"):
		t.refuse(t.at("restart"), "must be no, always, unless-stopped, on-failure or on-failure:N")
	default:
		t.to.Restart = spec.Restart{Policy: policy, MaxAttempts: int(count)}
	}
	if deploy := t.from.Deploy; deploy != nil && deploy.UpdateConfig != nil {
		t.to.Order = deploy.UpdateConfig.Order // the schema allows only the two
	}
	if t.to.StopGrace = (*spec.Duration)(t.from.StopGracePeriod); t.to.StopGrace != nil {
		if grace := time.Duration(*t.to.StopGrace); grace < 0 || grace > maxStopGrace {
			t.refuse(t.at("stop_grace_period"), "must be from 0s to %s", maxStopGrace)
		}
	}
}

func (t *translation) health() {
	check := t.from.HealthCheck
	if check == nil {
		return
	}
	duration := func(key string, d *types.Duration) spec.Duration {
		if d != nil && *d != 0 && time.Duration(*d) < spec.ShortestCheck {
			t.note(t.at("healthcheck", key), "is raised to %s", spec.ShortestCheck)
			return spec.Duration(spec.ShortestCheck)
		}
		return spec.Duration(*cmp.Or(d, new(types.Duration)))
	}
	t.to.Health = &spec.HealthCheck{
		Test: check.Test, Interval: duration("interval", check.Interval), Timeout: duration("timeout", check.Timeout),
		StartPeriod: duration("start_period", check.StartPeriod), StartInterval: duration("start_interval", check.StartInterval),
		Retries: int(min(*cmp.Or(check.Retries, new(uint64)), 1<<30)),
	}
	if check.Disable {
		t.to.Health = &spec.HealthCheck{Test: []string{"NONE"}}
	} else if len(check.Test) > 0 && !among("CMD CMD-SHELL NONE", check.Test[0]) {
		t.refuse(t.at("healthcheck", "test"), "a list must start with CMD, CMD-SHELL or NONE")
	}
}

func (t *translation) dependencies() {
	for _, name := range slices.Sorted(maps.Keys(t.from.DependsOn)) {
		dependency, at := t.from.DependsOn[name], t.at("depends_on", name)
		other, enabled := t.Project.Services[name]
		_, disabled := t.Project.DisabledServices[name]
		switch {
		case enabled && other.GetScale() > 0:
			t.to.DependsOn = append(t.to.DependsOn, spec.Dependency{Service: name, Condition: cmp.Or(spec.Condition(dependency.Condition), spec.Started)})
		case enabled || !dependency.Required:
			t.note(at, "is not waited for: the service does not run")
		case disabled:
			t.refuse(at, "that service's profile is off; switch it on, or add required: false")
		default:
			t.refuse(at, "there is no such service")
		}
	}
}

// checkOrder reports whether the services can be put in order.
func (a *admission) checkOrder() bool {
	needs := map[string][]string{}
	for name, service := range a.Project.Services {
		needs[name] = slices.Sorted(maps.Keys(service.DependsOn))
	}
	_, cycle := spec.Sorted(needs)
	if cycle != nil {
		a.refuse([]string{"services", cycle[0], "depends_on"}, "goes in a circle: %s", strings.Join(cycle, " → "))
	}
	return cycle == nil
}

// namespace takes one of the plain modes, or service:NAME. Any other text could name someone else's container or network.
func (t *translation) namespace(key, mode, plain string) spec.Namespace {
	name, borrowed := spec.Namespace(mode).Service()
	other, found := t.Project.Services[name]
	switch {
	case borrowed && among("network_mode pid ipc", key) && (!found || other.GetScale() != 1):
		t.refuse(t.at(key), "must name a service that has one replica")
		return ""
	case borrowed && among("network_mode pid ipc", key):
	case mode != "" && !among(plain, mode):
		t.refuse(t.at(key), "%.60q is not one of: %s", mode, plain)
	}
	return spec.Namespace(mode)
}

func (t *translation) logging() {
	logging := t.from.Logging
	if logging == nil {
		return
	}
	t.to.Logging = spec.Logging{Driver: logging.Driver, Options: maps.Clone(logging.Options)}
	if !localLog(logging.Driver) {
		return
	}
	if _, tagged := logging.Options["tag"]; tagged { // the engine would run it as a template
		delete(t.to.Logging.Options, "tag")
		t.note(t.at("logging", "options", "tag"), "has no effect")
	}
	if buffer, err := units.RAMInBytes(cmp.Or(logging.Options["max-buffer-size"], "1m")); err != nil || buffer > maxLogBuffer {
		t.refuse(t.at("logging", "options", "max-buffer-size"), "must be a size of at most %d MiB, since it is the engine's memory", maxLogBuffer>>20)
	}
	size, err := units.RAMInBytes(cmp.Or(logging.Options["max-size"], "10m"))
	files, badCount := strconv.ParseInt(cmp.Or(logging.Options["max-file"], "3"), 10, 16)
	if err != nil || badCount != nil || size <= 0 || files <= 0 || size > maxLog/files {
		t.refuse(t.at("logging", "options"), "max-size times max-file must be a size of at most %d GiB", maxLog>>30)
	}
}

const (
	maxLog       = 20 << 30
	maxLogBuffer = 32 << 20
)

func localLog(driver string) bool { return driver == "" || among("json-file local none", driver) }
