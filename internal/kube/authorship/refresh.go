package authorship

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// refreshers take back what the API server derived from a value that has since changed, in a map
// of their type. The server then derives it again. The map's Base is how it arrived.
var refreshers = map[string][]func(a *Author, at kube.Shape, path kube.Path, edited *jsontree.Node) *jsontree.Node{
	kube.PodSpecType: {
		(*Author).leaveOutLateInputs, (*Author).keepAlwaysPull,
		(*Author).refreshAccount, (*Author).refreshPriority, (*Author).refreshRuntimeClass,
		(*Author).refreshTolerations, (*Author).refreshHostPorts,
	},
	"core/v1.ResourceRequirements": {(*Author).refreshRequests},
}

// Refresh removes the defaults and the plugins' additions that an edit of the object has made stale.
func (a *Author) Refresh(edited *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if a.arrival != Admitted || !shape.IsBuiltin() {
		return edited
	}
	return a.refresh(edited, shape, kube.NewPath())
}

func (a *Author) refresh(node *jsontree.Node, shape kube.Shape, path kube.Path) *jsontree.Node {
	if node.Kind() == jsontree.Array {
		return node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if !item.IsEdited() {
				return item
			}
			return a.refresh(item, shape.Item(), append(path, kube.Step{Item: item, Index: i}))
		})
	}
	if !node.IsEdited() {
		return node
	}
	node = node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if !value.IsEdited() {
			return value
		}
		return a.refresh(value, shape.Field(key), append(path, kube.Step{Key: key}))
	})
	for _, key := range shape.DerivedDefaults() {
		value := node.Get(key)
		if value == nil || changed(node, key) {
			continue
		}
		at := shape.Field(key)
		stale := !at.Same(at.DefaultIn(node), at.DefaultIn(node.Base()))
		if stale && a.Filled(at, path.With(key), node, value) {
			node = node.With(key, nil)
		}
	}
	for _, refresher := range refreshers[shape.TypeName()] {
		node = refresher(a, shape, path, node)
	}
	return node
}

// changed reports whether a key of an edited map differs from how it arrived.
func changed(edited *jsontree.Node, key string) bool {
	return !jsontree.Equal(edited.Get(key), edited.Base().Get(key))
}

// refreshAccount keeps the two spellings of the service account equal, and removes the token and the
// pull secrets of an account that the Pod no longer uses.
func (a *Author) refreshAccount(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	if changed(spec, "serviceAccount") && !changed(spec, "serviceAccountName") && spec.Get("serviceAccount") != nil {
		spec = spec.With("serviceAccountName", spec.Get("serviceAccount"))
	}
	renamed := changed(spec, "serviceAccountName")
	if renamed && spec.Get("serviceAccount") != nil {
		spec = spec.With("serviceAccount", spec.Get("serviceAccountName"))
	}
	// After the last call nothing would put a token back, and the old volume serves the new account too.
	renamed = renamed && a.call() != LastCall
	if renamed {
		spec = a.withoutAdded(at, path, spec, "imagePullSecrets")
	}
	if renamed || changed(spec, "automountServiceAccountToken") && spec.Get("automountServiceAccountToken").IsFalse() {
		spec = kube.EditContainers(a.withoutAdded(at, path, spec, "volumes"), func(list string, container *jsontree.Node) *jsontree.Node {
			return a.withoutAdded(at.Field(list).Item(), nil, container, "volumeMounts")
		})
	}
	return spec
}

// withoutAdded removes the plugins' items from one list of a map.
func (a *Author) withoutAdded(at kube.Shape, path kube.Path, parent *jsontree.Node, key string) *jsontree.Node {
	list := parent.Get(key)
	return withList(parent, key, list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if a.AddedItem(at.Field(key), path.With(key), list, i) {
			return nil
		}
		return item
	}))
}

// withList sets a list or a map, or removes it if it has just lost its last entry.
func withList(parent *jsontree.Node, key string, list *jsontree.Node) *jsontree.Node {
	if list != parent.Get(key) && list.Len() == 0 {
		list = nil
	}
	return parent.With(key, list)
}

// refreshPriority avoids a 403: the plugin refuses values that differ from the class's.
func (a *Author) refreshPriority(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	if at.Kind() != kube.Pod.Kind || !changed(spec, "priorityClassName") {
		return spec
	}
	if spec.Get("priorityClassName").IsFromTemplate() && (a.sent(path.With("priority")) || a.sent(path.With("preemptionPolicy"))) {
		return spec // The author set them, so the conflict rules will leave out the template's class.
	}
	for _, key := range []string{"priority", "preemptionPolicy"} {
		if spec.Get(key).IsOwn() {
			spec = spec.With(key, nil)
		}
	}
	return spec
}

// refreshRuntimeClass removes the overhead, node selector and tolerations of the previous runtime class.
func (a *Author) refreshRuntimeClass(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	if at.Kind() != kube.Pod.Kind || !changed(spec, "runtimeClassName") || a.call() == LastCall {
		return spec
	}
	if !changed(spec, "overhead") && !a.sent(path.With("overhead")) {
		spec = spec.With("overhead", nil)
	}
	if spec.Base().Get("runtimeClassName").Text() == "" {
		return spec
	}
	return a.withoutClassSelector(path, a.withoutClassTolerations(at, path, spec))
}

// withoutClassSelector removes the keys that plugins added to the node selector. PodNodeSelector adds
// its own again. If the author sent a selector and nothing shows its keys, the class has to.
func (a *Author) withoutClassSelector(path kube.Path, spec *jsontree.Node) *jsontree.Node {
	path = path.With("nodeSelector")
	if spec.Base().Get("nodeSelector").Len() == 0 || !a.hasManagedFields() || a.kept(path) {
		return spec
	}
	written := Follow(a.lastApplied, path)
	if written == nil && a.sent(path) {
		if written = a.inWorkload(path); written == nil {
			written = a.withoutKeysOfClass(spec.Base())
		}
	}
	return withList(spec, "nodeSelector", spec.Get("nodeSelector").MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if value.IsOwn() && written.Get(key) == nil {
			return nil
		}
		return value
	}))
}

// withoutKeysOfClass returns the node selector of a Pod's spec, less what its runtime class is known to have added.
func (a *Author) withoutKeysOfClass(spec *jsontree.Node) *jsontree.Node {
	selector := spec.Get("nodeSelector")
	if a.circumstances == nil {
		return selector
	}
	ofClass := a.circumstances.RuntimeClassSelector(spec.TextOf("runtimeClassName"))
	return selector.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if added, isAdded := ofClass[key]; isAdded && added == value.Text() {
			return nil
		}
		return value
	})
}

// refreshHostPorts closes the host ports that only hostNetwork had opened.
func (a *Author) refreshHostPorts(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	if at.Kind() != kube.Pod.Kind || !spec.Base().Get("hostNetwork").IsTrue() || spec.Get("hostNetwork").IsTrue() {
		return spec
	}
	return kube.EditContainers(spec, func(list string, container *jsontree.Node) *jsontree.Node {
		return container.With("ports", container.Get("ports").MapItems(func(i int, port *jsontree.Node) *jsontree.Node {
			hostPort := slices.Concat(path, kube.Path{{Key: list}, {Item: container}, {Key: "ports"}, {Item: port, Index: i}, {Key: "hostPort"}})
			value, shape := port.Get("hostPort"), at.Field(list).Item().Field("ports").Item().Field("hostPort")
			if value == nil || !value.IsOwn() || a.wrote(hostPort) || a.wroteInWorkload(shape, hostPort, value) {
				return port
			}
			return port.With("hostPort", nil)
		}))
	})
}

// refreshRequests removes a request that was only a copy of a limit that an override has changed,
// or a LimitRange's that is above the new limit. A copy stays if the new limit was computed from it and
// has room for it, or the two would chase each other.
func (a *Author) refreshRequests(at kube.Shape, path kube.Path, resources *jsontree.Node) *jsontree.Node {
	limits := resources.Get("limits")
	if at.Kind() != kube.Pod.Kind || limits == resources.Base().Get("limits") {
		return resources
	}
	requests, quantity := path.With("requests"), at.Field("requests").Field("cpu")
	return resources.With("requests", resources.Get("requests").MapMembers(func(name string, request *jsontree.Node) *jsontree.Node {
		before, limit := resources.Base().At("limits", name), limits.Get(name)
		if !request.IsOwn() || limit == nil || quantity.Same(before, limit) {
			return request
		}
		here := requests.With(name)
		if a.fromLimitRange(quantity, here) {
			if kube.Exceeds(request, limit) && !a.sent(here) {
				return nil
			}
		} else if !limit.IsFromTemplate() && quantity.Same(before, request) && !a.wrote(here) {
			// A workload's request goes if it no longer fits, or its controller could make no Pods.
			if kube.Exceeds(request, limit) || !limit.IsFromRequests() && !a.wroteInWorkload(quantity, here, request) {
				return nil
			}
		}
		return request
	}))
}
