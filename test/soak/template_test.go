package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

const (
	templateName = "soak"
	templatePath = "/apis/undercoat.dev/v1alpha1/clusterbasetemplates/" + templateName
)

// templateFormat writes its edition's number through each stage of the engine: the merge of a map
// and of a list, a computed value and an override. The variable's name holds the number too, so a
// second edition would add a second variable.
const templateFormat = `
apiVersion: undercoat.dev/v1alpha1
kind: ClusterBaseTemplate
metadata: {name: soak}
spec:
  goTemplate: true
  generators:
  - list: {elements: [{edition: "%[1]d"}]}
  template:
    metadata:
      labels: {edition: "%[1]d"}
      annotations: {computed: "{{ .params.edition }}"}
    spec:
      containers:
      - name: "*"
        env: [{name: EDITION_%[1]d, value: "%[1]d"}]
      # The API server mounts the token in it, and so calls a second time.
      - {name: sidecar, image: "sidecar:1"}
  overrides:
  - patch:
    - {path: /spec/nodeSelector/edition, value: "%[1]d"}
`

func newPod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "soak-", Annotations: map[string]string{"undercoat.dev/template": templateName}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
	}
}

// editionOf returns the edition and revision that a Pod got, or an error unless it got all of exactly one.
func editionOf(pod *corev1.Pod) (edition int, revision string, err error) {
	label, applied := pod.Labels["edition"], pod.Annotations[v1alpha1.AppliedAnnotation]
	revision, named := strings.CutPrefix(applied, templateName+"@")
	if edition, err = strconv.Atoi(label); err != nil || !named || strings.Contains(revision, ",") {
		return 0, "", fmt.Errorf("it lacks its template: label %q, applied %q", label, applied)
	}
	computed, override, env := pod.Annotations["computed"], pod.Spec.NodeSelector["edition"], pod.Spec.Containers[0].Env
	if computed != label || override != label || len(env) != 1 || env[0].Value != label {
		return 0, "", fmt.Errorf("it is a mix: label %q, computed value %q, override %q, env %v", label, computed, override, env)
	}
	if containers := pod.Spec.Containers; len(containers) != 2 || containers[1].Name != "sidecar" {
		return 0, "", fmt.Errorf("it has %d containers, and should have its own and the sidecar", len(containers))
	}
	return edition, revision, nil
}

// revisions holds the editions and revisions that objects were seen with, which must pair one to one.
// The updater has it while the load runs, and the test afterwards.
type revisions struct {
	ofEdition map[int]string
	editionOf map[string]int
}

func newRevisions() revisions {
	return revisions{ofEdition: map[int]string{}, editionOf: map[string]int{}}
}

// check returns an error unless the Pod has all of one edition, under that edition's revision.
func (r revisions) check(pod *corev1.Pod) error {
	edition, revision, err := editionOf(pod)
	if err != nil {
		return err
	}
	if other, seen := r.ofEdition[edition]; seen && other != revision {
		return fmt.Errorf("edition %d has the revisions %s and %s", edition, other, revision)
	}
	if other, seen := r.editionOf[revision]; seen && other != edition {
		return fmt.Errorf("revision %s stands for the editions %d and %d", revision, other, edition)
	}
	r.ofEdition[edition], r.editionOf[revision] = revision, edition
	return nil
}

func (in *install) saveEdition(edition int) {
	in.t.Helper()
	must(in.t, in.cluster.Client.Discovery().RESTClient().Patch(types.ApplyPatchType).AbsPath(templatePath).
		Param("fieldManager", "soak").Body(fmt.Appendf(nil, templateFormat, edition)).Do(in.t.Context()).Error())
}

// awaitEdition waits until the leader reports the saved template Ready, and a Pod gets that revision.
func (in *install) awaitEdition(want int) {
	in.t.Helper()
	eventually(in.t, fmt.Sprintf("edition %d is in force", want), func(ctx context.Context) error {
		stored, err := in.cluster.Client.Discovery().RESTClient().Get().AbsPath(templatePath).DoRaw(ctx)
		if err != nil {
			return err
		}
		var template v1alpha1.ClusterBaseTemplate
		if err := json.Unmarshal(stored, &template); err != nil {
			return err
		}
		status := template.Status
		if status.ObservedGeneration != template.Generation || !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
			return fmt.Errorf("generation %d has the status %+v", template.Generation, status)
		}
		pod, err := in.cluster.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, newPod(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil {
			return err
		}
		edition, revision, err := editionOf(pod)
		if err == nil && (edition != want || revision != status.Revision) {
			return fmt.Errorf("a Pod got edition %d as revision %s, and the status says %s", edition, revision, status.Revision)
		}
		return err
	})
}
