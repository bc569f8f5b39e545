// Package immutable holds the table of immutable fields against a real kube-apiserver. Undercoat is
// not installed: the table and the API server each judge the same updates, and must agree.
package immutable

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// mainKinds must have a case for each top-level field of their spec that the table lets change.
var mainKinds = []string{
	"Pod", "Job", "CronJob", "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "ReplicationController",
	"Service", "PersistentVolumeClaim", "PersistentVolume", "ResourceQuota",
}

var dryRun = []string{metav1.DryRunAll}

func TestTheTableAgreesWithTheAPIServer(t *testing.T) {
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{NoControllerManager: true})
	check(t, err)
	t.Cleanup(func() { check(t, cluster.Stop()) })
	client, err := dynamic.NewForConfig(cluster.Config())
	check(t, err)
	minor, err := localcluster.KubernetesMinor(t.Context())
	check(t, err)
	cases, err := manifest.ReadFile("testdata/updates.yaml")
	check(t, err)

	custom := map[string]*schema.Kind{}
	for _, document := range cases {
		c := document.Root
		if since, _ := c.Get("since").Int(); int(since) > minor {
			continue
		}
		t.Run(c.Get("name").Text(), func(t *testing.T) {
			gvk := kube.KindOf(c.Get("object"))
			kind := schema.Builtin(gvk.Group, gvk.Kind)
			if kind == nil {
				kind = custom[gvk.Kind]
			}
			all := client.Resource(gvk.GroupVersion().WithResource(kind.Resource))
			var objects dynamic.ResourceInterface = all
			if kind.Namespaced {
				objects = all.Namespace("default")
			}
			runCase(t, c, objects, kube.ShapeOf(kind, gvk.Version))
			if gvk.Kind == "CustomResourceDefinition" {
				defined, err := schema.FromCRD(c.Get("object").Append(nil))
				check(t, err)
				custom[defined.Kind] = defined
			}
		})
	}
}

func runCase(t *testing.T, c *jsontree.Node, objects dynamic.ResourceInterface, shape kube.Shape) {
	stored := store(t, c, objects)
	var refused []*jsontree.Node
	for _, verdict := range []string{"allowed", "refused"} {
		for _, change := range c.Get(verdict).Items() {
			updated, path := changed(stored, change), pathOf(change.Members()[0].Key)
			if jsontree.Equal(valueAt(stored, path), valueAt(updated, path)) {
				t.Errorf("%s changes nothing", change)
			}
			if got := tableAllows(stored, updated, path, shape); got != (verdict == "allowed") {
				t.Errorf("%s is not %s by the table", change, verdict)
			}
			answer, err := objects.Update(t.Context(), toObject(t, updated), metav1.UpdateOptions{DryRun: dryRun})
			// The API server drops some changes without a word, which counts as refusing them.
			took := err == nil && !jsontree.Equal(valueAt(toTree(t, answer), path), valueAt(stored, path))
			if took != (verdict == "allowed") {
				t.Errorf("%s is not %s by the API server: %v", change, verdict, err)
			}
			if !took {
				refused = append(refused, change)
			}
		}
	}

	// A refusal proves nothing unless a new object could have the same values. A Service must give
	// its addresses and ports back for that.
	if shape.Kind() == "Service" {
		check(t, objects.Delete(t.Context(), stored.At("metadata", "name").Text(), metav1.DeleteOptions{}))
	}
	for _, change := range refused {
		_, err := objects.Create(t.Context(), toObject(t, changed(c.Get("object"), change)), metav1.CreateOptions{DryRun: dryRun})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			t.Errorf("%s is refused in a new object too: %v", change, err)
		}
	}
}

// store creates a case's object, and returns it once it has its status.
func store(t *testing.T, c *jsontree.Node, objects dynamic.ResourceInterface) *jsontree.Node {
	t.Helper()
	created, err := objects.Create(t.Context(), toObject(t, c.Get("object")), metav1.CreateOptions{})
	check(t, err)
	if status := c.Get("status"); status != nil {
		patch := fmt.Appendf(nil, `{"status": %s}`, status)
		created, err = objects.Patch(t.Context(), created.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		check(t, err)
	}
	isEstablished := func(condition *jsontree.Node) bool {
		return condition.Get("type").Text() == "Established" && condition.Get("status").Text() == "True"
	}
	for deadline := time.Now().Add(time.Minute); created.GetKind() == "CustomResourceDefinition"; time.Sleep(50 * time.Millisecond) {
		if slices.ContainsFunc(toTree(t, created).At("status", "conditions").Items(), isEstablished) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the CRD is not established")
		}
		created, err = objects.Get(t.Context(), created.GetName(), metav1.GetOptions{})
		check(t, err)
	}
	return toTree(t, created)
}

// tableAllows judges the change at one path.
func tableAllows(stored, updated *jsontree.Node, path []string, shape kube.Shape) bool {
	mutability := kube.MutabilityOf(stored, updated)
	for _, key := range path {
		if _, err := strconv.Atoi(key); err == nil {
			key, shape = kube.Star, shape.Item()
		} else {
			shape = shape.Field(key)
		}
		mutability = mutability.Child(key, shape)
	}
	before, after := valueAt(stored, path), valueAt(updated, path)
	switch mutability.Change {
	case kube.AnyChange:
		return true
	case kube.OnlySetOnce:
		return before.IsNull()
	case kube.OnlyDecrease:
		return before.IsNull() || kube.Exceeds(before, after)
	case kube.OnlyIncrease:
		return kube.Exceeds(after, before)
	case kube.OnlyAdditions:
		// A case changes an item or a key that is there by a longer path.
		return after.Len() > before.Len()
	default:
		return false
	}
}

func TestEveryFreeFieldOfTheMainKindsHasACase(t *testing.T) {
	cases, err := manifest.ReadFile("testdata/updates.yaml")
	check(t, err)
	free, tried := map[string]bool{}, map[string]bool{}
	for _, document := range cases {
		object := document.Root.Get("object")
		gvk := kube.KindOf(object)
		if !slices.Contains(mainKinds, gvk.Kind) {
			continue
		}
		tried[gvk.Kind] = true
		spec := kube.ShapeOf(schema.Builtin(gvk.Group, gvk.Kind), gvk.Version).Field("spec")
		for name := range spec.Schema().Fields {
			if kube.MutabilityOf(object, object).Child("spec", spec).Child(name, spec.Field(name)).Change == kube.AnyChange {
				free[gvk.Kind+".spec."+name] = true
			}
		}
		for _, change := range document.Root.Get("allowed").Items() {
			if path := pathOf(change.Members()[0].Key); len(path) > 1 {
				tried[gvk.Kind+"."+path[0]+"."+path[1]] = true
			}
		}
	}
	for _, name := range slices.Concat(mainKinds, slices.Sorted(maps.Keys(free))) {
		if !tried[name] {
			t.Errorf("no case shows that %s can change: add one to testdata/updates.yaml, or a row to the table", name)
		}
	}
}

// pathOf splits a path at its dots, except in the key of an annotation.
func pathOf(text string) []string {
	if key, ok := strings.CutPrefix(text, "metadata.annotations."); ok {
		return []string{"metadata", "annotations", key}
	}
	return strings.Split(text, ".")
}

func valueAt(node *jsontree.Node, path []string) *jsontree.Node {
	for _, key := range path {
		if index, err := strconv.Atoi(key); err == nil && index < len(node.Items()) {
			node = node.Items()[index]
		} else {
			node = node.Get(key)
		}
	}
	return node
}

func changed(object, change *jsontree.Node) *jsontree.Node {
	for _, member := range change.Members() {
		object = withValue(object, pathOf(member.Key), member.Value)
	}
	return object
}

func withValue(node *jsontree.Node, path []string, value *jsontree.Node) *jsontree.Node {
	switch {
	case len(path) == 0 && value.IsNull():
		return nil
	case len(path) == 0:
		return value
	case node.Kind() != jsontree.Array:
		return node.With(path[0], withValue(node.Get(path[0]), path[1:], value))
	}
	return node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if strconv.Itoa(i) != path[0] {
			return item
		}
		return withValue(item, path[1:], value)
	})
}

func toObject(t *testing.T, tree *jsontree.Node) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	check(t, object.UnmarshalJSON(tree.Append(nil)))
	return object
}

func toTree(t *testing.T, object *unstructured.Unstructured) *jsontree.Node {
	t.Helper()
	data, err := object.MarshalJSON()
	check(t, err)
	return jsontree.MustParse(string(data))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
