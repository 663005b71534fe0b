package kube

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PodObject has the fields of a Pod that matter here. The type in k8s.io/api
// would double the binary.
type PodObject struct {
	Metadata metav1.ObjectMeta
	Spec     PodSpec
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
