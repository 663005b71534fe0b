// Package cluster follows the webhook's own two objects in the API server: its policy and its configuration.
package cluster

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

// repeatPeriod is how soon a handler that has failed gets another try. It costs no request.
const repeatPeriod = 5 * time.Second

// Follow gives the named object to handle after each change, and again every few seconds. Calls never overlap.
// It returns once the present state has been handled, and goes on until ctx ends. The object need not exist.
func Follow(
	ctx context.Context, objects dynamic.ResourceInterface, name string, handle func(*unstructured.Unstructured),
) error {
	byName := fields.OneTermEqualSelector("metadata.name", name).String()
	deliver := func(object any) {
		handle(object.(*unstructured.Unstructured).DeepCopy())
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				options.FieldSelector = byName
				return objects.List(ctx, options)
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.FieldSelector = byName
				return objects.Watch(ctx, options)
			},
		},
		ObjectType:   &unstructured.Unstructured{},
		ResyncPeriod: repeatPeriod,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    deliver,
			UpdateFunc: func(_, object any) { deliver(object) },
		},
	})
	go informer.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return ctx.Err()
}
