package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/webhook/policy"
	"github.com/jnlp-launcher/jnlp-launcher/webhook/server"
)

func newClient() (*dynamic.DynamicClient, error) {
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, err
	}
	return dynamic.NewForConfig(config)
}

// followPolicy gives the server each new policy in the webhook's ConfigMap.
// The kubelet would take a minute to update the file, and a new pod needs an image, a node and room in a quota.
func followPolicy(ctx context.Context, s *server.Server, current string, log *slog.Logger) error {
	client, err := newClient()
	if err != nil {
		return err
	}
	configMaps := client.Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).Namespace(*namespace)
	return cluster.Follow(ctx, configMaps, *name, func(configMap *unstructured.Unstructured) {
		manifest, _, _ := unstructured.NestedString(configMap.Object, "data", "policy.yaml") // an empty one does not compile
		if manifest == current {
			return
		}
		current = manifest
		compiled, err := policy.Compile([]byte(manifest))
		if err != nil {
			log.Error("cannot compile the new policy, so the former one stays", "error", err)
			return
		}
		s.SetPolicy(compiled)
		log.Info("loaded a new policy")
	})
}

// makeCertificate makes this pod's certificate, and keeps it in the webhook's configuration.
// The server is ready only while that succeeds.
func makeCertificate(ctx context.Context, s *server.Server, log *slog.Logger) (*tls.Certificate, error) {
	client, err := newClient()
	if err != nil {
		return nil, err
	}
	identity, err := cluster.NewIdentity(fmt.Sprintf("%s.%s.svc", *name, *namespace))
	if err != nil {
		return nil, err
	}
	configurations := client.Resource(admissionv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"))
	err = cluster.Follow(ctx, configurations, *configuration, func(object *unstructured.Unstructured) {
		err := identity.Publish(ctx, configurations, object)
		s.SetReady(err == nil)
		if err != nil && !apierrors.IsConflict(err) { // the other's change comes here next
			log.Error("cannot add this pod's certificate to the caBundle", "configuration", *configuration, "error", err)
		}
	})
	return &identity.Certificate, err
}
