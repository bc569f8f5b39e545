package laws

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/templates"
	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

// checkGlobs draws policies that select by name, and Pods with a name, a generateName or both. The API
// server must send what the engine selects offline (law 5), and select the stored Pod as it did the new one (law 7).
func checkGlobs(t *testing.T, s server, seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	list := func(most int, parts ...string) (globs []string) {
		for range 1 + random.IntN(most) {
			globs = append(globs, one("", "", "", "!")+one(parts...)+one("", "*", "-", "-*", "-?", "-?????"))
		}
		return globs
	}
	var resources []string
	for i := range 12 {
		name := fmt.Sprint("glob", i)
		match := tree{"names": list(3, "web", "db", "*b", "w?b"), "objectSelector": tree{"matchLabels": tree{"drawn": "globs"}}}
		if i%3 == 0 {
			match["namespaces"] = list(2, "default", "de*", "team")
		}
		resources = append(resources, encode(tree{
			"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": tree{"name": name},
			"spec": tree{"onUpdate": "Apply", "match": match, "template": tree{"metadata": tree{"labels": tree{name: "given"}}}},
		}))
		must(t, s.save(t.Context(), resources[i]))
		defer func() { must(t, s.remove(t.Context(), name)) }()
	}
	catalog, err := compile(resources)
	must(t, err)
	must(t, s.awaitRegistration(t.Context(), "globs-marker"))

	pods, given := s.cluster.Client.CoreV1().Pods("default"), 0
	for range 30 {
		pod := &corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: metav1.ObjectMeta{GenerateName: one("web-", "db-", "api"), Labels: map[string]string{"drawn": "globs"}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: draw.Image}}},
		}
		pod.Name = one("", "", "web", "db-0", "web-x7k2p", "web-extra")
		offline, err := catalog.Preview(t.Context(), templates.Request{Object: []byte(encode(pod)), Namespace: "default"})
		must(t, err)
		want := maps.Clone(pod.Labels)
		for _, name := range offline.Applied {
			want[name] = "given"
		}
		given += len(offline.Applied)

		created, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
		must(t, err)
		bare := created.DeepCopy()
		bare.Labels = pod.Labels
		updated, err := pods.Update(t.Context(), bare, metav1.UpdateOptions{})
		must(t, err)
		if !maps.Equal(created.Labels, want) || !maps.Equal(updated.Labels, want) {
			t.Errorf("UNDERCOAT_SEED=%d, name %q, generateName %q: offline %v, created %v, updated %v", seed, pod.Name, pod.GenerateName, want, created.Labels, updated.Labels)
		}
		must(t, pods.Delete(t.Context(), created.Name, metav1.DeleteOptions{}))
	}
	if given == 0 {
		t.Errorf("UNDERCOAT_SEED=%d: no policy selected any Pod", seed)
	}
}
