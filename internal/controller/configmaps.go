package controller

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// listedConfigMap is one of the chart's readConfigMaps. It has an informer of its own, because RBAC
// grants it by name, and because the manager would wait for ever for a cache that may not be filled.
type listedConfigMap struct {
	key      types.NamespacedName
	informer toolscache.SharedInformer
	// wasForbidden is set once the API server has refused a read. The informer keeps trying.
	wasForbidden atomic.Bool
}

// watchListedConfigMaps rebuilds the catalog whenever one of them comes, changes or goes.
func (c *Cluster) watchListedConfigMaps(mgr manager.Manager) error {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	for _, key := range c.names.ReadConfigMaps {
		byName := toolscache.NewListWatchFromClient(core.RESTClient(), "configmaps", key.Namespace, fields.OneTermEqualSelector("metadata.name", key.Name))
		listed := &listedConfigMap{key: key, informer: toolscache.NewSharedInformer(byName, &corev1.ConfigMap{}, 0)}
		_, err := listed.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { c.catalogJob.enqueue() },
			UpdateFunc: func(_, _ any) { c.catalogJob.enqueue() },
			DeleteFunc: func(any) { c.catalogJob.enqueue() },
		})
		if err := errors.Join(err, listed.informer.SetTransform(slim), listed.informer.SetWatchErrorHandlerWithContext(listed.onError), mgr.Add(listed)); err != nil {
			return err
		}
		c.listedConfigMaps = append(c.listedConfigMaps, listed)
	}
	return nil
}

// Start implements [manager.Runnable]. Like promptCache, it stops without waiting for the informer.
func (l *listedConfigMap) Start(ctx context.Context) error {
	go l.informer.RunWithContext(ctx)
	<-ctx.Done()
	return nil
}

func (l *listedConfigMap) onError(ctx context.Context, reflector *toolscache.Reflector, err error) {
	if !apierrors.IsForbidden(err) {
		toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
		return
	}
	l.wasForbidden.Store(true)
	logr.FromContextOrDiscard(ctx).Error(err, "Cannot read one of readConfigMaps: create its namespace, and run helm upgrade for the Role there",
		"configMap", l.key.String())
}

// get returns the ConfigMap as it was last seen, or nil.
func (l *listedConfigMap) get() *corev1.ConfigMap {
	cached, _, _ := l.informer.GetStore().GetByKey(l.key.String()) // A store in memory does not fail.
	configMap, _ := cached.(*corev1.ConfigMap)
	return configMap
}

// readListedConfigMaps returns those that exist and can be read. It first waits for each one's first
// answer, or a new replica would admit objects without the policies that name it.
func (c *Cluster) readListedConfigMaps(ctx context.Context) ([]*corev1.ConfigMap, error) {
	var configMaps []*corev1.ConfigMap
	for _, listed := range c.listedConfigMaps {
		if err := wait.PollUntilContextCancel(ctx, catchUpPoll, true, func(context.Context) (bool, error) {
			return listed.informer.HasSynced() || listed.wasForbidden.Load(), nil
		}); err != nil {
			return nil, fmt.Errorf("reading the ConfigMap %s: %w", listed.key, err)
		}
		if configMap := listed.get(); configMap != nil {
			configMaps = append(configMaps, configMap)
		}
	}
	return configMaps, nil
}

// awaitListedConfigMaps waits until the replica has seen them as they are stored now. One that it may
// not read must not keep it from leading.
func (c *Cluster) awaitListedConfigMaps(ctx context.Context) error {
	for _, listed := range c.listedConfigMaps {
		stored := metadataList(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		err := c.live.List(ctx, stored, client.InNamespace(listed.key.Namespace), client.MatchingFields{"metadata.name": listed.key.Name})
		if apierrors.IsForbidden(err) {
			continue
		} else if err != nil {
			return fmt.Errorf("reading the ConfigMap %s: %w", listed.key, err)
		}
		err = wait.PollUntilContextTimeout(ctx, catchUpPoll, maxCatchUp, true, func(context.Context) (bool, error) {
			var cached corev1.ConfigMapList
			if configMap := listed.get(); configMap != nil {
				cached.Items = append(cached.Items, *configMap)
			}
			return isNoOlder(&cached, stored), nil
		})
		// After a refusal, the informer can be a minute from its next try.
		if err != nil && !listed.wasForbidden.Load() {
			return fmt.Errorf("waiting for the watch of the ConfigMap %s to catch up, before writing as the leader: %w", listed.key, err)
		}
	}
	return nil
}
