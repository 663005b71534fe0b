package policy

import "time"

// Pod has the fields of a core/v1 Pod that matter here. The type in k8s.io/api would double the binary.
type Pod struct {
	Kind     string
	Metadata Metadata
	Spec     PodSpec
}

// Metadata is part of a meta/v1 ObjectMeta.
type Metadata struct {
	UID                        string
	Annotations                map[string]string
	OwnerReferences            []Owner
	DeletionTimestamp          *time.Time
	DeletionGracePeriodSeconds *int64
}

// Owner is part of a meta/v1 OwnerReference.
type Owner struct {
	Kind, Name string
	Controller bool
}

// PodSpec is part of a core/v1 PodSpec.
type PodSpec struct {
	RestartPolicy                 string
	TerminationGracePeriodSeconds *int64
	Containers, InitContainers    []Container
}

// Container is part of a core/v1 Container.
type Container struct {
	Name               string
	RestartPolicy      string
	RestartPolicyRules []RestartRule
}

// RestartRule is a core/v1 ContainerRestartRule. Each of its actions restarts the container.
type RestartRule struct {
	ExitCodes struct {
		Operator string
		Values   []int
	}
}
