package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
)

const sidecarImage = "example.com/forwarder:3.2"

var (
	//go:embed testdata/template.yaml
	plainTemplate string
	//go:embed testdata/admission-policy.yaml
	admissionPolicy string

	defaultRequests = corev1.ResourceList{"cpu": resource.MustParse("50m"), "memory": resource.MustParse("96Mi")}
)

// computedTemplate is the plain one with ten of its values taken from a parameter set.
func computedTemplate(sets int) string {
	text, values := plainTemplate, ""
	for i, value := range []string{
		"office-hours", "commerce", "services", "backends", "50m", "96Mi", "north", "info", "/var/log/app", sidecarImage,
	} {
		text = strings.Replace(text, `"`+value+`"`, fmt.Sprintf(`"{{ .params.v%d }}"`, i), 1)
		values += fmt.Sprintf(", v%d: %q", i, value)
	}
	var elements strings.Builder
	for i := range sets {
		fmt.Fprintf(&elements, "      - {plan: plan-%d%s}\n", i, values)
	}
	return text + "  goTemplate: true\n  generators:\n  - list:\n      elements:\n" + elements.String()
}

// bystanderTemplate matches other Pods than ours, by an object's label or by a namespace's.
func bystanderTemplate(i int) string {
	return teamTemplate(i, []string{`"objectSelector"`, `"namespaceSelector"`}[i%2]+`: {"matchLabels": {"team": "team-%[1]d"}}`)
}

// teamTemplate puts the team's number where match has %[1]d.
func teamTemplate(team int, match string) string {
	return fmt.Sprintf(`{"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": {"name": "team-%[1]d"},
  "spec": {"match": {`+match+`},
  "template": {"spec": {"containers": [{"name": "*", "env": [{"name": "TEAM", "value": "team-%[1]d"}]}]}}}}`, team)
}

// among returns the plain template and as many others.
func among(count int, other func(int) string) string {
	documents := []string{plainTemplate}
	for i := range count {
		documents = append(documents, other(i))
	}
	return strings.Join(documents, "\n---\n")
}

// pickyTemplate matches other Pods than ours too, but by selectors that no single rare label settles:
// it rules a label of ours out, or asks for a combination of common ones.
func pickyTemplate(i int) string {
	match := []string{
		`"objectSelector": {"matchExpressions": [{"key": "app.kubernetes.io/name", "operator": "NotIn", "values": ["orders", "app-%[1]d"]}]}`,
		`"objectSelector": {"matchExpressions": [{"key": "app.kubernetes.io/component", "operator": "DoesNotExist"}]}`,
		`"namespaceSelector": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["default", "team-%[1]d"]}]}`,
		`"objectSelector": {"matchLabels": {"app.kubernetes.io/name": "orders"}}, "namespaceSelector": {"matchLabels": {"stage": "live"}}`,
	}[i%4]
	return teamTemplate(i, match)
}

// applyPolicy is the template as one would write it by hand.
func applyPolicy(pod *corev1.Pod) {
	spec := &pod.Spec
	fillKey(&pod.Labels, "example.com/support", "office-hours")
	fillKey(&pod.Labels, "example.com/budget", "commerce")
	fillKey(&spec.NodeSelector, "example.com/fleet", "services")
	fillItem(&spec.Tolerations, func(t corev1.Toleration) string { return t.Key },
		corev1.Toleration{Key: "example.com/reserved", Operator: "Equal", Value: "backends", Effect: "NoSchedule"})
	fill(&spec.SecurityContext, corev1.PodSecurityContext{})
	fill(&spec.SecurityContext.RunAsNonRoot, true)
	fill(&spec.SecurityContext.SeccompProfile, corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	fillItem(&spec.Volumes, func(v corev1.Volume) string { return v.Name },
		corev1.Volume{Name: "logs", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	fillItem(&spec.Containers, func(c corev1.Container) string { return c.Name },
		corev1.Container{Name: "forwarder", Image: sidecarImage})
	for i := range spec.Containers {
		container := &spec.Containers[i]
		for name, quantity := range defaultRequests {
			fillKey(&container.Resources.Requests, name, quantity)
		}
		fill(&container.SecurityContext, corev1.SecurityContext{})
		fill(&container.SecurityContext.AllowPrivilegeEscalation, false)
		for _, variable := range []corev1.EnvVar{{Name: "SITE", Value: "north"}, {Name: "LOG_LEVEL", Value: "info"}} {
			fillItem(&container.Env, func(e corev1.EnvVar) string { return e.Name }, variable)
		}
		fillItem(&container.VolumeMounts, func(m corev1.VolumeMount) string { return m.MountPath },
			corev1.VolumeMount{Name: "logs", MountPath: "/var/log/app"})
	}
}

func followsPolicy(pod *corev1.Pod) bool {
	again := pod.DeepCopy()
	applyPolicy(again)
	return equality.Semantic.DeepEqual(pod, again)
}

func fill[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

func fillKey[M ~map[K]V, K comparable, V any](field *M, key K, value V) {
	if *field == nil {
		*field = M{}
	}
	if _, found := (*field)[key]; !found {
		(*field)[key] = value
	}
}

func fillItem[T any](list *[]T, key func(T) string, item T) {
	if !slices.ContainsFunc(*list, func(other T) bool { return key(other) == key(item) }) {
		*list = append(*list, item)
	}
}
