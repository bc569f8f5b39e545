package update

import (
	"slices"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// takenOver lists the fields that a template may set on a new object, and that controllers own from
// then on. To put one back would stop a Pod from being scheduled, or an object from being deleted.
var takenOver = [][]string{
	{"metadata", "finalizers"},
	{"spec", "schedulingGates"},
	{"spec", "nodeName"},
	suspendPath,
}

var (
	suspendPath  = []string{"spec", "suspend"}
	replicasPath = []string{"spec", "replicas"}
	appliedPath  = []string{"metadata", "annotations", v1alpha1.AppliedAnnotation}
)

// LeaveToControllers returns the result with the write's values in the fields that controllers own.
func LeaveToControllers(stored, write, result *jsontree.Node, shape kube.Shape) *jsontree.Node {
	// A controller edits what it has read, so it keeps the applied annotation. A write without it is a
	// whole manifest, which does not mean to remove what the stored object still has from a template.
	isWholeManifest := write.At(appliedPath...) == nil
	paths := takenOver
	if shape.IsBuiltin() && shape.Kind() == "Job" {
		// A queue edits the gates of a suspended Job's Pods before it lets the Job start.
		paths = append(slices.Clip(paths), []string{"spec", "template", "spec", "schedulingGates"})
	}
	for _, path := range paths {
		at, value := shapeAt(shape, path), write.At(path...)
		// Many charts spell out suspend: false, and a sync of one is no controller's doing either.
		if isWholeManifest || slices.Equal(path, suspendPath) && authorship.IsSyncedAgain(stored, write, path...) {
			value = withoutRemoved(at, stored.At(path...), value, result.At(path...))
		}
		result = result.WithAt(path, value)
	}
	// An autoscaler's value survives every write that does not set another.
	if replicas := write.At(replicasPath...); jsontree.Equal(replicas, stored.At(replicasPath...)) {
		result = result.WithAt(replicasPath, replicas)
	}
	return result
}

// withoutRemoved keeps of a template's value only what the stored object still has.
func withoutRemoved(shape kube.Shape, stored, write, result *jsontree.Node) *jsontree.Node {
	if result.Kind() != jsontree.Array {
		if jsontree.Equal(result, stored) {
			return result
		}
		return write
	}
	inStored, inWrite := shape.Pair(result, stored), shape.Pair(result, write)
	items := slices.Clone(result.Items())
	for i := range items {
		if inStored[i] == nil && inWrite[i] == nil {
			items[i] = nil
		}
	}
	return listOf(result, items)
}

func shapeAt(shape kube.Shape, path []string) kube.Shape {
	for _, key := range path {
		shape = shape.Field(key)
	}
	return shape
}
