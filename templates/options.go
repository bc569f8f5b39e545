package templates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Options describe the cluster that the templates are for. The zero value works.
type Options struct {
	// ClusterName and ClusterLabels pick the overrides that run.
	ClusterName   string
	ClusterLabels map[string]string
	// Namespace is Undercoat's own, undercoat-system when empty. No match applies there, nor in
	// ExcludeNamespaces, which is kube-system when nil.
	Namespace         string
	ExcludeNamespaces []string
	// Annotations are further keys that name templates. undercoat.dev/template wins over them.
	Annotations []Annotation
	// Sandboxes are further kinds on which a Pod template may be named.
	Sandboxes []Sandbox

	// Functions are further functions for Go templates, as in text/template. They must be safe for
	// concurrent use, quick, and give the same result for the same arguments.
	Functions map[string]any
	// Generators are what templates can call as custom: {name, config}.
	Generators map[string]Generator
	// Builders run for every object, lowest first.
	Builders []Builder
}

// Generator returns parameter sets for a template's config, which is JSON. It runs when the
// template is compiled.
type Generator func(config []byte) ([]map[string]string, error)

// Builder adds values above the templates and beneath the object.
type Builder struct {
	// Name stands for the builder in warnings and changes.
	Name string
	// Build runs in each round. It takes the result so far and returns a partial object, or nil, both
	// as JSON. An error refuses the object if it is still there in the last round.
	Build func(ctx context.Context, object []byte) ([]byte, error)
}

// Annotation is a key whose value names templates.
type Annotation struct {
	Key string
	// Glob limits the names, as in path.Match. Empty allows any.
	Glob string
}

// Sandbox is a kind with a pod template inside.
type Sandbox struct {
	Group, Kind string
	// Path leads to the pod template, as in "spec.podTemplate".
	Path string
}

// settings are checked Options.
type settings struct {
	Options
	annotations []Annotation // lowest first
	reserved    []string     // annotations that no template may write
	excluded    []string
	cluster     *jsontree.Node // as templates see it
	functions   *compute.Functions
	builders    []builder
	sandboxes   map[runtimeschema.GroupKind][]string
}

func newSettings(options Options) (*settings, error) {
	s := &settings{Options: options, sandboxes: map[runtimeschema.GroupKind][]string{}}
	s.annotations = append(slices.Clone(options.Annotations), Annotation{Key: v1alpha1.TemplateAnnotation})
	if s.Namespace = cmp.Or(options.Namespace, "undercoat-system"); options.ExcludeNamespaces == nil {
		options.ExcludeNamespaces = []string{"kube-system"}
	}
	s.excluded = slices.DeleteFunc(append([]string{s.Namespace}, options.ExcludeNamespaces...), func(name string) bool { return name == "" })
	slices.Sort(s.excluded)
	s.excluded = slices.Compact(s.excluded)
	var errs []error
	seen := map[string]bool{}
	for _, a := range s.annotations {
		if faults := content.IsLabelKey(strings.ToLower(a.Key)); len(faults) > 0 {
			errs = append(errs, fmt.Errorf("annotation key %q: %s", a.Key, faults[0]))
		}
		if _, err := path.Match(a.Glob, ""); err != nil {
			errs = append(errs, fmt.Errorf("annotation %s: the glob %q is malformed: write one like sandbox-*", a.Key, a.Glob))
		}
		if seen[a.Key] {
			errs = append(errs, fmt.Errorf("annotation %s is already read: give each key once", a.Key))
		}
		seen[a.Key] = true
		s.reserved = append(s.reserved, a.Key)
	}
	s.reserved = append(s.reserved, v1alpha1.AppliedAnnotation, v1alpha1.ParamsAnnotation, kube.MirrorAnnotation)
	for _, known := range kube.Sandboxes {
		s.sandboxes[runtimeschema.GroupKind{Group: known.Group, Kind: known.Kind}] = known.Path
	}
	for _, extra := range options.Sandboxes {
		kind, keys := runtimeschema.GroupKind{Group: extra.Group, Kind: extra.Kind}, strings.Split(extra.Path, ".")
		if extra.Kind == "" || kind == kube.Pod || slices.Contains(keys, "") {
			errs = append(errs, fmt.Errorf("sandbox kind %q at %q: give a kind that holds a pod template, and a path such as spec.podTemplate", kind, extra.Path))
		}
		s.sandboxes[kind] = keys
	}
	s.cluster = jsontree.Freeze(jsontree.NewObject().
		With("name", jsontree.NewString(options.ClusterName)).With("labels", jsontree.FromStringMap(options.ClusterLabels)))
	for _, b := range options.Builders {
		if b.Name == "" || b.Build == nil {
			errs = append(errs, errors.New("a builder needs a Name and a Build function"))
		}
		d := &definition{key: key{name: b.Name}, kindless: true}
		s.builders = append(s.builders, builder{&unit{definition: d, id: lastUnitID.Add(1), settings: s}, b.Build})
	}
	var err error
	s.functions, err = compute.NewFunctions(options.Functions)
	return s, errors.Join(append(errs, err)...)
}
