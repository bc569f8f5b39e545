package mutate

import (
	"slices"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// This file stands in for the API server where there is no real request.

// offlineRequest returns the AdmissionRequest that would bring the object, without the object.
func (a *admission) offlineRequest() *jsontree.Node {
	version, plural := kube.KindOf(a.object).Version, ""
	if known := a.catalog.KindOf(a.kind); known != nil {
		plural = known.Resource
	}
	kind := jsontree.FromStringMap(map[string]string{"group": a.kind.Group, "version": version, "kind": a.kind.Kind})
	resource := jsontree.FromStringMap(map[string]string{"group": a.kind.Group, "version": version, "resource": plural})
	operation, options := "CREATE", "CreateOptions"
	if a.request.OldObject != nil {
		operation, options = "UPDATE", "UpdateOptions"
	}
	request := jsontree.NewObject().
		With("kind", kind).With("requestKind", kind).
		With("resource", resource).With("requestResource", resource).
		With("operation", jsontree.NewString(operation)).
		With("options", jsontree.FromStringMap(map[string]string{"apiVersion": "meta.k8s.io/v1", "kind": options})).
		With("dryRun", jsontree.NewBool(false)).
		With("userInfo", userInfo(a.request.User, a.request.Groups))
	// The API server leaves out what is empty, so a condition that reads it fails.
	if name := a.object.At("metadata", "name").Text(); name != "" {
		request = request.With("name", jsontree.NewString(name))
	}
	if namespace := a.selectedNamespace(); namespace != "" {
		request = request.With("namespace", jsontree.NewString(namespace))
	}
	return request
}

// userInfo adds the groups that the API server would, by the rules of kubectl's --as.
func userInfo(name string, groups []string) *jsontree.Node {
	if namespace, _, err := serviceaccount.SplitUsername(name); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	implied := user.AllAuthenticated
	if name == user.Anonymous {
		implied = user.AllUnauthenticated
	}
	if name != "" && !slices.Contains(groups, implied) && !slices.Contains(groups, user.AllUnauthenticated) {
		groups = append(slices.Clip(groups), implied)
	}
	items := make([]*jsontree.Node, len(groups))
	for i, group := range groups {
		items[i] = jsontree.NewString(group)
	}
	return jsontree.NewObject().With("username", jsontree.NewString(name)).With("groups", jsontree.NewArray(items...))
}

// pairItems records, for each list item inside written, the item at its place in sent.
func pairItems(pairs map[*jsontree.Node]*jsontree.Node, written, sent *jsontree.Node) {
	if written == sent {
		return
	}
	index := jsontree.IndexOf(sent.Members())
	for _, member := range written.Members() {
		if at := index.Find(sent.Members(), member.Key); at >= 0 {
			pairItems(pairs, member.Value, sent.Members()[at].Value)
		}
	}
	for i, item := range written.Items()[:min(len(written.Items()), len(sent.Items()))] {
		pairs[item] = sent.Items()[i]
		pairItems(pairs, item, sent.Items()[i])
	}
}
