package soak

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

const updatesNamespace = "updates"

// sandboxKind has no list keys, so each apply replaces all of containers and undoes the template.
const sandboxKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sandboxes.agents.x-k8s.io}
spec:
  group: agents.x-k8s.io
  names: {kind: Sandbox, plural: sandboxes}
  scope: Namespaced
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

// updatedKind is a kind that the load updates. Its manifest takes a name and an image.
type updatedKind struct{ collection, manifest string }

var (
	pods = updatedKind{"/api/v1/namespaces/" + updatesNamespace + "/pods", `
apiVersion: v1
kind: Pod
metadata: {name: %s, annotations: {undercoat.dev/template: soak}}
spec: {containers: [{name: app, image: %q}]}`}
	sandboxes = updatedKind{"/apis/agents.x-k8s.io/v1alpha1/namespaces/" + updatesNamespace + "/sandboxes", `
apiVersion: agents.x-k8s.io/v1alpha1
kind: Sandbox
metadata: {name: %s, annotations: {undercoat.dev/template: soak}}
spec: {podTemplate: {spec: {containers: [{name: app, image: %q}]}}}`}
)

func (k updatedKind) patch(client kubernetes.Interface, name string, patchType types.PatchType, body []byte) *rest.Request {
	return client.Discovery().RESTClient().Patch(patchType).AbsPath(k.collection, name).Param("fieldManager", "soak").Body(body).MaxRetries(0)
}

// apply sends the author's manifest, as a GitOps tool does on every sync.
func (k updatedKind) apply(client kubernetes.Interface, name, image string) *rest.Request {
	return k.patch(client, name, types.ApplyPatchType, fmt.Appendf(nil, k.manifest, name, image)).Param("force", "true")
}

// podIn decodes a Pod, or makes one of a Sandbox's pod template, so that one check serves both.
func podIn(answer rest.Result) (*corev1.Pod, error) {
	data, err := answer.Raw()
	if err != nil {
		return nil, answer.Error()
	}
	var pod corev1.Pod
	var sandbox struct {
		Spec struct{ PodTemplate *corev1.PodTemplateSpec }
	}
	if err := errors.Join(json.Unmarshal(data, &pod), json.Unmarshal(data, &sandbox)); err != nil {
		return nil, err
	}
	if template := sandbox.Spec.PodTemplate; template != nil {
		pod.Labels, pod.Spec = template.Labels, template.Spec
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "computed", template.Annotations["computed"])
	}
	return &pod, nil
}

func (in *install) awaitSandboxes() {
	in.t.Helper()
	eventually(in.t, "a Sandbox gets the template", func(ctx context.Context) error {
		pod, err := podIn(sandboxes.apply(in.cluster.Client, "probe", "app:1").Param("dryRun", metav1.DryRunAll).Do(ctx))
		if err == nil {
			_, _, err = editionOf(pod)
		}
		return err
	})
}

// update is one round of the updater. It creates a Pod and a Sandbox, and then edits and applies
// again those of half as many rounds ago, which are often from an earlier edition and replica.
func (l *load) update(client kubernetes.Interface, round int) {
	newer, older := fmt.Sprint("round-", round), fmt.Sprint("round-", round/2)
	image := fmt.Sprint("app:edit-", round)
	for _, kind := range []updatedKind{sandboxes, pods} {
		if l.applyAndCheck(client, kind, newer, "app:1") == nil {
			return
		}
		edited := l.applyAndCheck(client, kind, older, image)
		if edited == nil {
			return
		}
		again := l.applyAndCheck(client, kind, older, image)
		if again == nil {
			return
		}
		// Only an edit of the template between the two writes gives the second one something to change.
		if again.Labels["edition"] == edited.Labels["edition"] && !reflect.DeepEqual(again.Spec, edited.Spec) {
			l.wrong.add(fmt.Errorf("%s %s: the same manifest again changed it", again.Kind, older))
		}
		if isLastVisit := round%2 == 1; kind == pods && isLastVisit && !l.dropLabel(client, again) {
			return
		}
	}
	l.rounds.Add(1)
}

// applyAndCheck returns the object as it was stored, or nil if the write failed.
func (l *load) applyAndCheck(client kubernetes.Interface, kind updatedKind, name, image string) *corev1.Pod {
	stored := l.write(kind.apply(client, name, image))
	if stored == nil {
		return nil
	}
	err := l.revisions.check(stored)
	if got := stored.Spec.Containers[0].Image; got != image {
		err = errors.Join(err, fmt.Errorf("its author wrote the image %s, and it has %s", image, got))
	}
	if err != nil {
		l.wrong.add(fmt.Errorf("%s %s: %w", stored.Kind, name, err))
	}
	return stored
}

// dropLabel sends a Pod through the template again. Its metadata gets one edition, the current one.
// Its spec cannot change, so that and the revision must stay as they are.
func (l *load) dropLabel(client kubernetes.Interface, before *corev1.Pod) (wentThrough bool) {
	after := l.write(pods.patch(client, before.Name, types.MergePatchType, []byte(`{"metadata": {"labels": {"edition": null}}}`)))
	if after == nil {
		return false
	}
	label, computed := after.Labels["edition"], after.Annotations["computed"]
	was, is := before.Annotations[v1alpha1.AppliedAnnotation], after.Annotations[v1alpha1.AppliedAnnotation]
	if label == "" || label != computed || is != was || !reflect.DeepEqual(after.Spec, before.Spec) {
		l.wrong.add(fmt.Errorf("the Pod %s, after a write without its label: label %q, computed value %q, applied %s and before %s", after.Name, label, computed, is, was))
	}
	return true
}

// write makes one attempt, since a retry would hide a refusal. It returns nil if that fails.
func (l *load) write(request *rest.Request) *corev1.Pod {
	var status int
	stored, err := podIn(request.Do(l.t.Context()).StatusCode(&status))
	if err != nil {
		l.noteRefusal(err)
		return nil
	}
	if status != http.StatusCreated {
		l.updated.Add(1)
	}
	return stored
}
