package drift

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// maxOwnerDepth ends a loop of owner references.
const maxOwnerDepth = 10

var (
	jobKind     = schema.GroupKind{Group: "batch", Kind: "Job"}
	cronJobKind = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	restartable = []schema.GroupKind{{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"}}
)

// Owner is the top of an object's chain of controllers: the object itself if it has none.
type Owner struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o Owner) kind() schema.GroupKind { return schema.GroupKind{Group: o.Group, Kind: o.Kind} }

type owners struct {
	client metadata.Interface
	mapper meta.RESTMapper
	tops   map[Owner]topOwner
}

// topOwner has no UID if the owner is gone or cannot be read.
type topOwner struct {
	Owner
	uid types.UID
}

// topOf clones its strings, which would otherwise keep the whole object in memory.
func (o *owners) topOf(ctx context.Context, object *jsontree.Node) (Owner, types.UID) {
	namespace := object.At("metadata", "namespace").Text()
	named := func(typed *jsontree.Node, name string) Owner {
		kind := kube.KindOf(typed)
		return Owner{strings.Clone(kind.Group), strings.Clone(kind.Kind), strings.Clone(namespace), strings.Clone(name)}
	}
	for _, reference := range object.At("metadata", "ownerReferences").Items() {
		if reference.Get("controller").IsTrue() {
			top := o.climb(ctx, named(reference, reference.Get("name").Text()), maxOwnerDepth)
			return top.Owner, top.uid
		}
	}
	return named(object, object.At("metadata", "name").Text()), types.UID(strings.Clone(object.At("metadata", "uid").Text()))
}

// climb stops at an owner that it cannot read, which still groups what is beneath it.
func (o *owners) climb(ctx context.Context, owner Owner, depth int) topOwner {
	if top, known := o.tops[owner]; known {
		return top
	}
	top := topOwner{Owner: owner}
	if mapping, err := o.mapper.RESTMapping(owner.kind()); err == nil && depth > 0 {
		if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
			top.Namespace = ""
		}
		if stored, err := o.client.Resource(mapping.Resource).Namespace(top.Namespace).Get(ctx, top.Name, metav1.GetOptions{}); err == nil {
			top.uid = stored.UID
			if above := metav1.GetControllerOf(stored); above != nil {
				group := schema.FromAPIVersionAndKind(above.APIVersion, above.Kind).Group
				top = o.climb(ctx, Owner{group, above.Kind, top.Namespace, above.Name}, depth-1)
			}
		}
	}
	o.tops[owner] = top
	return top
}
