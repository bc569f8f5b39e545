package poddefault

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// The fields of a PodDefault that have the same name in a Pod, by what Kubeflow does with them.
var (
	// podLists and containerLists get the items that they lack.
	podLists       = []string{"imagePullSecrets", "tolerations", "volumes"}
	containerLists = []string{"env", "volumeMounts"}
	// commandFields are set where they are absent, except on Istio's container.
	commandFields = []string{"command", "args"}
	// accountFields replace the Pod's own.
	accountFields = []string{"serviceAccountName", "automountServiceAccountToken"}
	// orderedFields give another result when two PodDefaults that set them change places.
	orderedFields = slices.Concat(commandFields, accountFields, []string{"envFrom", "initContainers"})
)

const (
	annotationPrefix = "poddefault.admission.kubeflow.org/"
	istioContainer   = "istio-proxy"
)

func (p *podDefault) templateSpec(others []*podDefault) v1alpha1.TemplateSpec {
	spec := v1alpha1.TemplateSpec{
		// Kubeflow's webhook is sent only new Pods.
		OnUpdate: v1alpha1.OnUpdateIgnore,
		Match: &v1alpha1.Match{ObjectSelector: p.selector, Conditions: []v1alpha1.Condition{{
			Name: "not-excluded", Expression: `object.metadata.?annotations[?"` + annotationPrefix + `exclude"].orValue("") != "true"`,
		}}},
	}
	// Kubeflow adds sidecars last, so they get nothing from any PodDefault.
	if p.reachesContainers() {
		spec.SkipContainers = sidecarNames(append([]*podDefault{p}, others...))
	}
	star := p.pick(containerLists...)
	patch := p.appendInitContainers()
	// One list of skipped containers serves the whole template, and Istio's container does get the other fields.
	// Among templates the last default wins, and among PodDefaults the first.
	if p.has(commandFields...) && !p.has("env", "envFrom", "volumeMounts") && len(p.rivals(others, commandFields)) == 0 {
		star, spec.SkipContainers = p.pick(commandFields...), append(spec.SkipContainers, istioContainer)
	} else {
		for _, field := range p.pick(commandFields...).Members() {
			patch = append(patch, v1alpha1.Operation{
				Path: "/spec/containers/*/" + field.Key, Value: field.Value.Append(nil),
				Where: "item.name != " + draft.Quote(istioContainer) + " && !has(item." + field.Key + ")",
			})
		}
	}
	spec.Template = p.underneath(star)
	if onTop := p.onTop(); onTop != nil || len(patch) > 0 {
		spec.Overrides = []v1alpha1.Override{{Template: onTop, Patch: patch}}
	}
	return spec
}

func (p *podDefault) reachesContainers() bool {
	return p.has("env", "envFrom", "volumeMounts", "command", "args")
}

// underneath returns what the Pod gets where it lacks it. The fields in star are for each of its containers.
func (p *podDefault) underneath(star *jsontree.Node) *runtime.RawExtension {
	return partial(p.pick("labels", "annotations"), withContainers(p.pick(podLists...), star, p.spec.Get("sidecars").Items()...))
}

// withContainers returns a pod spec with a "*" container that has the fields in star, and with the sidecars.
func withContainers(spec, star *jsontree.Node, sidecars ...*jsontree.Node) *jsontree.Node {
	var containers []*jsontree.Node
	if star.Len() > 0 {
		name := jsontree.Member{Key: "name", Value: jsontree.NewString(kube.Star)}
		containers = append(containers, jsontree.NewObject(append([]jsontree.Member{name}, star.Members()...)...))
	}
	if containers = append(containers, sidecars...); len(containers) == 0 {
		return spec
	}
	return spec.With("containers", jsontree.NewArray(containers...))
}

// onTop returns what wins over the Pod's own values. That includes envFrom, where the last source wins:
// Kubeflow appends its sources, and template would put them first.
func (p *podDefault) onTop() *runtime.RawExtension {
	return partial(nil, withContainers(p.pick(accountFields...), p.pick("envFrom")))
}

// appendInitContainers returns operations that run the init containers after the Pod's own, where a
// partial manifest would put them first.
func (p *podDefault) appendInitContainers() []v1alpha1.Operation {
	var patch []v1alpha1.Operation
	for _, container := range p.spec.Get("initContainers").Items() {
		patch = append(patch, v1alpha1.Operation{
			Op: "add", Path: "/spec/initContainers/-", Value: container.Append(nil),
			Where: "!object.spec.?initContainers.orValue([]).exists(c, c.name == " + draft.Quote(container.TextOf("name")) + ")",
		})
	}
	return patch
}

// pick returns a map of those of the fields that the PodDefault has.
func (p *podDefault) pick(fields ...string) *jsontree.Node {
	picked := jsontree.NewObject()
	for _, field := range fields {
		if p.has(field) {
			picked = picked.With(field, p.spec.Get(field))
		}
	}
	return picked
}

// partial returns a partial Pod, or nil if it would be empty.
func partial(metadata, spec *jsontree.Node) *runtime.RawExtension {
	pod := jsontree.NewObject()
	if metadata.Len() > 0 {
		pod = pod.With("metadata", metadata)
	}
	if spec.Len() > 0 {
		pod = pod.With("spec", spec)
	}
	if pod.Len() == 0 {
		return nil
	}
	return &runtime.RawExtension{Raw: pod.Append(nil)}
}

func sidecarNames(podDefaults []*podDefault) []string {
	var names []string
	for _, p := range podDefaults {
		for _, sidecar := range p.spec.Get("sidecars").Items() {
			names = append(names, sidecar.TextOf("name"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// rivals returns the other PodDefaults that give one of the fields another value.
func (p *podDefault) rivals(others []*podDefault, fields []string) []*podDefault {
	return slices.DeleteFunc(slices.Clone(others), func(other *podDefault) bool {
		return !slices.ContainsFunc(fields, func(field string) bool {
			return p.has(field) && other.has(field) && !jsontree.Equal(p.spec.Get(field), other.spec.Get(field))
		})
	})
}
