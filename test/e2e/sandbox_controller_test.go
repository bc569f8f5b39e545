package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/kube"
)

// This file does to sandboxes and Pods what the controllers of agent-sandbox and OpenSandbox do.

// box is one stored sandbox or Pod.
type box struct {
	t      *testing.T
	api    client.Client
	kind   kube.Holder
	object *unstructured.Unstructured
}

// installSandboxKinds returns a client that knows the four kinds with a pod template, and SandboxClaim.
func installSandboxKinds(t *testing.T) client.Client {
	t.Helper()
	claims := kube.Holder{Group: "extensions.agents.x-k8s.io", Kind: "SandboxClaim", Resource: "sandboxclaims"}
	kinds := append([]kube.Holder{claims}, kube.Sandboxes...)
	var crds string
	for _, kind := range kinds {
		crds += "\n---" + crd(kind.Group, kind.Kind, kind.Resource)
	}
	check(t, kubectl(crds, "apply", "--server-side", "--force-conflicts", "-f", "-").err)
	served, err := discovery.NewDiscoveryClientForConfig(cluster.Config())
	check(t, err)
	for _, kind := range kinds {
		eventually(t, func() error {
			resources, err := served.ServerResourcesForGroupVersion(kind.Group + "/v1")
			if err != nil {
				return err
			}
			return mentions(resources.String(), "Name:"+kind.Resource+",")
		})
	}
	config := rest.CopyConfig(cluster.Config())
	config.WarningHandlerWithContext = rest.NoWarnings{}
	api, err := client.New(config, client.Options{})
	check(t, err)
	return api
}

// boxManifest takes the annotations of the sandbox and those of its pod template.
func boxManifest(kind kube.Holder, namespace, name, own, onPods string) string {
	metadata := ""
	if onPods != "" {
		metadata = "metadata: {annotations: {" + onPods + "}}, "
	}
	// An empty map would make the API server record each server-side apply as a change.
	if own != "" {
		own = "annotations: {" + own + "}"
	}
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {name: %s, namespace: %s, %s}, spec: {%s: {%sspec: {containers: [{name: app, image: "app:1"}]}}}}`,
		kind.Group, kind.Kind, name, namespace, own, kind.Path[1], metadata)
}

// send stores a manifest with server-side apply, or else creates or replaces the object.
func (b *box) send(manifest string, isApply bool) {
	b.t.Helper()
	object := &unstructured.Unstructured{}
	check(b.t, yaml.Unmarshal([]byte(manifest), object))
	switch {
	case isApply:
		check(b.t, b.api.Apply(b.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("gitops"), client.ForceOwnership))
	case b.object == nil:
		check(b.t, b.api.Create(b.t.Context(), object))
	default:
		object.SetResourceVersion(b.object.GetResourceVersion())
		check(b.t, b.api.Update(b.t.Context(), object))
	}
	b.object = object
}

// sendAgain fails if the manifest changes the stored object.
func (b *box) sendAgain(manifest string, isApply bool) {
	b.t.Helper()
	before := b.object
	b.send(manifest, isApply)
	if b.object.GetResourceVersion() != before.GetResourceVersion() {
		b.t.Fatalf("the same manifest changed\n%v\nto\n%v", before, b.object)
	}
}

func (b *box) patch(patch string) error {
	return b.api.Patch(b.t.Context(), b.object, client.RawPatch("application/merge-patch+json", []byte(patch)))
}

func (b *box) podTemplate() map[string]any {
	podTemplate, _, err := unstructured.NestedMap(b.object.Object, b.kind.Path...)
	check(b.t, err)
	return podTemplate
}

func (b *box) podAnnotations() map[string]string {
	return (&unstructured.Unstructured{Object: b.podTemplate()}).GetAnnotations()
}

func (b *box) create(kind kube.Holder, object *unstructured.Unstructured, name string, owner metav1.OwnerReference) *box {
	b.t.Helper()
	object.SetName(name)
	object.SetNamespace(b.object.GetNamespace())
	owner.Controller = new(true)
	object.SetOwnerReferences([]metav1.OwnerReference{owner})
	check(b.t, b.api.Create(b.t.Context(), object))
	return &box{t: b.t, api: b.api, kind: kind, object: object}
}

// claim makes the Sandbox that a claim gets from this SandboxTemplate.
func (b *box) claim(name string) *box {
	b.t.Helper()
	sandbox := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "agents.x-k8s.io/v1", "kind": "Sandbox", "spec": map[string]any{"podTemplate": b.podTemplate()},
	}}
	// The claim has to exist, or the garbage collector deletes its Sandbox.
	claim := &box{t: b.t, api: b.api}
	claim.send(fmt.Sprintf("{apiVersion: %s, kind: SandboxClaim, metadata: {name: %s, namespace: %s}}", b.object.GetAPIVersion(), name, b.object.GetNamespace()), false)
	owner := metav1.OwnerReference{APIVersion: b.object.GetAPIVersion(), Kind: "SandboxClaim", Name: name, UID: claim.object.GetUID()}
	return b.create(kube.Sandboxes[0], sandbox, name, owner)
}

// makePod makes a Pod of the pod template. A SandboxTemplate's comes by way of a claimed Sandbox.
func (b *box) makePod(name string) *box {
	b.t.Helper()
	if b.kind.Kind == "SandboxTemplate" {
		return b.claim(name).makePod(name)
	}
	pod := &unstructured.Unstructured{Object: b.podTemplate()}
	pod.SetAPIVersion("v1")
	pod.SetKind("Pod")
	owner := metav1.OwnerReference{APIVersion: b.object.GetAPIVersion(), Kind: b.kind.Kind, Name: b.object.GetName(), UID: b.object.GetUID()}
	return b.create(kube.Holder{}, pod, name, owner)
}

// reconcileClaim resets a claimed Sandbox's pod metadata to the SandboxTemplate's, and copies its
// annotations to the Pod. It returns the number of writes that this took.
func reconcileClaim(sandboxTemplate, sandbox, pod *box) (writes int) {
	t := sandbox.t
	t.Helper()
	write := func(b *box, edit func()) {
		before := b.object.DeepCopy()
		if edit(); !equality.Semantic.DeepEqual(before, b.object) {
			check(t, b.api.Patch(t.Context(), b.object, client.MergeFrom(before)))
			writes++
		}
	}
	write(sandbox, func() {
		check(t, unstructured.SetNestedField(sandbox.object.Object, sandboxTemplate.podTemplate()["metadata"], "spec", "podTemplate", "metadata"))
	})
	write(pod, func() {
		annotations := pod.object.GetAnnotations()
		maps.Copy(annotations, sandbox.podAnnotations())
		pod.object.SetAnnotations(annotations)
	})
	return writes
}

// annotation returns one of Undercoat's annotations.
func (b *box) annotation(name string) string { return b.object.GetAnnotations()["undercoat.dev/"+name] }

// want checks the text at a dotted path, which in a sandbox starts at its pod template.
func (b *box) want(path, want string) {
	b.t.Helper()
	got, _, err := unstructured.NestedString(b.podTemplate(), strings.Split(path, ".")...)
	if check(b.t, err); got != want {
		b.t.Errorf("%s of %s is %q, want %q", path, b.object.GetName(), got, want)
	}
}
