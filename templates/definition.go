package templates

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const (
	clusterKind    = "ClusterBaseTemplate"
	namespacedKind = "BaseTemplate"
)

// key identifies a template. The namespace is empty for all but BaseTemplates.
type key struct{ namespace, name string }

func (k key) String() string {
	if k.namespace == "" {
		return k.name
	}
	return k.namespace + "/" + k.name
}

// definition is one template as it was written, in a file or in the cluster.
type definition struct {
	key      key
	spec     *v1alpha1.TemplateSpec // nil for an empty file
	problems []schema.Problem       // of decoding

	file     string
	layout   *manifest.Layout
	plain    bool // a bare manifest: the document is spec.template
	kindless bool // fits whatever names it
	unplaced bool // a BaseTemplate that names no namespace

	builtin    bool
	uid        types.UID
	generation int64
}

func clusterDefinition(meta *metav1.ObjectMeta, namespace string, spec *v1alpha1.TemplateSpec) *definition {
	return &definition{key: key{namespace, meta.Name}, spec: spec, uid: meta.UID, generation: meta.Generation}
}

func resourceDefinition(document *manifest.Document) (*definition, error) {
	root := document.Root
	kind, name := kube.KindOf(root), root.At("metadata", "name").Text()
	fail := func(format string, args ...any) (*definition, error) {
		return nil, fmt.Errorf("%s:%d: %s", document.File, document.Line, fmt.Sprintf(format, args...))
	}
	d := &definition{key: key{name: name}, file: document.File, layout: document.Layout()}
	switch {
	case kind.GroupVersion() != v1alpha1.GroupVersion:
		return fail("apiVersion is %q: write %s", kind.GroupVersion(), v1alpha1.GroupVersion)
	case kind.Kind != clusterKind && kind.Kind != namespacedKind:
		return fail("kind is %q: write %s or %s", kind.Kind, clusterKind, namespacedKind)
	case name == "":
		return fail("the %s has no metadata.name: give it one", kind.Kind)
	case kind.Kind == namespacedKind:
		if d.key.namespace = root.At("metadata", "namespace").Text(); d.key.namespace == "" {
			d.key.namespace, d.unplaced = metav1.NamespaceDefault, true
		}
	}
	d.problems = resourceSchema().Check(root, schema.CheckOptions{})
	if faults := validation.IsDNS1123Subdomain(name); len(faults) > 0 {
		d.problems = append(d.problems, schema.Problem{Path: []string{"metadata", "name"}, Message: faults[0]})
	}
	d.spec = &v1alpha1.TemplateSpec{}
	// After a wrong type the decoder goes on, so the other fields are still checked.
	if err := json.Unmarshal(root.Get("spec").Append(nil), d.spec); err != nil && len(d.problems) == 0 {
		d.problems = []schema.Problem{{Path: []string{"spec"}, Message: err.Error()}}
	}
	return d, nil
}

// plainDefinition passes over what identifies one object, so that any saved manifest will do.
func plainDefinition(name string, document *manifest.Document) *definition {
	root := document.Root.With("status", nil)
	for _, field := range identityFields {
		root = root.WithAt([]string{"metadata", field}, nil)
	}
	for _, annotation := range []string{kube.LastAppliedAnnotation, v1alpha1.TemplateAnnotation, v1alpha1.AppliedAnnotation, v1alpha1.ParamsAnnotation} {
		root = root.WithAt([]string{"metadata", "annotations", annotation}, nil)
	}
	d := &definition{key: key{name: name}, file: document.File, layout: document.Layout(), plain: true}
	d.spec = &v1alpha1.TemplateSpec{Template: &runtime.RawExtension{Raw: root.Append(nil)}}
	kind := kube.KindOf(root)
	if d.kindless = kind.Kind == ""; !d.kindless {
		d.spec.Target = &v1alpha1.Target{Group: kind.Group, Kind: kind.Kind}
	}
	return d
}

// local turns a path in a resource into a path in the document.
func (d *definition) local(path []string) []string {
	switch {
	case !d.plain || len(path) < 2:
		return path
	case path[1] == "target":
		return []string{"kind"}
	}
	return path[2:]
}

func (d *definition) lineOf(path ...string) int {
	switch {
	case d.layout != nil:
		return d.layout.LineOf(d.local(path)...)
	case d.file != "":
		return 1
	}
	return 0
}

func (d *definition) where() string {
	switch {
	case d.builtin:
		return "the library"
	case d.file != "":
		return fmt.Sprintf("%s:%d", d.file, d.lineOf())
	}
	return "the cluster"
}

func (d *definition) extends() []string {
	if d.spec == nil {
		return nil
	}
	return d.spec.Extends
}

func (d *definition) mayReadConfigMaps() bool {
	return d.spec != nil && d.key.namespace == "" && slices.ContainsFunc(d.spec.Generators, func(g v1alpha1.Generator) bool {
		return g.ConfigMaps != nil || g.Matrix != nil || g.Merge != nil
	})
}

func (d *definition) behavior() v1alpha1.Behavior {
	if d.spec == nil || d.spec.Behavior == "" {
		return v1alpha1.BehaviorCreate
	}
	return d.spec.Behavior
}

func (d *definition) problem(path []string, format string, args ...any) Problem {
	return Problem{
		Template: d.key.String(), File: d.file, Line: d.lineOf(path...),
		Field: fieldPath(d.local(path)), Message: fmt.Sprintf(format, args...), Reason: reasonInvalid,
	}
}

func (d *definition) problemsUnder(prefix []string, found []schema.Problem) []Problem {
	var problems []Problem
	for _, p := range found {
		problems = append(problems, d.problem(slices.Concat(prefix, p.Path), "%s", p.Message))
	}
	return problems
}

// resourceSchema does for files what the CRD does in a cluster.
var resourceSchema = sync.OnceValue(func() *schema.Schema {
	return &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{
		"apiVersion": {}, "kind": {}, "status": {},
		"metadata": schema.Named("meta/v1.ObjectMeta"),
		"spec":     schemaOf(reflect.TypeFor[v1alpha1.TemplateSpec]()),
	}}
})

func schemaOf(t reflect.Type) *schema.Schema {
	switch t {
	case reflect.TypeFor[runtime.RawExtension]():
		return &schema.Schema{Type: schema.Object, Open: true}
	case reflect.TypeFor[json.RawMessage]():
		return &schema.Schema{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return &schema.Schema{Type: schema.Array, Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &schema.Schema{Type: schema.Object, Values: schemaOf(t.Elem())}
	case reflect.Bool:
		return &schema.Schema{Type: schema.Boolean}
	case reflect.Struct:
		s := &schema.Schema{Type: schema.Object, Fields: map[string]*schema.Schema{}}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			s.Fields[name] = schemaOf(field.Type)
		}
		return s
	default:
		return &schema.Schema{Type: schema.String}
	}
}
