package kube

import (
	"cmp"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// tolerationKeys are the fields by which Kubernetes tells two tolerations apart.
var tolerationKeys = []Key{{Field: "key"}, {Field: "operator", Default: "Equal"}, {Field: "value"}, {Field: "effect"}}

// TolerationCovers reports whether broad tolerates every taint that narrow does. For how long does not
// count: Kubernetes takes the seconds from the first toleration that matches a taint.
func TolerationCovers(broad, narrow *jsontree.Node) bool {
	operator := func(toleration *jsontree.Node) string { return cmp.Or(toleration.TextOf("operator"), "Equal") }
	if key := broad.TextOf("key"); key != narrow.TextOf("key") && (key != "" || operator(broad) != "Exists") {
		return false
	}
	if effect := broad.TextOf("effect"); effect != "" && effect != narrow.TextOf("effect") {
		return false
	}
	return operator(broad) == "Exists" || operator(broad) == operator(narrow) && broad.TextOf("value") == narrow.TextOf("value")
}

// AlwaysTolerated reports whether a list covers an entry with a toleration that has no time limit.
// That leaves out the API server's default tolerations, which give way to a new entry.
func AlwaysTolerated(list, entry *jsontree.Node) bool {
	return slices.ContainsFunc(list.Items(), func(item *jsontree.Node) bool {
		return item.Get("tolerationSeconds").IsNull() && TolerationCovers(item, entry)
	})
}
