package controller

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/templates"
)

// stalling is a client whose reads in the namespace "busy" last until their deadline.
type stalling struct {
	dynamic.NamespaceableResourceInterface
	namespace string
}

func (s stalling) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return s
}

func (s stalling) Namespace(name string) dynamic.ResourceInterface { return stalling{namespace: name} }

func (s stalling) Get(ctx context.Context, _ string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	if s.namespace == "busy" {
		<-ctx.Done()
	}
	return &unstructured.Unstructured{}, ctx.Err()
}

func TestOneNamespacesOwnersHoldUpNoOthers(t *testing.T) {
	owners, err := NewOwners(&rest.Config{})
	if err != nil {
		t.Fatal(err)
	}
	owners.client = stalling{}
	synctest.Test(t, func(t *testing.T) {
		read := func(namespace string, number int) error {
			owner := templates.Owner{Namespace: namespace, Group: "batch", Kind: "Job", Name: "job-" + strconv.Itoa(number), UID: "gone"}
			_, err := owners.WrittenPodTemplate(t.Context(), owner)
			return err
		}
		for i := range 3 * maxOwnerReads {
			go func() { _ = read("busy", i) }()
		}
		synctest.Wait()
		start := time.Now() // The clock moves only while every goroutine waits.
		if err := read("quiet", 0); err != nil || time.Since(start) > 0 {
			t.Errorf("the other namespace's read gave %v after %s", err, time.Since(start))
		}
		time.Sleep(2 * liveReadTimeout) // The stalled reads must end before the test does.
	})
}

func TestAStatefulSetHoldsOnlyItsNewestRevision(t *testing.T) {
	for _, c := range []struct {
		name, status, revision string
		want                   bool
	}{
		{"the newest", `observedGeneration: 2, currentRevision: a, updateRevision: b`, "b", true},
		{"an earlier one", `observedGeneration: 2, currentRevision: a, updateRevision: b`, "a", false},
		{"the first, before any status", ``, "a", true},
		{"a new one that the status lacks", `observedGeneration: 1, currentRevision: a, updateRevision: a`, "b", true},
		{"one from before an edit", `observedGeneration: 1, currentRevision: a, updateRevision: a`, "a", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			statefulSet := kubetest.Tree(t, `{metadata: {generation: 2}, status: {`+c.status+`}}`)
			if got := holdsRevision(statefulSet, c.revision); got != c.want {
				t.Errorf("got %t, want %t", got, c.want)
			}
		})
	}
}
