package templates

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync/atomic"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/internal/override"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const maxTemplateBytes = 1 << 20

// unit is one definition, checked and compiled. It knows nothing of other templates.
type unit struct {
	*definition
	id        uint64
	target    runtimeschema.GroupKind
	settings  *settings
	kind      *schema.Kind // nil while the target's CRD is missing
	layer     merge.Partial
	overrides []override.Entry
	match     *matcher
	fences    []fence
	audit     bool
	listKeys  []listKey
	hash      [sha256.Size]byte
	problems  []Problem

	language     *compute.Compiler // nil without goTemplate
	computed     *compute.Partial  // of layer.Root
	text         *compute.Text
	generators   *generator.Generators
	overlays     []fragment
	onlyMetadata bool

	// forPods is set for a Pod template, and for a kindless manifest that reads like one.
	forPods bool
}

func (d *definition) targetKind() runtimeschema.GroupKind {
	if d.spec == nil || d.spec.Target == nil {
		return kube.Pod
	}
	return runtimeschema.GroupKind{Group: d.spec.Target.Group, Kind: d.spec.Target.Kind}
}

func compileUnit(d *definition, kind *schema.Kind, s *settings, configMaps []generator.ConfigMap) *unit {
	u := &unit{definition: d, id: lastUnitID.Add(1), target: d.targetKind(), settings: s, kind: kind, problems: d.problemsUnder(nil, d.problems)}
	if d.spec == nil || !u.hashSpec() {
		return u
	}
	u.checkTarget()
	u.checkEnum(string(d.spec.Lists), []string{"Merge", "Replace"}, "spec", "lists")
	u.checkEnum(string(d.spec.Mode), []string{"Apply", "Audit"}, "spec", "mode")
	u.checkEnum(string(d.spec.Behavior), []string{"Create", "Merge", "Replace"}, "spec", "behavior")
	u.audit = d.spec.Mode == v1alpha1.ModeAudit
	u.compileMatch()
	u.readListKeys()
	u.readLanguage()
	u.layer = merge.Partial{
		SkipContainers: d.spec.SkipContainers,
		ReplaceLists:   d.spec.Lists == v1alpha1.ListsReplace,
	}
	if at := []string{"spec", "template"}; d.spec.Template != nil {
		u.layer.Root = u.readPartial(at, d.spec.Template.Raw)
		u.computed = u.compileFragment(at, u.layer.Root).computed
	}
	u.compileText()
	u.compileGenerators(configMaps)
	u.forPods = u.target == kube.Pod && (!d.kindless || kube.MeantAsPodSpec(u.layer.Root.Get("spec")))
	if u.forPods || !d.kindless {
		u.problems = append(u.problems, u.inSomeVersion(u.checkTemplate)...)
	}
	u.problems = append(u.problems, u.inSomeVersion(u.compileOverrides)...)
	return u
}

var lastUnitID atomic.Uint64

func (u *unit) origin(path ...string) *jsontree.Origin {
	return &jsontree.Origin{TemplateID: u.id, Template: u.key.String(), File: u.file, Line: u.lineOf(path...)}
}

// metadataOnly is what stays of a unit under a layer that replaces it.
func (u *unit) metadataOnly() *unit {
	kept := *u
	kept.overrides, kept.overlays, kept.problems, kept.onlyMetadata = nil, nil, nil, true
	kept.layer.Root = labelsAndAnnotations(u.layer.Root)
	if kept.computed = kept.compileFragment([]string{"spec", "template"}, kept.layer.Root).computed; !kept.computes() {
		kept.generators = nil
	}
	return &kept
}

func labelsAndAnnotations(root *jsontree.Node) (kept *jsontree.Node) {
	for _, field := range []string{"labels", "annotations"} {
		path := []string{"metadata", field}
		kept = kept.WithAt(path, root.At(path...))
	}
	return kept
}

func (u *unit) report(path []string, format string, args ...any) {
	u.problems = append(u.problems, u.problem(path, format, args...))
}

// hashSpec sorts the keys, so that a file and the cluster's copy of it have one revision.
func (u *unit) hashSpec() bool {
	data, err := json.Marshal(u.spec)
	if len(data) > maxTemplateBytes {
		u.report([]string{"spec"}, "is %d bytes, over the limit of 1 MiB for a template: split it", len(data))
		return false
	}
	var tree *jsontree.Node
	if err == nil {
		tree, err = jsontree.Parse(data)
	}
	if err == nil {
		data, err = json.Marshal(withoutNulls(tree).Value())
	}
	if err != nil {
		u.report([]string{"spec"}, "%v", err)
		return false
	}
	u.hash = sha256.Sum256(data)
	return true
}

func (u *unit) checkEnum(value string, allowed []string, at ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		u.report(at, "is %q: write one of %q", value, allowed)
	}
}

// inSomeVersion runs a check on each version of the target until one passes. Otherwise it returns
// the preferred version's problems.
func (u *unit) inSomeVersion(check func(kube.Shape) []Problem) []Problem {
	problems := check(u.shape(""))
	if len(problems) == 0 || u.kind == nil || len(u.kind.Versions) == 0 {
		return problems
	}
	for _, version := range u.kind.Versions[1:] {
		if len(check(u.shape(version))) == 0 {
			return nil
		}
	}
	return problems
}

func (u *unit) checkTemplate(shape kube.Shape) []Problem {
	return u.checkPartial([]string{"spec", "template"}, u.layer.Root, shape, u.isComputed)
}

func (u *unit) compileOverrides(shape kube.Shape) []Problem {
	prefix := []string{"spec", "overrides"}
	var found []schema.Problem
	u.overrides, found = override.Compiler{
		ClusterName: u.settings.ClusterName, ClusterLabels: u.settings.ClusterLabels, Shape: shape, Expressions: u.language,
		Reserved: u.settings.reserved, SkipContainers: u.spec.SkipContainers,
		Origin: func(path ...string) *jsontree.Origin {
			origin := u.origin(slices.Concat(prefix, path)...)
			origin.Override = true
			return origin
		},
	}.Compile(u.spec.Overrides)
	return u.problemsUnder(prefix, found)
}
