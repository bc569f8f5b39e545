package kube

import "github.com/undercoat-dev/undercoat/internal/jsontree"

// spreadDefaults are those that copy one part of a map to another, by the map's type.
var spreadDefaults = map[string]func(at Shape, value *jsontree.Node) *jsontree.Node{
	PodSpecType: func(at Shape, spec *jsontree.Node) *jsontree.Node {
		if at.kind != Pod.Kind {
			return spec
		}
		for _, name := range []string{"cpu", "memory"} {
			if request, ok := DerivedPodRequest(spec, name); ok && spec.At("resources", "requests", name).IsNull() && !at.server.DerivesPodResourcesLate() {
				spec = spec.WithAt([]string{"resources", "requests", name}, jsontree.NewString(request.String()))
			}
		}
		return EditContainers(spec, func(_ string, container *jsontree.Node) *jsontree.Node {
			container = WithRequestsFromLimits(container)
			return container.With("ports", container.Get("ports").MapItems(func(_ int, port *jsontree.Node) *jsontree.Node {
				if spec.Get("hostNetwork").IsTrue() && port.Get("hostPort").IsNull() {
					return port.With("hostPort", port.Get("containerPort"))
				}
				return port
			}))
		})
	},
	"core/v1.ReplicationControllerSpec": func(_ Shape, spec *jsontree.Node) *jsontree.Node {
		if spec.Get("selector").Len() > 0 {
			return spec
		}
		return spec.With("selector", spec.At("template", "metadata", "labels"))
	},
	"core/v1.LimitRangeItem": func(_ Shape, item *jsontree.Node) *jsontree.Node {
		if item.Get("type").Text() != "Container" {
			return item
		}
		return copyMissing(copyMissing(copyMissing(item, "max", "default"), "default", "defaultRequest"), "min", "defaultRequest")
	},
}

func copyMissing(parent *jsontree.Node, from, to string) *jsontree.Node {
	for _, member := range parent.Get(from).Members() {
		if parent.At(to, member.Key).IsNull() {
			parent = parent.WithAt([]string{to, member.Key}, member.Value)
		}
	}
	return parent
}
