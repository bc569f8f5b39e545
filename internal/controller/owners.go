package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	builtin "github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	// Together these bound the cache at 16 MiB. An ordinary entry has a few hundred bytes.
	maxOwners       = 512
	maxWrittenBytes = 32 << 10
	// ownerLifetime is how long an edit can go unseen that makes no new ReplicaSet or revision, such as
	// writing out a default. failureLifetime keeps a rollout from repeating a failed read for every Pod.
	ownerLifetime   = 10 * time.Second
	failureLifetime = time.Second
	// maxOwnerReads bounds the memory of the workloads that are being read.
	maxOwnerReads = 8
	// maxNamespaceReads leaves the other namespaces room, however many owners the Pods of one name.
	maxNamespaceReads = 2
)

// madeBy gives the workload that makes each kind of workload.
var madeBy = map[string]schema.GroupKind{
	"ReplicaSet": {Group: "apps", Kind: "Deployment"},
	"Job":        {Group: "batch", Kind: "CronJob"},
}

// Owners reads what the authors of workloads wrote in their pod templates, and remembers it briefly.
// Nothing is watched: most workloads are never asked about.
type Owners struct {
	client  dynamic.Interface
	known   *cache.LRUExpireCache
	reading singleflight.Group
	slots   *fair.Semaphore
}

// ownerRead is the outcome of reading one owner.
type ownerRead struct {
	written []byte
	err     error
}

// NewOwners makes no request yet.
func NewOwners(config *rest.Config) (*Owners, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Owners{client: client, known: cache.NewLRUExpireCache(maxOwners), slots: fair.NewSemaphore(maxOwnerReads, maxNamespaceReads)}, nil
}

// WrittenPodTemplate fits LookUpOwner in [templates.Request]. With a context that has ended, it answers
// from memory or fails. A nil Owners reads nothing.
func (o *Owners) WrittenPodTemplate(ctx context.Context, owner templates.Owner) ([]byte, error) {
	if o == nil {
		return nil, nil
	}
	if known, ok := o.known.Get(owner); ok {
		return known.(ownerRead).written, known.(ownerRead).err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A controller creates its Pods in batches, which share one read. It outlives a caller that gives up.
	shared := o.reading.DoChan(fmt.Sprintf("%q", owner), func() (any, error) {
		return o.readAndRemember(context.WithoutCancel(ctx), owner), nil
	})
	select {
	case result := <-shared:
		return result.Val.(ownerRead).written, result.Val.(ownerRead).err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (o *Owners) readAndRemember(ctx context.Context, owner templates.Owner) ownerRead {
	ctx, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	written, err := o.read(ctx, owner)
	lifetime := ownerLifetime
	if err != nil {
		lifetime = failureLifetime
		logr.FromContextOrDiscard(ctx).Error(err, "Cannot read a Pod's workload, so templates replace its written defaults",
			"kind", owner.Kind, "namespace", owner.Namespace)
	}
	result := ownerRead{written: written, err: err}
	o.known.Add(owner, result, lifetime)
	return result
}

func (o *Owners) read(ctx context.Context, owner templates.Owner) ([]byte, error) {
	release, err := o.slots.Acquire(ctx, owner.Namespace, 1)
	if err != nil {
		return nil, err
	}
	defer release()
	direct, err := o.get(ctx, owner)
	if direct == nil {
		return nil, err
	}
	written := direct.written()
	if maker, isMade := direct.maker(owner.Namespace); isMade && written == nil {
		top, err := o.get(ctx, maker)
		if err != nil {
			return nil, err
		}
		if top != nil {
			written = top.written()
		}
	}
	madeFrom := direct.object.At(direct.holder.Path...)
	if owner.Kind == "StatefulSet" && !holdsRevision(direct.object, owner.Revision) {
		madeFrom = nil
	}
	if written = authorship.WithPlacementOf(written, madeFrom); written == nil {
		return nil, nil
	}
	data := written.Append(nil)
	if len(data) > maxWrittenBytes {
		return nil, errors.New("what its pod template shows is over the limit of 32 KiB")
	}
	return data, nil
}

// holdsRevision reports whether a StatefulSet's template is that of a revision. It also makes Pods of
// an earlier one. Its controller writes the status only after it has made a new revision's first Pod.
func holdsRevision(statefulSet *jsontree.Node, revision string) bool {
	status := statefulSet.Get("status")
	if status.TextOf("observedGeneration") == statefulSet.At("metadata", "generation").Text() {
		return revision == status.TextOf("updateRevision")
	}
	return revision != "" && revision != status.TextOf("updateRevision") && revision != status.TextOf("currentRevision")
}

// workload is a stored object of one of the built-in kinds that make Pods.
type workload struct {
	holder     kube.Holder
	object     *jsontree.Node
	controller *metav1.OwnerReference
}

// get returns nil if the owner is gone, or if another object has taken its name.
func (o *Owners) get(ctx context.Context, owner templates.Owner) (*workload, error) {
	holder, isWorkload := kube.WorkloadOf(schema.GroupKind{Group: owner.Group, Kind: owner.Kind})
	// The Pod has not been validated yet, so the name can be any text.
	if !isWorkload || owner.Namespace == "" || len(content.IsDNS1123Subdomain(owner.Name)) > 0 {
		return nil, nil
	}
	resource := schema.GroupVersionResource{Group: holder.Group, Version: "v1", Resource: holder.Resource}
	stored, err := o.client.Resource(resource).Namespace(owner.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && string(stored.GetUID()) != owner.UID {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := stored.MarshalJSON()
	if err != nil {
		return nil, err
	}
	object, err := jsontree.Parse(data)
	if err != nil {
		return nil, err
	}
	return &workload{holder: holder, object: object, controller: metav1.GetControllerOf(stored)}, nil
}

func (w *workload) written() *jsontree.Node {
	kind := builtin.Builtin(w.holder.Group, w.holder.Kind)
	return authorship.WrittenPodTemplate(w.object, kube.ShapeOf(kind, "v1"), w.holder.Path)
}

// maker returns the Deployment of a ReplicaSet, or the CronJob of a Job.
func (w *workload) maker(namespace string) (templates.Owner, bool) {
	if w.controller == nil {
		return templates.Owner{}, false
	}
	kind := schema.FromAPIVersionAndKind(w.controller.APIVersion, w.controller.Kind).GroupKind()
	maker := templates.Owner{Namespace: namespace, Group: kind.Group, Kind: kind.Kind, Name: w.controller.Name, UID: string(w.controller.UID)}
	return maker, madeBy[w.holder.Kind] == kind
}

// ReadOwners lets the replica read Pods' workloads. Call it before the manager starts.
func (c *Cluster) ReadOwners() (err error) {
	c.owners, err = NewOwners(c.config)
	return err
}

// WrittenPodTemplate is [Owners.WrittenPodTemplate]. It shows nothing unless ReadOwners was called.
func (c *Cluster) WrittenPodTemplate(ctx context.Context, owner templates.Owner) ([]byte, error) {
	return c.owners.WrittenPodTemplate(ctx, owner)
}
