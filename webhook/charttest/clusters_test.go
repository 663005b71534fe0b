package charttest_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// These tests see only rendered objects, for clusters and tools that do not run here.

const byWebhook = "--set=injection.method=webhook"

// objects returns the manifests of one kind. It fails if there is none, or if one has a field that the kind lacks.
func objects[T any](t *testing.T, manifests, kind string) (all []T) {
	t.Helper()
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		if !strings.Contains(document, "\nkind: "+kind+"\n") {
			continue
		}
		var object T
		if err := yaml.UnmarshalStrict([]byte(document), &object); err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		all = append(all, object)
	}
	if len(all) == 0 {
		t.Fatalf("there is no %s", kind)
	}
	return all
}

func TestTheWebhookIsOutOfTheAgentsReach(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"":                               "launcher-system",
		"agentNamespaces: [a, jenkins]":  "launcher-system",
		"agentNamespaces: [a]":           "jenkins",
		"webhook: {namespace: platform}": "platform",
		"webhook: {certManager: true}":   "launcher-system",
	} {
		out := render(t, values, byWebhook, "--namespace=jenkins")
		for document := range strings.SplitSeq(out, "\n---\n") {
			var object metav1.PartialObjectMetadata
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				t.Fatal(err)
			}
			if object.Name == "launcher-webhook" && object.Namespace != want {
				t.Errorf("with %q the %s is in %q", values, object.Kind, object.Namespace)
			}
		}
		service := objects[admissionv1.MutatingWebhookConfiguration](t, out, "MutatingWebhookConfiguration")[0].Webhooks[0].ClientConfig.Service
		if service.Namespace != want || strings.Contains(out, "\nkind: Namespace\n") == (want == "jenkins") {
			t.Errorf("with %q the API server calls %s, or the wrong namespace is created", values, service.Namespace)
		}
		if strings.Contains(out, "\nkind: Secret\n") {
			t.Errorf("with %q the release holds a Secret", values)
		}
	}
}

func TestTheWebhookTakesItsValues(t *testing.T) {
	t.Parallel()
	out := render(t, `webhook: {hostNetwork: true, port: 9443, priorityClassName: high, nodeSelector: {pool: system},
  resources: {limits: {memory: 1Gi}}}`, byWebhook)
	deployment := objects[appsv1.Deployment](t, out, "Deployment")[0].Spec
	pod := deployment.Template.Spec
	container := pod.Containers[0]
	for what, holds := range map[string]bool{
		"hostNetwork":       pod.HostNetwork && deployment.Strategy.RollingUpdate.MaxSurge.IntValue() == 0,
		"port":              container.Ports[0].ContainerPort == 9443 && slices.Contains(container.Args, "-listen=:9443"),
		"priorityClassName": pod.PriorityClassName == "high",
		"nodeSelector":      maps.Equal(pod.NodeSelector, map[string]string{"pool": "system", "kubernetes.io/os": "linux"}),
		"resources":         container.Resources.Limits.Memory().String() == "1Gi" && container.Resources.Requests == nil,
	} {
		if !holds {
			t.Errorf("the Deployment does not follow webhook.%s: %+v", what, deployment)
		}
	}
}

func TestWhatAKSNeeds(t *testing.T) {
	t.Parallel()
	configuration := objects[admissionv1.MutatingWebhookConfiguration](t, render(t, "", byWebhook), "MutatingWebhookConfiguration")[0]
	if configuration.Annotations["admissions.enforcer/disabled"] != "true" {
		t.Errorf("AKS may rewrite the configuration: %v", configuration.Annotations)
	}
}

func TestNoMeshJoinsTheChartsPods(t *testing.T) {
	t.Parallel()
	out := render(t, "", byWebhook)
	pods := []metav1.ObjectMeta{objects[appsv1.Deployment](t, out, "Deployment")[0].Spec.Template.ObjectMeta}
	for _, job := range objects[batchv1.Job](t, out, "Job") {
		pods = append(pods, job.Spec.Template.ObjectMeta)
	}
	for _, pod := range objects[corev1.Pod](t, out, "Pod") {
		pods = append(pods, pod.ObjectMeta)
	}
	for _, pod := range pods {
		if pod.Labels["sidecar.istio.io/inject"] != "false" || pod.Annotations["linkerd.io/inject"] != "disabled" {
			t.Errorf("a mesh may join %+v", pod)
		}
	}
}

func TestEachRenderingIsTheSame(t *testing.T) {
	t.Parallel()
	if first, second := render(t, "", byWebhook), render(t, "", byWebhook); first != second {
		t.Error("Argo CD would never see the release in sync")
	}
}

func TestNoJobRunsUnlessPodsAreInjected(t *testing.T) {
	t.Parallel()
	for _, value := range []string{"mode=audit", "percent=0", "enabled=false", "checks=false"} {
		if strings.Contains(render(t, "", "--set=injection."+value), "\nkind: Job\n") {
			t.Errorf("injection.%s needs a pod", value)
		}
	}
}
