package uses

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

var (
	cronJobKind     = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
	volumeClaimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}
)

// embedded is a part of an object, other than a pod template, whose metadata a controller gives to what it makes.
type embedded struct {
	at       string
	metadata *jsontree.Node
	// made is the object that the controller creates of it, and nil if the part only adds to a Pod.
	made *jsontree.Node
}

// embeddedIn lets a suspended CronJob depend on a template for Jobs, and an empty StatefulSet on one for volume claims.
func embeddedIn(object *jsontree.Node) (parts []embedded) {
	add := func(at string, part *jsontree.Node, kind schema.GroupKind) {
		made := part.With("apiVersion", jsontree.NewString(kind.WithVersion("v1").GroupVersion().String())).With("kind", jsontree.NewString(kind.Kind))
		parts = append(parts, embedded{at: at, metadata: part.Get("metadata"), made: made})
	}
	spec := object.Get("spec")
	switch kube.KindOf(object).GroupKind() {
	case cronJobKind:
		add("spec.jobTemplate", spec.Get("jobTemplate"), jobKind)
	case claimKind:
		parts = append(parts, embedded{at: "spec.additionalPodMetadata", metadata: spec.Get("additionalPodMetadata")})
	}
	for _, patch := range kube.ShardPatches(object) {
		parts = append(parts, embedded{at: "spec.shardPatches[*]", metadata: patch.Get("metadata")})
	}
	for i, claim := range spec.Get("volumeClaimTemplates").Items() {
		if claim.Kind() == jsontree.Object {
			add(fmt.Sprintf("spec.volumeClaimTemplates[%d]", i), claim, volumeClaimKind)
		}
	}
	return parts
}
