package e2e

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Requests use each other's memory again, so each Pod of a burst has its own size and values.
func TestEachPodOfABurstGetsOnlyItsOwnValues(t *testing.T) {
	ns := newNamespace(t, "burst")
	savePolicy(t, "burst", `{goTemplate: true, template: {spec: {containers: [{name: "*", env: [
		{name: OWNER, value: '{{ index .object.metadata.labels "example.com/owner" | default "nobody" }}/{{ .item.name }}'}]}]}}}`)
	var group errgroup.Group
	group.SetLimit(16)
	for n := range 160 {
		group.Go(func() error {
			owner, labels := "nobody", map[string]string{}
			if n%2 == 0 {
				owner = fmt.Sprint("owner-", n)
				labels["example.com/owner"] = owner
			}
			sent := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "burst", Labels: labels, Annotations: map[string]string{"undercoat.dev/template": "burst"}}}
			for i := range 1 + n%50 {
				name := fmt.Sprintf("c%d-%d", n, i)
				sent.Spec.Containers = append(sent.Spec.Containers, corev1.Container{Name: name, Image: "app:1", Env: []corev1.EnvVar{{Name: "OWN", Value: name}}})
			}
			got, err := cluster.Client.CoreV1().Pods(ns).Create(t.Context(), sent, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err != nil {
				return err
			}
			if !slices.EqualFunc(sent.Spec.Containers, got.Spec.Containers, func(before, after corev1.Container) bool {
				return slices.Equal(after.Env, []corev1.EnvVar{{Name: "OWNER", Value: owner + "/" + before.Name}, before.Env[0]})
			}) {
				return fmt.Errorf("the Pod %d of %s came back with %v", n, owner, got.Spec.Containers)
			}
			return nil
		})
	}
	check(t, group.Wait())
}
