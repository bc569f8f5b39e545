package kube

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Dropped is a value of a template or an override that the API server would not keep.
type Dropped struct {
	Path        Path
	Origin      *jsontree.Origin
	Reason, Fix string
}

// Dropper takes out of a tree what templates and overrides wrote and the API server would not keep:
// a field that its schema or this version of the kind lacks, or that a feature gate hides. What
// depends on such a field goes with it. The object's own values always stay.
type Dropper struct {
	// Version is that of the object's kind, for messages.
	Version string
	// Skip picks the scalars whose type is not known yet. It may be nil.
	Skip func(*jsontree.Node) bool
	// Dropped holds what has been taken out so far.
	Dropped []Dropped

	// lostVolumes outlasts one call, because an override may mount a volume that a template lost.
	lostVolumes []string
}

// Object returns a whole or a partial object without the values that would be dropped.
func (d *Dropper) Object(object *jsontree.Node, shape Shape) *jsontree.Node {
	return d.Value(object, shape, make(Path, 0, 12))
}

// Value is [Dropper.Object] for the value at a path. It returns nil if nothing of the value is left.
func (d *Dropper) Value(node *jsontree.Node, shape Shape, path Path) *jsontree.Node {
	if node.IsScalar() || !node.IsTouched() {
		return node
	}
	var kept *jsontree.Node
	if node.Kind() == jsontree.Array {
		kept = d.list(node, shape, path)
	} else {
		kept = d.members(node, shape.Seeing(node), path)
	}
	// An empty map says nothing, except as a volume's source: emptyDir: {}.
	if kept != node && kept.Len() == 0 && !node.IsOwn() && shape.field.Owner != "core/v1.Volume" {
		return nil
	}
	// A projection of nothing would mount an empty folder over the image's own.
	if kept != node && shape.field == (FieldID{"core/v1.Volume", "projected"}) && kept.Get("sources") == nil && !node.IsOwn() {
		return nil
	}
	return kept
}

// Drops reports whether a template's value would be dropped at one key of the map at path, and records it.
func (d *Dropper) Drops(parent Shape, path Path, key string, value *jsontree.Node) bool {
	reason, fix := d.whyDropped(parent, path, key, value)
	if reason != "" {
		d.Dropped = append(d.Dropped, Dropped{Path: path.With(key), Origin: value.Origin(), Reason: reason, Fix: fix})
	}
	return reason != ""
}

func (d *Dropper) whyDropped(parent Shape, path Path, key string, value *jsontree.Node) (reason, fix string) {
	field := FieldID{parent.TypeName(), key}
	gate := parent.server.disabledGateOf(field)
	const otherVersion = "remove it, or write the objects in a version that takes it"
	switch {
	case parent.rules.ServerLacks(key):
		return "this cluster's API server has no such field", "remove it, or upgrade the cluster"
	case gate != "" && parent.inPod && (field != containerRestartPolicy || !mayMakeSidecar(path, value)):
		return "the feature gate " + gate + " is off in this cluster", "remove it, or turn the gate on"
	case parent.served.Prunes(key):
		return parent.kind + " " + d.Version + " has no such field", otherVersion
	case (d.Skip == nil || !d.Skip(value)) && !parent.served.Child(key).Takes(value):
		return parent.kind + " " + d.Version + " takes " + parent.served.Child(key).Type.String() + " there", otherVersion
	}
	return "", ""
}

// mayMakeSidecar takes the path of a container, and its restartPolicy, which may yet be computed.
func mayMakeSidecar(container Path, policy *jsontree.Node) bool {
	isInit := len(container) >= 2 && container[len(container)-2].Key == "initContainers"
	return isInit && policy.Text() != "Never" && policy.Text() != "OnFailure"
}

func (d *Dropper) members(node *jsontree.Node, shape Shape, path Path) *jsontree.Node {
	kept := node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if !value.IsTouched() {
			return value
		}
		if value.IsOwn() || !d.Drops(shape, path, key, value) {
			if rest := d.Value(value, shape.Field(key), append(path, Step{Key: key})); rest != nil {
				return rest
			}
		}
		if node.IsOwn() {
			return node.Base().Get(key)
		}
		return nil
	})
	if shape.IsPodSpec() && len(d.lostVolumes) > 0 {
		return d.withoutLostMounts(kept)
	}
	return kept
}

// withItsSource names what goes when an item of these types has lost all but its name.
var withItsSource = map[string]string{
	"core/v1.Volume": ", so the volume and its mounts are left out too",
	"core/v1.EnvVar": ", so the variable is left out too",
}

func (d *Dropper) list(list *jsontree.Node, shape Shape, path Path) *jsontree.Node {
	shape = shape.Item()
	return list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		kept := d.Value(item, shape, append(path, Step{Item: item, Index: i}))
		consequence := withItsSource[shape.TypeName()]
		if kept == item || consequence == "" || kept.Len() > 1 {
			return kept
		}
		// An override may have put the item in place of the author's, which then stays.
		name := item.Get("name").Text()
		if own := itemNamed(list.Base(), name); own != nil && own.IsOwn() && !slices.Contains(list.Items(), own) {
			return own
		}
		d.Dropped[len(d.Dropped)-1].Reason += consequence
		if shape.TypeName() == "core/v1.Volume" {
			d.lostVolumes = append(d.lostVolumes, name)
		}
		return nil
	})
}

func itemNamed(list *jsontree.Node, name string) *jsontree.Node {
	for _, item := range list.Items() {
		if item.Get("name").Text() == name {
			return item
		}
	}
	return nil
}

// withoutLostMounts removes the mounts that templates and overrides made of a volume that has gone.
func (d *Dropper) withoutLostMounts(spec *jsontree.Node) *jsontree.Node {
	return EditContainers(spec, func(_ string, container *jsontree.Node) *jsontree.Node {
		mounts := container.Get("volumeMounts")
		kept := mounts.MapItems(func(_ int, mount *jsontree.Node) *jsontree.Node {
			name := mount.Get("name").Text()
			if mount.IsOwn() || !slices.Contains(d.lostVolumes, name) || itemNamed(spec.Get("volumes"), name) != nil {
				return mount
			}
			return nil
		})
		if kept != mounts && kept.Len() == 0 && !mounts.IsOwn() {
			kept = nil
		}
		return container.With("volumeMounts", kept)
	})
}
