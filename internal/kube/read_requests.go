package kube

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// KeepReadRequests returns a Pod after its overrides, with each derived request written out from which
// they have computed a limit. Left unwritten, the request would be derived again from the new limit, and
// every pass would compute another. A request that is above the new limit is not written.
func KeepReadRequests(before, after *jsontree.Node, shape Shape) *jsontree.Node {
	if after == before || !shape.builtin || shape.kind != Pod.Kind {
		return after
	}
	spec := after.Get("spec")
	if !lacksReadRequest(spec) && !slices.ContainsFunc(containerLists, func(list string) bool {
		return slices.ContainsFunc(spec.Get(list).Items(), lacksReadRequest)
	}) {
		return after
	}
	sent := AsSent(before, shape).Get("spec")
	for _, list := range containerLists {
		asSent := shape.Field("spec").Field(list).Pair(spec.Get(list), sent.Get(list))
		spec = spec.With(list, spec.Get(list).MapItems(func(i int, container *jsontree.Node) *jsontree.Node {
			return withReadRequests(container, asSent[i])
		}))
	}
	return after.With("spec", withReadRequests(spec, sent))
}

// lacksReadRequest reports whether a container or a pod spec has a limit that was computed from
// requests, and no request beside it.
func lacksReadRequest(holder *jsontree.Node) bool {
	if !holder.IsTouched() || !holder.Get("resources").IsTouched() {
		return false
	}
	return slices.ContainsFunc(holder.At("resources", "limits").Members(), func(limit jsontree.Member) bool {
		return limit.Value.IsFromRequests() && holder.At("resources", "requests", limit.Key).IsNull()
	})
}

// withReadRequests gives a container or a pod spec those requests, from its version before the overrides.
func withReadRequests(holder, sent *jsontree.Node) *jsontree.Node {
	for _, limit := range holder.At("resources", "limits").Members() {
		requests, request := holder.At("resources", "requests"), sent.At("resources", "requests", limit.Key)
		if !limit.Value.IsFromRequests() || !requests.Get(limit.Key).IsNull() || !Exceeds(limit.Value, request) {
			continue
		}
		origin := limit.Value.Origin()
		if requests.IsNull() {
			requests = jsontree.NewObject().WithOrigin(origin)
		}
		holder = holder.WithAt([]string{"resources", "requests"}, requests.With(limit.Key, request.WithOrigin(origin)))
	}
	return holder
}
