package update_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// pod returns a Pod whose spec has these fields, and of which nothing says who wrote it.
func pod(t *testing.T, spec string) *jsontree.Node {
	t.Helper()
	return kubetest.Tree(t, `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {`+spec+`}}`)
}

// owned gives an object one manager, which owns these fields of its spec.
func owned(t *testing.T, object *jsontree.Node, operation, fields string) *jsontree.Node {
	t.Helper()
	entries := kubetest.Tree(t, fmt.Sprintf(`[{operation: %s, fieldsV1: {"f:spec": {%s}}}]`, operation, fields))
	return jsontree.Freeze(object.WithAt([]string{"metadata", "managedFields"}, entries))
}

// applied gives a Pod the records of a kubectl apply that sent this spec.
func applied(t *testing.T, object *jsontree.Node, spec string) *jsontree.Node {
	t.Helper()
	entries := kubetest.Tree(t, `[{operation: Update, fieldsV1: {"f:metadata": {"f:annotations": {"f:`+kube.LastAppliedAnnotation+`": {}}}}}]`)
	object = object.WithAt([]string{"metadata", "annotations", kube.LastAppliedAnnotation}, jsontree.NewString(pod(t, spec).String()))
	return jsontree.Freeze(object.WithAt([]string{"metadata", "managedFields"}, entries))
}

// given stands in for a pass of the template "t": it sets these fields of the spec, and appends to its lists.
func given(t *testing.T, object *jsontree.Node, spec string) *jsontree.Node {
	t.Helper()
	for _, member := range kubetest.Template(kubetest.Tree(t, `{`+spec+`}`), "t", 1).Members() {
		value := member.Value
		if list := object.At("spec", member.Key); list.Kind() == jsontree.Array {
			value = list.WithItems(slices.Concat(list.Items(), value.Items()))
		}
		object = object.WithAt([]string{"spec", member.Key}, value)
	}
	return object
}

func wantSpec(t *testing.T, object *jsontree.Node, spec string) {
	t.Helper()
	kubetest.WantTree(t, object.Get("spec"), kubetest.Tree(t, `{`+spec+`}`))
}
