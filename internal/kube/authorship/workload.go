package authorship

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// A controller sends its Pod with the defaults filled in, so the Pod cannot show which of them its
// author wrote. The workload can. This file boils a workload down to that evidence, and reads it.

// placementFields are one value each in managedFields, so a Pod does not show which of their
// entries a plugin added. The template that the Pod was made from does, whatever tool wrote it.
var placementFields = []string{"nodeSelector", "tolerations"}

// WrittenPodTemplate returns the part of a stored workload's pod template that its author wrote,
// going by the Apply entries of managedFields and by the last-applied annotation. It returns nil if
// neither shows anything. Of the lists only containers and ports are kept: no other has items whose
// defaults a template can replace, and env and args may hold secrets.
func WrittenPodTemplate(workload *jsontree.Node, shape kube.Shape, podTemplateAt []string) *jsontree.Node {
	r := records{stored: workload, lastApplied: lastAppliedOf(workload), shape: shape}
	for _, entry := range workload.At("metadata", "managedFields").Items() {
		if set := entry.Get("fieldsV1"); set != nil && entry.Get("operation").Text() == "Apply" {
			r.applied = append(r.applied, set)
		}
	}
	for _, key := range podTemplateAt {
		r = r.field(key)
	}
	spec := r.field("spec").written()
	if spec == nil {
		return nil
	}
	return jsontree.NewObject().With("spec", spec)
}

// WithPlacementOf gives the result of [WrittenPodTemplate] the node selector and the tolerations of the
// template that a Pod was made from. Both are then present, if only empty. A nil template takes them out.
func WithPlacementOf(written, podTemplate *jsontree.Node) *jsontree.Node {
	for _, key := range placementFields {
		value := podTemplate.At("spec", key)
		if value == nil && podTemplate != nil {
			value = jsontree.NewObject()
		}
		if value != nil || written.At("spec", key) != nil {
			written = written.WithAt([]string{"spec", key}, value)
		}
	}
	return written
}

// records is one position in a stored workload, and in what says who wrote it.
type records struct {
	stored, lastApplied *jsontree.Node
	applied             []*jsontree.Node
	shape               kube.Shape
}

func (r records) field(key string) records {
	next := records{stored: r.stored.Get(key), lastApplied: r.lastApplied.Get(key), shape: r.shape.Field(key)}
	for _, set := range r.applied {
		if child := set.Get("f:" + key); child != nil {
			next.applied = append(next.applied, child)
		}
	}
	return next
}

func (r records) item(item *jsontree.Node, index int) records {
	next := records{stored: item, lastApplied: Follow(r.lastApplied, kube.Path{{Item: item, Index: index}}), shape: r.shape.Item()}
	for _, set := range r.applied {
		if child := managedItem(set, item); child != nil {
			next.applied = append(next.applied, child)
		}
	}
	return next
}

func (r records) written() *jsontree.Node {
	isApplied := len(r.applied) > 0
	switch {
	case !isApplied && r.lastApplied.IsNull():
		return nil
	case r.stored == nil:
		return r.droppedZero()
	case r.stored.Kind() == jsontree.Object:
		return r.writtenMembers()
	case r.stored.Kind() == jsontree.Array:
		return r.writtenItems()
	case isApplied:
		return r.stored
	}
	return r.lastApplied
}

// droppedZero returns the false or 0 that was written here and that the API server did not store.
func (r records) droppedZero() *jsontree.Node {
	served := r.shape.Served()
	// The annotation outlives a later edit that removes the field.
	if served == nil || !served.OmitsZero || len(r.applied) == 0 && !r.shape.Drops(r.lastApplied) {
		return nil
	}
	switch served.Type {
	case schema.Boolean:
		return jsontree.NewBool(false)
	case schema.Integer:
		return jsontree.NewInt(0)
	default:
		return nil
	}
}

func (r records) writtenMembers() *jsontree.Node {
	var keys []string
	for _, member := range r.lastApplied.Members() {
		keys = append(keys, member.Key)
	}
	for _, set := range r.applied {
		for _, member := range set.Members() {
			if key, isField := strings.CutPrefix(member.Key, "f:"); isField {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	var members []jsontree.Member
	for _, key := range slices.Compact(keys) {
		if value := r.field(key).written(); value != nil {
			members = append(members, jsontree.Member{Key: key, Value: value})
		}
	}
	return jsontree.NewObject(members...)
}

func (r records) writtenItems() *jsontree.Node {
	if !r.shape.List().Containers && r.shape.FieldID().Name != "ports" {
		return nil
	}
	return r.stored.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		// Follow finds an item by its name, or else by its position, so every item keeps both.
		written := r.item(item, i).written()
		if written == nil {
			written = jsontree.NewObject()
		}
		return written.With("name", item.Get("name"))
	})
}

// inWorkload returns what the workload that made the Pod has at a path, or nil. The first call may
// cost a read from the cluster, so it comes after all other evidence.
func (a *Author) inWorkload(path kube.Path) *jsontree.Node {
	// A debug container never comes from the workload.
	if a.circumstances == nil || len(path) < 2 || path[0].Key != "spec" || path[1].Key == "ephemeralContainers" {
		return nil
	}
	return Follow(a.circumstances.WrittenPodTemplate(), path)
}

// wroteInWorkload reports whether the Pod's workload shows that its author wrote this value, or a
// false or 0 that has turned into it. The value must match, because the workload may have been edited
// since the Pod's ReplicaSet or Job was made. An empty string does not count: charts print it for "not set".
func (a *Author) wroteInWorkload(at kube.Shape, path kube.Path, value *jsontree.Node) bool {
	written := a.inWorkload(path)
	if written.IsNull() || !written.IsOwn() {
		return false
	}
	if at.Drops(written) {
		return written.Kind() != jsontree.String
	}
	return value != nil && at.Same(written, value)
}
