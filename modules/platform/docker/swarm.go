package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/swarm"
)

// Swarm's plain data types.
type (
	SwarmNode     = swarm.Node
	Service       = swarm.Service
	ServiceSpec   = swarm.ServiceSpec
	ServiceMode   = swarm.ServiceMode
	Replicated    = swarm.ReplicatedService
	Annotations   = swarm.Annotations
	TaskSpec      = swarm.TaskSpec
	TaskContainer = swarm.ContainerSpec
	TaskNetwork   = swarm.NetworkAttachmentConfig
	TaskPlacement = swarm.Placement
	TaskRestart   = swarm.RestartPolicy
	TaskCondition = swarm.RestartPolicyCondition
	TaskResources = swarm.ResourceRequirements
	TaskLimit     = swarm.Limit
	TaskReserved  = swarm.Resources
	TaskDNS       = swarm.DNSConfig
	TaskDriver    = swarm.Driver
	Privileges    = swarm.Privileges
	EndpointSpec  = swarm.EndpointSpec
	ServicePort   = swarm.PortConfig
	PortProtocol  = swarm.PortConfigProtocol
)

// Task is one run of a service's container.
type Task struct{ swarm.Task }

// Ended reports whether the task's node has said that it is over. One whose node is silent may be running still.
func (t Task) Ended() bool {
	switch t.Status.State {
	case swarm.TaskStateComplete, swarm.TaskStateShutdown, swarm.TaskStateFailed, swarm.TaskStateRejected, swarm.TaskStateRemove:
		return true
	default:
		return false
	}
}

// Wanted reports whether Swarm has not given the task up.
func (t Task) Wanted() bool {
	return t.DesiredState == swarm.TaskStateRunning || t.DesiredState == swarm.TaskStateReady
}

// SwarmNodes lists the nodes of the swarm that this engine manages.
func (c *Client) SwarmNodes(ctx context.Context) ([]SwarmNode, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	return c.api.NodeList(ctx, swarm.NodeListOptions{})
}

// IsNoManager reports whether a call failed because the engine manages no swarm. The engine gives no code for it.
func IsNoManager(err error) bool {
	return err != nil && strings.Contains(err.Error(), "not a swarm manager")
}

// outOfSequence says that someone else changed the object since it was read.
func outOfSequence(err error) bool {
	return err != nil && strings.Contains(err.Error(), "out of sequence")
}

// ChangeSwarmNode changes a node's labels or availability, if change reports that there is anything to change.
func (c *Client) ChangeSwarmNode(ctx context.Context, id string, change func(*SwarmNode) bool) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return settle(ctx, func() (bool, error) {
		found, _, err := c.api.NodeInspectWithRaw(ctx, id)
		if found.Spec.Labels == nil {
			found.Spec.Labels = map[string]string{}
		}
		if err == nil && change(&found) {
			err = c.api.NodeUpdate(ctx, id, found.Version, found.Spec)
		}
		return outOfSequence(err), ignoreNotFound(err)
	})
}

// Services lists the services that have the labels.
func (c *Client) Services(ctx context.Context, labels Labels) ([]Service, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	return c.api.ServiceList(ctx, swarm.ServiceListOptions{Filters: labels.filter()})
}

// MeshedPorts returns those that any service publishes on every node.
func (c *Client) MeshedPorts(ctx context.Context) (ports []ServicePort, _ error) {
	services, err := c.Services(ctx, nil)
	for _, service := range services {
		ports = append(ports, slices.DeleteFunc(service.Endpoint.Ports, func(p ServicePort) bool { return p.PublishMode == swarm.PortConfigPublishModeHost })...)
	}
	return ports, err
}

// OwnedService inspects the service of that name, if it has the owner's labels.
func (c *Client) OwnedService(ctx context.Context, name string, owner Labels) (Service, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	found, _, err := c.api.ServiceInspectWithRaw(ctx, name, swarm.ServiceInspectOptions{})
	if err == nil && !owner.On(found.Spec.Labels) {
		return Service{}, fmt.Errorf("service %s: %w", name, ErrNotOurs)
	}
	return found, err
}

// EnsureService creates the service unless it exists. Its nodes pull with the login.
func (c *Client) EnsureService(ctx context.Context, spec ServiceSpec, owner Labels, login Login) (created bool, err error) {
	ctx, cancel := changing(ctx)
	defer cancel()
	var options swarm.ServiceCreateOptions
	if login != (Login{}) {
		options.EncodedRegistryAuth = login.header()
	}
	if _, err = c.api.ServiceCreate(ctx, spec, options); !IsConflict(err) {
		return err == nil, err
	}
	_, err = c.OwnedService(ctx, spec.Name, owner)
	return false, err
}

// ChangeService updates a service, if change reports that there is anything to change.
func (c *Client) ChangeService(ctx context.Context, name string, owner Labels, change func(*ServiceSpec) bool) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	return settle(ctx, func() (bool, error) {
		found, err := c.OwnedService(ctx, name, owner)
		if err == nil && change(&found.Spec) {
			_, err = c.api.ServiceUpdate(ctx, found.ID, found.Version, found.Spec, swarm.ServiceUpdateOptions{})
		}
		return outOfSequence(err), err
	})
}

// RemoveService returns before the service's tasks have stopped. Absent counts as removed.
func (c *Client) RemoveService(ctx context.Context, id string) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	// A manager of Engine 20.10 crashes if it deletes a spent task while it is removing that task's service.
	err := settle(ctx, func() (bool, error) { return c.hasSpentTask(ctx, id) })
	if err == nil {
		err = c.api.ServiceRemove(ctx, id)
	}
	return ignoreNotFound(err)
}

// hasSpentTask reports whether Swarm is about to delete a task that was scaled away, as it does within 250 ms of its end.
func (c *Client) hasSpentTask(ctx context.Context, id string) (bool, error) {
	service, _, err := c.api.ServiceInspectWithRaw(ctx, id, swarm.ServiceInspectOptions{})
	if err != nil {
		return false, err
	}
	replicated := service.Spec.Mode.Replicated
	halted := replicated != nil && replicated.Replicas != nil && *replicated.Replicas == 0
	tasks, err := c.TasksOf(ctx, id)
	return slices.ContainsFunc(tasks, func(task Task) bool {
		scaledAway := task.DesiredState == swarm.TaskStateRemove || halted && task.Wanted()
		return scaledAway && (task.Ended() || task.NodeID == "")
	}), err
}

// Tasks lists the tasks of the services that have the labels, those of removed services too.
func (c *Client) Tasks(ctx context.Context, labels Labels) ([]Task, error) {
	return c.tasks(ctx, labels.filter())
}

// TasksOf is quicker than Tasks, for one service that exists.
func (c *Client) TasksOf(ctx context.Context, serviceID string) ([]Task, error) {
	return c.tasks(ctx, filters.NewArgs(filters.Arg("service", serviceID)))
}

func (c *Client) tasks(ctx context.Context, filter filters.Args) ([]Task, error) {
	ctx, cancel := reading(ctx)
	defer cancel()
	found, err := c.api.TaskList(ctx, swarm.TaskListOptions{Filters: filter})
	tasks := make([]Task, len(found))
	for i, task := range found {
		tasks[i] = Task{task}
	}
	return tasks, err
}

// SwarmFile is a secret or a config, and how a container mounts it.
type SwarmFile struct {
	Name    string
	Secret  bool
	Labels  Labels
	Content []byte

	Target, UID, GID string
	Mode             uint32
}

// GiveFile makes the secret or config unless it exists, and adds it to the container.
func (c *Client) GiveFile(ctx context.Context, file SwarmFile, to *TaskContainer) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	named, mode := Annotations{Name: file.Name, Labels: file.Labels}, os.FileMode(file.Mode)
	if file.Secret {
		_, notMade := c.api.SecretCreate(ctx, swarm.SecretSpec{Annotations: named, Data: file.Content})
		found, _, err := c.api.SecretInspectWithRaw(ctx, file.Name)
		to.Secrets = append(to.Secrets, &swarm.SecretReference{
			SecretID: found.ID, SecretName: file.Name, File: &swarm.SecretReferenceFileTarget{Name: file.Target, UID: file.UID, GID: file.GID, Mode: mode},
		})
		return file.check(found.Spec.Labels, notMade, err)
	}
	_, notMade := c.api.ConfigCreate(ctx, swarm.ConfigSpec{Annotations: named, Data: file.Content})
	found, _, err := c.api.ConfigInspectWithRaw(ctx, file.Name)
	to.Configs = append(to.Configs, &swarm.ConfigReference{
		ConfigID: found.ID, ConfigName: file.Name, File: &swarm.ConfigReferenceFileTarget{Name: file.Target, UID: file.UID, GID: file.GID, Mode: mode},
	})
	return file.check(found.Spec.Labels, notMade, err)
}

func (f SwarmFile) check(has map[string]string, notMade, notFound error) error {
	if notFound != nil {
		return cmp.Or(notMade, notFound)
	} else if !f.Labels.On(has) {
		return fmt.Errorf("%s: %w", f.Name, ErrNotOurs)
	}
	return nil
}

// RemoveFiles removes the secrets and configs that have the labels, and that no service uses.
func (c *Client) RemoveFiles(ctx context.Context, labels Labels) error {
	ctx, cancel := changing(ctx)
	defer cancel()
	secrets, noSecrets := c.api.SecretList(ctx, swarm.SecretListOptions{Filters: labels.filter()})
	configs, noConfigs := c.api.ConfigList(ctx, swarm.ConfigListOptions{Filters: labels.filter()})
	failures := []error{noSecrets, noConfigs}
	for _, secret := range secrets {
		failures = append(failures, c.api.SecretRemove(ctx, secret.ID))
	}
	for _, config := range configs {
		failures = append(failures, c.api.ConfigRemove(ctx, config.ID))
	}
	return errors.Join(slices.DeleteFunc(failures, func(err error) bool {
		return IsNotFound(err) || err != nil && strings.Contains(err.Error(), "is in use by")
	})...)
}
