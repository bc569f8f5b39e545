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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/mutate"
)

// Options describe the cluster that the templates are for. The zero value works.
type Options struct {
	// ClusterName and ClusterLabels pick the overrides that run.
	ClusterName   string
	ClusterLabels map[string]string
	// ClusterVersion is the version of Kubernetes, such as 1.35 or v1.35.2. Where no API server is
	// asked, that version's default feature gates count too.
	ClusterVersion string
	// DefaultTolerationSeconds are the seconds of the not-ready and unreachable tolerations that the API
	// server gives a Pod. Zero is 300, as in Kubernetes.
	DefaultTolerationSeconds int
	// Namespace is Undercoat's own, undercoat-system when empty. No match applies there, nor in
	// ExcludeNamespaces, which is kube-system when nil.
	Namespace         string
	ExcludeNamespaces []string
	// ReadConfigMaps are those that a configMap generator may name. Nil allows any, and an empty list none.
	ReadConfigMaps []types.NamespacedName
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

// annotations returns every key that names templates, lowest first.
func (o Options) annotations() []Annotation {
	return append(slices.Clone(o.Annotations), Annotation{Key: v1alpha1.TemplateAnnotation})
}

func (o Options) validate() error {
	var errs []error
	if _, err := version.ParseGeneric(o.ClusterVersion); err != nil && o.ClusterVersion != "" {
		errs = append(errs, fmt.Errorf("the cluster version %q is malformed: write one like 1.35 or v1.35.2", o.ClusterVersion))
	}
	if o.DefaultTolerationSeconds < 0 {
		errs = append(errs, fmt.Errorf("the default toleration seconds are %d: give the API server's, such as 300", o.DefaultTolerationSeconds))
	}
	seen := map[string]bool{}
	for _, annotation := range o.annotations() {
		if faults := content.IsLabelKey(strings.ToLower(annotation.Key)); len(faults) > 0 {
			errs = append(errs, fmt.Errorf("annotation key %q: %s", annotation.Key, faults[0]))
		}
		if _, err := path.Match(annotation.Glob, ""); err != nil {
			errs = append(errs, fmt.Errorf("annotation %s: the glob %q is malformed: write one like sandbox-*", annotation.Key, annotation.Glob))
		}
		if seen[annotation.Key] {
			errs = append(errs, fmt.Errorf("annotation %s is already read: give each key once", annotation.Key))
		}
		seen[annotation.Key] = true
	}
	for _, sandbox := range o.Sandboxes {
		kind := runtimeschema.GroupKind{Group: sandbox.Group, Kind: sandbox.Kind}
		if sandbox.Kind == "" || kind == kube.Pod || slices.Contains(strings.Split(sandbox.Path, "."), "") {
			errs = append(errs, fmt.Errorf("sandbox kind %q at %q: give a kind that holds a pod template, and a path such as spec.podTemplate", kind, sandbox.Path))
		}
	}
	for _, builder := range o.Builders {
		if builder.Name == "" || builder.Build == nil {
			errs = append(errs, errors.New("a builder needs a Name and a Build function"))
		}
	}
	return errors.Join(errs...)
}

// compileSettings returns the options that matter when a template is compiled.
func (o Options) compileSettings() (*compile.Settings, error) {
	functions, err := compute.NewFunctions(o.Functions)
	if err != nil {
		return nil, err
	}
	cluster := jsontree.NewObject().With("name", jsontree.NewString(o.ClusterName)).With("labels", jsontree.FromStringMap(o.ClusterLabels))
	settings := &compile.Settings{
		ClusterName:    o.ClusterName,
		ClusterLabels:  o.ClusterLabels,
		ClusterVersion: o.ClusterVersion,
		Cluster:        jsontree.Freeze(cluster),
		Namespace:      cmp.Or(o.Namespace, "undercoat-system"),
		Sandboxes:      map[runtimeschema.GroupKind][]string{},

		ReadConfigMaps:           slices.Clone(o.ReadConfigMaps),
		DefaultTolerationSeconds: o.DefaultTolerationSeconds,
		Functions:                functions,
		Generators:               map[string]func([]byte) ([]map[string]string, error){},
	}
	for _, annotation := range o.annotations() {
		settings.ReservedAnnotations = append(settings.ReservedAnnotations, annotation.Key)
	}
	settings.ReservedAnnotations = append(settings.ReservedAnnotations,
		v1alpha1.AppliedAnnotation, v1alpha1.OverriddenAnnotation, v1alpha1.ParamsAnnotation, kube.MirrorAnnotation,
		v1alpha1.StampAnnotation, v1alpha1.InheritedAnnotation, v1alpha1.SandboxParamsAnnotation)
	for _, known := range kube.Sandboxes {
		settings.Sandboxes[runtimeschema.GroupKind{Group: known.Group, Kind: known.Kind}] = known.Path
	}
	for _, extra := range o.Sandboxes {
		settings.Sandboxes[runtimeschema.GroupKind{Group: extra.Group, Kind: extra.Kind}] = strings.Split(extra.Path, ".")
	}
	for name, generate := range o.Generators {
		settings.Generators[name] = generate
	}
	return settings, nil
}

// engine returns the options that matter for a request.
func (o Options) engine(settings *compile.Settings) mutate.Engine {
	excluded := o.ExcludeNamespaces
	if excluded == nil {
		excluded = []string{metav1.NamespaceSystem}
	}
	excluded = slices.DeleteFunc(append([]string{settings.Namespace}, excluded...), func(name string) bool { return name == "" })
	slices.Sort(excluded)
	return mutate.Engine{
		Annotations:        convertAll(o.annotations(), func(a Annotation) mutate.Annotation { return mutate.Annotation(a) }),
		ExcludedNamespaces: slices.Compact(excluded),
		Builders: convertAll(o.Builders, func(b Builder) mutate.Builder {
			return mutate.Builder{Template: compile.ForBuilder(b.Name, settings), Build: b.Build}
		}),
	}
}
