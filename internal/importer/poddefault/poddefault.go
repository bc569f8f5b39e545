// Package poddefault converts Kubeflow's PodDefault into a BaseTemplate.
package poddefault

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const group = "kubeflow.org"

// Reads reports whether objects of a kind belong to this format. A PodDefault does even in a misspelt group,
// so that it is reported and not skipped.
func Reads(kind runtimeschema.GroupKind) bool { return kind.Kind == "PodDefault" }

// podDefault is a document that Kubeflow would accept.
type podDefault struct {
	rule            draft.Rule
	namespace, name string
	selector        *metav1.LabelSelector
	// spec is without the fields that are empty, which do nothing.
	spec *jsontree.Node
}

// Convert converts each PodDefault, with regard to the others in its namespace.
func Convert(documents []*manifest.Document) ([]draft.Conversion, error) {
	var all []*podDefault
	var errs []error
	inNamespace := map[string][]*podDefault{}
	for _, document := range documents {
		p, err := read(document)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		all, inNamespace[p.namespace] = append(all, p), append(inNamespace[p.namespace], p)
	}
	// Kubeflow applies them in the order of their names.
	slices.SortStableFunc(all, func(a, b *podDefault) int { return cmp.Compare(a.name, b.name) })
	var conversions []draft.Conversion
	converted := map[*podDefault]draft.Template{}
	for _, p := range all {
		others := slices.DeleteFunc(slices.Clone(inNamespace[p.namespace]), func(other *podDefault) bool { return other == p })
		conversion := p.convert(others)
		if conversion.Outcome == draft.Converted {
			template := &conversion.Templates[0]
			for _, rival := range p.rivals(others, orderedFields) {
				if earlier, isEarlier := converted[rival]; isEarlier {
					template.RunAfter(earlier)
				}
			}
			converted[p] = *template
		}
		conversions = append(conversions, conversion)
	}
	return conversions, errors.Join(errs...)
}

func (p *podDefault) convert(others []*podDefault) draft.Conversion {
	if p.spec.With("selector", nil).With("desc", nil).Len() == 0 {
		return draft.Conversion{Rules: []draft.Rule{p.rule}, Outcome: draft.LeftBehind, Reason: "it gives a Pod nothing"}
	}
	conversion := draft.Conversion{Rules: []draft.Rule{p.rule}, Outcome: draft.Converted, Templates: []draft.Template{{
		Namespace: cmp.Or(p.namespace, metav1.NamespaceDefault), Name: p.name, Spec: p.templateSpec(others), Differences: p.differences(others),
	}}}
	if p.namespace == "" {
		conversion.Hints = append(conversion.Hints, "it names no namespace, so its template is in default: set metadata.namespace to where you applied it")
	}
	if p.has("desc") {
		conversion.Hints = append(conversion.Hints, "Kubeflow's notebook form offers only PodDefaults: to keep this choice there, keep it with just its selector and desc")
	}
	return conversion
}

func (p *podDefault) has(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return p.spec.Get(field) != nil })
}

func read(document *manifest.Document) (*podDefault, error) {
	metadata := document.Root.Get("metadata")
	p := &podDefault{rule: draft.RuleOf(document), namespace: metadata.TextOf("namespace"), name: metadata.TextOf("name")}
	if kube.KindOf(document.Root).Group != group {
		return nil, draft.MalformedField(document, []string{"apiVersion"}, "must be in the group "+group)
	}
	if len(validation.IsDNS1123Subdomain(p.name)) > 0 {
		return nil, draft.MalformedField(document, []string{"metadata", "name"}, "must be a name of lower-case letters, digits, - and dots")
	}
	var spec struct{ Selector *metav1.LabelSelector }
	if err := draft.DecodeSpec(document, specSchema(), &spec); err != nil {
		return nil, err
	}
	if spec.Selector == nil {
		return nil, draft.MalformedField(document, []string{"spec", "selector"}, "is missing: write {} for every Pod")
	}
	if _, err := kube.CompileSelector(spec.Selector); err != nil {
		return nil, draft.MalformedField(document, []string{"spec", "selector"}, err.Error())
	}
	p.selector = spec.Selector
	p.spec = document.Root.Get("spec").MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node {
		if value.IsNull() || value.Text() == "" && value.Len() == 0 {
			return nil
		}
		return value
	})
	return p, p.checkItems(document)
}

// checkItems refuses the items that a template would read in its own way: a container with no image would
// only fill in, and an item with no name would be left out.
func (p *podDefault) checkItems(document *manifest.Document) error {
	required := []struct {
		list   string
		fields []string
	}{
		{"initContainers", []string{"name", "image"}}, {"sidecars", []string{"name", "image"}},
		{"env", []string{"name"}}, {"volumes", []string{"name"}}, {"volumeMounts", []string{"name", "mountPath"}},
	}
	var errs []error
	for _, r := range required {
		for i, item := range p.spec.Get(r.list).Items() {
			for _, field := range r.fields {
				if text := item.TextOf(field); text == "" || text == kube.Star {
					errs = append(errs, draft.MalformedField(document, []string{"spec", r.list, strconv.Itoa(i)}, "needs its own "+field))
				}
			}
		}
	}
	return errors.Join(errs...)
}

// specSchema takes each field's schema from the part of a Pod that it goes to.
func specSchema() *schema.Schema {
	pod, container, metadata := schema.Named(kube.PodSpecType), schema.Named("core/v1.Container"), schema.Named("meta/v1.ObjectMeta")
	fields := map[string]*schema.Schema{
		"selector": schema.Named("meta/v1.LabelSelector"), "desc": {Type: schema.String}, "sidecars": pod.Child("containers"),
		"labels": metadata.Child("labels"), "annotations": metadata.Child("annotations"),
	}
	for _, name := range slices.Concat(podLists, accountFields, []string{"initContainers"}) {
		fields[name] = pod.Child(name)
	}
	for _, name := range slices.Concat(containerLists, commandFields, []string{"envFrom"}) {
		fields[name] = container.Child(name)
	}
	return &schema.Schema{Type: schema.Object, Fields: fields}
}
