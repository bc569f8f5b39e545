// Package compile is the second stage of the engine: one definition goes in, and one immutable
// [Template] comes out. Everything that can be checked or worked out without an object happens
// here, once for each change of the template.
package compile

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/override"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

const maxTemplateBytes = 1 << 20

// compiler holds the state of one call of Compile. Nothing may keep it beyond that call.
type compiler struct {
	settings *Settings
	spec     *v1alpha1.TemplateSpec
	template *Template
	// expressions counts toward the limits of one template. It is nil without goTemplate.
	expressions *compute.Compiler
	// overrideWarnings are those for the version of the target that the overrides were last compiled for.
	overrideWarnings []schema.Problem
	// listKeys are the entries of spec.listKeys that could be read.
	listKeys []listKey
	// trialText is what templateText gives for no input at all, or nil.
	trialText *jsontree.Node
	// manifests are those of the overrides that have one.
	manifests []writtenManifest
}

// Compile never fails: whatever is wrong is in the template's Problems, all of it at once.
// The definition has one target, whose schema is kind, or nil if it is not known.
func Compile(definition *source.Definition, kind *schema.Kind, settings *Settings, configMaps *ConfigMaps) *Template {
	return WithSize(definition, SizeOf(definition), func(runtimeschema.GroupKind) *schema.Kind { return kind }, settings, configMaps)
}

// WithSize is [Compile] for any number of targets, and for a caller that has already asked [SizeOf]
// whether the template may fit. It returns the main variant.
func WithSize(definition *source.Definition, size Size, schemas Schemas, settings *Settings, configMaps *ConfigMaps) *Template {
	t := forEachTarget(definition, schemas, func(target runtimeschema.GroupKind, kind *schema.Kind) *Template {
		return compileVariant(definition, size, target, kind, settings, configMaps)
	})
	for _, variant := range t.variants {
		if variant != t {
			t.Size.Derived += variant.Size.Derived
		}
	}
	t.shareFindings()
	return t
}

func compileVariant(definition *source.Definition, size Size, target runtimeschema.GroupKind, kind *schema.Kind, settings *Settings, configMaps *ConfigMaps) *Template {
	t, spec := newTemplate(definition, settings), definition.Spec
	t.Target, t.Kind, t.Size.Written = target, kind, size.Written
	c := &compiler{settings: settings, spec: spec, template: t}
	c.reportUnder(nil, definition.DecodeProblems)
	if spec == nil || !c.hashSpec() {
		return t
	}

	c.checkTargetList()
	c.checkTarget()
	c.checkEnum(string(spec.Lists), []string{"Merge", "Replace"}, "spec", "lists")
	c.checkEnum(string(spec.Mode), []string{"Apply", "Audit"}, "spec", "mode")
	c.checkEnum(string(spec.Behavior), []string{"Create", "Merge", "Replace"}, "spec", "behavior")
	c.checkEnum(string(spec.OnUpdate), []string{"Keep", "Apply", "Ignore"}, "spec", "onUpdate")
	t.OnUpdate = spec.OnUpdate
	t.Audit = spec.Mode == v1alpha1.ModeAudit
	t.ReplaceLists = spec.Lists == v1alpha1.ListsReplace
	t.SkipContainers, t.SkipContainersInParents = spec.SkipContainers, spec.SkipContainersInParents

	c.compileMatch()
	c.compileListKeys()
	c.readGoTemplateOptions()
	if spec.Template != nil {
		t.setPartial(c.compilePartial(templatePath, c.readPartial(templatePath, spec.Template.Raw)))
	}
	c.compileText()
	c.compileGenerators(configMaps)

	t.ForPods = t.Target == kube.Pod && (!definition.Kindless || kube.MeantAsPodSpec(t.partial.Root.Get("spec")))
	// Any other kindless manifest can be checked only once an object names it.
	if t.ForPods || !definition.Kindless {
		c.add(t.checkInSomeVersion(t.CheckAgainst))
	}
	c.compileManifests()
	c.add(t.checkInSomeVersion(c.compileOverrides))
	t.ReadsDefaults = c.expressions.ReadsDefaults()
	c.checkMistakes()
	c.warnUnder([]string{"spec", "overrides"}, c.overrideWarnings)
	c.warnOfDroppedFields()
	if t.Key.IsTenant() {
		t.Size.Derived = t.derivedSize()
	}
	c.releaseTree()
	return t
}

// add records problems, and after the most that are reported one which says that there are more.
func (c *compiler) add(problems []source.Problem) {
	t := c.template
	for _, problem := range problems {
		if len(t.Problems) > source.MaxProblems {
			return
		}
		if len(t.Problems) == source.MaxProblems {
			problem = t.Definition.Problem([]string{"spec"}, "has more than %d problems: fix these to see the rest", source.MaxProblems)
		}
		t.Problems = append(t.Problems, problem)
	}
}

func (c *compiler) report(path []string, format string, args ...any) {
	if len(c.template.Problems) <= source.MaxProblems {
		c.add([]source.Problem{c.template.Definition.Problem(path, format, args...)})
	}
}

// warn records something that the author should fix, and that leaves the template Ready.
func (c *compiler) warn(path []string, format string, args ...any) {
	c.template.Warnings = append(c.template.Warnings, c.template.Definition.Problem(path, format, args...))
}

func (c *compiler) reportUnder(prefix []string, found []schema.Problem) {
	c.add(c.template.Definition.ProblemsUnder(prefix, found))
}

func (c *compiler) checkEnum(value string, allowed []string, at ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		c.report(at, "is %q: write one of %q", value, allowed)
	}
}

// hashSpec sorts the keys and drops nulls, so that a file and the cluster's copy of it have one
// revision. Stored objects name revisions, so this encoding must never change. It reports whether
// the spec is fit to be compiled.
func (c *compiler) hashSpec() bool {
	at := []string{"spec"}
	data, err := json.Marshal(c.spec)
	if err != nil {
		c.report(at, "%v", err)
		return false
	}
	if len(data) > maxTemplateBytes {
		c.report(at, "is %d bytes, over the limit of 1 MiB for a template: split it", len(data))
		return false
	}
	tree, err := jsontree.Parse(data)
	if err == nil {
		data, err = json.Marshal(c.withoutUnrevised(withoutNulls(tree)).Value())
	}
	if err != nil {
		c.report(at, "%v", err)
		return false
	}
	c.template.Hash = sha256.Sum256(data)
	return true
}

// withoutUnrevised leaves out of the hash what makes no difference to a new object, so that setting
// it does not put every stored object out of date. That is onUpdate, and what the library says about
// debug containers, since a template that extends the library must keep its revision in an upgrade.
func (c *compiler) withoutUnrevised(spec *jsontree.Node) *jsontree.Node {
	spec = spec.With("onUpdate", nil)
	if c.template.Definition.Builtin {
		spec = spec.WithAt([]string{"template", "spec", "ephemeralContainers"}, nil)
	}
	return spec
}

func (c *compiler) compileOverrides(shape kube.Shape) []source.Problem {
	t, at := c.template, []string{"spec", "overrides"}
	c.overrideWarnings = nil
	overrides, problems := override.Compiler{
		ClusterName:    c.settings.ClusterName,
		ClusterLabels:  c.settings.ClusterLabels,
		Shape:          shape,
		Expressions:    c.expressions,
		Manifests:      c.manifestsByEntry(),
		Reserved:       c.settings.ReservedAnnotations,
		SkipContainers: t.SkipContainers,
		Object:         t.Kind.Root(),
		ForTenant:      t.Key.IsTenant(),
		Audit:          t.Audit,
		Warn: func(warning schema.Problem) {
			if len(c.overrideWarnings) < maxWarnings {
				c.overrideWarnings = append(c.overrideWarnings, warning)
			}
		},
		Origin: func(path ...string) *jsontree.Origin {
			return t.overrideOrigin(slices.Concat(at, path)...)
		},
	}.Compile(c.spec.Overrides)
	t.Overrides = overrides
	return t.Definition.ProblemsUnder(at, problems)
}
