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

// mixedValues give ten of the plain template's values, from every kind of input and through functions.
var mixedValues = map[string]string{
	"office-hours": `{{ index .object.metadata.labels "example.com/hours" | default .params.support }}`,
	"commerce":     `{{ .namespace.labels.budget | default "commerce" }}`,
	"services":     `{{ .params.fleet | lower }}`,
	"backends":     `{{ .params.reserved }}`,
	"50m":          `{{ quantityMul 2 .params.cpu }}`,
	"96Mi":         `{{ .item.resources.limits.memory | default .params.memory }}`,
	"north":        `{{ .cluster.labels.site | default "north" }}`,
	"info":         `{{ if eq .item.name "debugger" }}debug{{ else }}info{{ end }}`,
	"/var/log/app": `/var/log/{{ .params.logs }}`,
	sidecarImage:   `{{ printf "example.com/forwarder:%s" .params.version }}`,
}

// parameterValues give them from the parameter set alone.
var parameterValues = map[string]string{
	"office-hours": `{{ .params.support }}`,
	"commerce":     `{{ .params.budget | default "commerce" }}`,
	"services":     `{{ .params.fleet | lower }}`,
	"backends":     `{{ .params.reserved }}`,
	"50m":          `{{ quantityMul 2 .params.cpu }}`,
	"96Mi":         `{{ .params.memory }}`,
	"north":        `{{ .params.site | default "north" }}`,
	"info":         `{{ if .params.debug }}debug{{ else }}info{{ end }}`,
	"/var/log/app": `/var/log/{{ .params.logs }}`,
	sidecarImage:   `{{ printf "example.com/forwarder:%s" .params.version }}`,
}

// computedTemplate gives the plain one's result for its last set only.
func computedTemplate(values map[string]string, sets int) string {
	text := plainTemplate
	for value, expression := range values {
		text = strings.Replace(text, `"`+value+`"`, "'"+expression+"'", 1)
	}
	var elements strings.Builder
	for i := range sets {
		fmt.Fprintf(&elements, "      - {plan: plan-%d, version: \"%d.2\", support: office-hours, fleet: Services, reserved: backends, cpu: 25m, memory: 96Mi, logs: app}\n",
			i, 3+sets-1-i)
	}
	return text + "  goTemplate: true\n  generators:\n  - list:\n      elements:\n" + elements.String()
}

// bystanderTemplate matches other Pods than ours, by an object's label or by a namespace's.
func bystanderTemplate(i int) string {
	return teamTemplate(i, []string{`"objectSelector"`, `"namespaceSelector"`}[i%2]+`: {"matchLabels": {"team": "team-NUMBER"}}`)
}

// teamTemplate is the plain one with a variable more, for the Pods that match selects, where NUMBER is
// the team's number. One in ten has a condition too.
func teamTemplate(team int, match string) string {
	if team%10 == 0 {
		match += `, conditions: [{name: own-image, expression: "object.spec.containers.all(c, !c.image.startsWith('other-NUMBER/'))"}]`
	}
	return strings.NewReplacer(
		"{name: standard}", fmt.Sprintf("{name: team-%d}", team), "env: [", fmt.Sprintf("env: [{name: TEAM, value: team-%d}, ", team),
	).Replace(plainTemplate) + "  match: {" + strings.ReplaceAll(match, "NUMBER", fmt.Sprint(team)) + "}\n"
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
		`"objectSelector": {"matchExpressions": [{"key": "app.kubernetes.io/name", "operator": "NotIn", "values": ["orders", "app-NUMBER"]}]}`,
		`"objectSelector": {"matchExpressions": [{"key": "app.kubernetes.io/component", "operator": "DoesNotExist"}]}`,
		`"namespaceSelector": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["default", "team-NUMBER"]}]}`,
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
