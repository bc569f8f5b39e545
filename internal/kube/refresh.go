package kube

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// refreshers take back what the API server derived from a value that has since changed, in a map
// of their type. The server then derives it again. The map's Base is how it arrived.
var refreshers = map[string][]func(a *Author, at Shape, path Path, edited *jsontree.Node) *jsontree.Node{
	podSpecType: {
		(*Author).refreshAccount, (*Author).refreshPriority, (*Author).refreshOverhead,
		(*Author).refreshTolerations, (*Author).refreshHostPorts,
	},
	"core/v1.ResourceRequirements": {(*Author).refreshRequests},
}

// Refresh removes the defaults and the plugins' additions that an edit of the object has made stale.
func (a *Author) Refresh(edited *jsontree.Node, shape Shape) *jsontree.Node {
	if a.arrival != Admitted || !shape.builtin {
		return edited
	}
	return a.refresh(edited, shape, make(Path, 0, 12))
}

func (a *Author) refresh(node *jsontree.Node, shape Shape, path Path) *jsontree.Node {
	if node.Kind() == jsontree.Array {
		return node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if !isEdit(item) {
				return item
			}
			return a.refresh(item, shape.Item(), append(path, Step{Item: item, Index: i}))
		})
	}
	if !isEdit(node) {
		return node
	}
	node = node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if !isEdit(value) {
			return value
		}
		return a.refresh(value, shape.Field(key), append(path, Step{Key: key}))
	})
	for _, key := range derivedDefaults[shape.typeName()] {
		at, value := shape.Field(key), node.Get(key)
		if value != nil && !changed(node, key) && !at.Same(at.DefaultIn(node), at.DefaultIn(node.Base())) && a.Filled(at, path.with(key), node, value) {
			node = node.With(key, nil)
		}
	}
	for _, refresher := range refreshers[shape.typeName()] {
		node = refresher(a, shape, path, node)
	}
	return node
}

// derivedDefaults lists, by type, the fields whose default depends on others.
var derivedDefaults = func() map[string][]string {
	byType := map[string][]string{}
	for f, rule := range defaults {
		if rule.derived {
			byType[f.owner] = append(byType[f.owner], f.name)
			slices.Sort(byType[f.owner])
		}
	}
	return byType
}()

// isEdit reports whether a map or list is the object's own, changed.
func isEdit(node *jsontree.Node) bool { return node.Base() != node && node.Origin() == nil }

func changed(edited *jsontree.Node, key string) bool {
	return !jsontree.Equal(edited.Get(key), edited.Base().Get(key))
}

func (a *Author) refreshAccount(at Shape, path Path, spec *jsontree.Node) *jsontree.Node {
	if changed(spec, "serviceAccount") && !changed(spec, "serviceAccountName") && spec.Get("serviceAccount") != nil {
		spec = spec.With("serviceAccountName", spec.Get("serviceAccount"))
	}
	renamed := changed(spec, "serviceAccountName")
	if renamed && spec.Get("serviceAccount") != nil {
		spec = spec.With("serviceAccount", spec.Get("serviceAccountName"))
	}
	if renamed {
		spec = a.withoutAdded(at, path, spec, "imagePullSecrets")
	}
	if renamed || changed(spec, "automountServiceAccountToken") && spec.Get("automountServiceAccountToken").IsFalse() {
		spec = editContainers(a.withoutAdded(at, path, spec, "volumes"), func(list string, container *jsontree.Node) *jsontree.Node {
			return a.withoutAdded(at.Field(list).Item(), nil, container, "volumeMounts")
		})
	}
	return spec
}

// withoutAdded removes the plugins' items from one list of a map.
func (a *Author) withoutAdded(at Shape, path Path, parent *jsontree.Node, key string) *jsontree.Node {
	list := parent.Get(key)
	return withList(parent, key, list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if a.AddedItem(at.Field(key), path.with(key), list, i) {
			return nil
		}
		return item
	}))
}

func withList(parent *jsontree.Node, key string, list *jsontree.Node) *jsontree.Node {
	if list != parent.Get(key) && list.Len() == 0 {
		list = nil
	}
	return parent.With(key, list)
}

var containerLists = []string{"initContainers", "containers"}

func editContainers(spec *jsontree.Node, edit func(list string, container *jsontree.Node) *jsontree.Node) *jsontree.Node {
	for _, list := range containerLists {
		spec = spec.With(list, spec.Get(list).MapItems(func(_ int, container *jsontree.Node) *jsontree.Node { return edit(list, container) }))
	}
	return spec
}

// refreshPriority avoids a 403: the plugin refuses values that differ from the class's.
func (a *Author) refreshPriority(at Shape, path Path, spec *jsontree.Node) *jsontree.Node {
	if at.kind != Pod.Kind || !changed(spec, "priorityClassName") {
		return spec
	}
	if fromTemplate(spec.Get("priorityClassName")) && (a.touched(path.with("priority")) || a.touched(path.with("preemptionPolicy"))) {
		return spec // a conflict
	}
	for _, key := range []string{"priority", "preemptionPolicy"} {
		if spec.Get(key).Origin() == nil {
			spec = spec.With(key, nil)
		}
	}
	return spec
}

func (a *Author) refreshOverhead(at Shape, path Path, spec *jsontree.Node) *jsontree.Node {
	if at.kind == Pod.Kind && changed(spec, "runtimeClassName") && !changed(spec, "overhead") && !a.touched(path.with("overhead")) {
		return spec.With("overhead", nil)
	}
	return spec
}

// refreshTolerations removes a default toleration that the plugin would not have added beside a
// broader one. Left in, it would still evict the Pod after five minutes.
func (a *Author) refreshTolerations(at Shape, path Path, spec *jsontree.Node) *jsontree.Node {
	list := spec.Get("tolerations")
	putsOffEviction := func(item *jsontree.Node) bool {
		return item.Origin() != nil && (ref{Node: item.Get("effect")}).is("", "NoExecute")
	}
	if !isEdit(list) || !slices.ContainsFunc(list.Items(), putsOffEviction) {
		return spec
	}
	return spec.With("tolerations", list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		covers := func(other *jsontree.Node) bool {
			key := other.Get("key").Text()
			return putsOffEviction(other) && (key == "" || key == item.Get("key").Text())
		}
		if looksLikeDefaultToleration(item) && slices.ContainsFunc(list.Items(), covers) && a.AddedItem(at.Field("tolerations"), path.with("tolerations"), list, i) {
			return nil
		}
		return item
	}))
}

// refreshHostPorts closes the host ports that only hostNetwork had opened.
func (a *Author) refreshHostPorts(at Shape, path Path, spec *jsontree.Node) *jsontree.Node {
	if at.kind != Pod.Kind || !spec.Base().Get("hostNetwork").IsTrue() || spec.Get("hostNetwork").IsTrue() {
		return spec
	}
	return editContainers(spec, func(list string, container *jsontree.Node) *jsontree.Node {
		return container.With("ports", container.Get("ports").MapItems(func(i int, port *jsontree.Node) *jsontree.Node {
			hostPort := slices.Concat(path, Path{{Key: list}, {Item: container}, {Key: "ports"}, {Item: port, Index: i}, {Key: "hostPort"}})
			if port.Get("hostPort").Origin() != nil || a.wrote(hostPort) {
				return port
			}
			return port.With("hostPort", nil)
		}))
	})
}

// refreshRequests removes a request that was only a copy of a limit that an override has changed,
// or a LimitRange's that is above the new limit.
func (a *Author) refreshRequests(at Shape, path Path, resources *jsontree.Node) *jsontree.Node {
	limits := resources.Get("limits")
	if at.kind != Pod.Kind || limits == resources.Base().Get("limits") {
		return resources
	}
	requests, quantity := path.with("requests"), at.Field("requests").Field("cpu")
	return resources.With("requests", resources.Get("requests").MapMembers(func(name string, request *jsontree.Node) *jsontree.Node {
		before, limit := resources.Base().At("limits", name), limits.Get(name)
		if request.Origin() != nil || limit == nil || quantity.Same(before, limit) {
			return request
		}
		here := requests.with(name)
		if a.fromLimitRange(quantity, here) {
			if exceeds(request, limit) && !a.touched(here) {
				return nil
			}
		} else if !fromTemplate(limit) && quantity.Same(before, request) && !a.wrote(here) {
			return nil
		}
		return request
	}))
}

// KeepStored undoes the changes that the API server would undo, such as an override's value that
// differs from the object's only by defaults. Without it, every later pass would patch again.
func (a *Author) KeepStored(edited *jsontree.Node, shape Shape) *jsontree.Node {
	if a.arrival != Admitted {
		return edited
	}
	return a.keepStored(a.object, edited, shape)
}

func (a *Author) keepStored(before, after *jsontree.Node, shape Shape) *jsontree.Node {
	if before == after || before == nil {
		return after
	}
	stored := before
	if shape.typeName() == "core/v1.Container" && after.Origin() != nil {
		stored = a.withoutAdded(shape, nil, before, "volumeMounts")
		if shape.Same(stored, after.With("resources", copyMissing(after.Get("resources"), "limits", "requests"))) {
			return before
		}
	}
	if shape.Same(stored, after) {
		return before
	}
	if after.Kind() != jsontree.Array {
		return after.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			return a.keepStored(before.Get(key), value, shape.Field(key))
		})
	}
	rule := shape.List()
	return after.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node {
		if item.Origin() == nil {
			return a.keepStored(item.Base(), item, shape.Item())
		}
		key := rule.KeyOf(item)
		if at := slices.IndexFunc(before.Items(), func(old *jsontree.Node) bool { return rule.KeyOf(old) == key }); at >= 0 {
			return a.keepStored(before.Items()[at], item, shape.Item())
		}
		return item
	})
}
