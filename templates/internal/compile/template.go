package compile

import (
	"crypto/sha256"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/override"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// Template is one definition, checked and compiled for one kind. It knows nothing of other templates.
//
// Catalogs and concurrent requests share it, so nothing that it shows changes after [Compile] has returned,
// and nothing in it leads back to a compiler.
type Template struct {
	// ID is unique in the process. Every value that the template writes carries it in its origin.
	ID         uint64
	Key        source.Key
	Definition *source.Definition
	// Hash covers the spec and the parameter sets that came from outside it.
	Hash     [sha256.Size]byte
	Problems []source.Problem
	// Warnings tell of parts that cannot do what they seem to. They leave the template Ready.
	Warnings []source.Problem
	Size     Size
	// Omitted marks the result of [Omit].
	Omitted bool

	Target runtimeschema.GroupKind
	// Kind is the target's schema, or nil while its CRD is missing.
	Kind *schema.Kind
	// ForPods is set for a Pod template, and for a kindless manifest that reads like one.
	ForPods bool

	// Match and UsableIn are nil where the definition has none.
	Match    *Match
	UsableIn labels.Selector
	Audit    bool
	// OnUpdate is empty where the definition leaves it out.
	OnUpdate v1alpha1.OnUpdate

	// partial is spec.template, unless weakTree is set. [Template.Partial] knows both.
	partial  Partial
	weakTree *weakTree
	// These two are known of spec.template without reading it again.
	partialComputes, partialReadsObject bool
	// Text is spec.templateText, or nil.
	Text *compute.Text
	// Generators is nil if there are none. A parameter set picks its Overlays by their position.
	Generators *generator.Generators
	Overlays   []Partial
	// Overrides holds only the entries for this cluster.
	Overrides []override.Entry

	// ListKeys is nil if there are none.
	ListKeys *kube.ListKeys

	GoTemplate     bool
	ReplaceLists   bool
	SkipContainers []string
	// SkipContainersInParents says that SkipContainers also holds for what the template extends.
	SkipContainersInParents bool
	// MayBeDropped says that the template may write a value which the API server would not keep.
	MayBeDropped bool
	// ReadsDefaults says that a computed value needs the API server's defaults of what templates add.
	ReadsDefaults bool
	// OnlyMetadata marks the result of [Template.CutToMetadata].
	OnlyMetadata bool

	// variants is set in the main variant of a definition with several targets.
	variants []*Template

	reservedAnnotations []string
	server              *kube.Server
}

// Partial is a partial object: spec.template, or a generator's own.
type Partial struct {
	// Root is the partial object as it was written, without nulls.
	Root *jsontree.Node
	// Computed is nil if Root holds no expression.
	Computed *compute.Partial
}

var lastID atomic.Uint64

func newTemplate(definition *source.Definition, settings *Settings) *Template {
	return &Template{
		ID:                  lastID.Add(1),
		Key:                 definition.Key,
		Definition:          definition,
		reservedAnnotations: settings.ReservedAnnotations,
		server:              settings.Server,
	}
}

func (t *Template) setPartial(p Partial) {
	t.partial, t.partialComputes, t.partialReadsObject = p, p.Computed != nil, p.Computed.FollowsObject()
}

// Computes reports whether anything in the template's partial objects is computed.
func (t *Template) Computes() bool {
	isComputed := func(p Partial) bool { return p.Computed != nil }
	return t.Text != nil || t.partialComputes || slices.ContainsFunc(t.Overlays, isComputed)
}

// ReadsObject reports whether a computed value may read the object, and so differ from round to round.
func (t *Template) ReadsObject() bool {
	readsObject := func(p Partial) bool { return p.Computed.FollowsObject() }
	return t.Text != nil || t.partialReadsObject || slices.ContainsFunc(t.Overlays, readsObject)
}

var labelsAndAnnotations = [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}

// CutToMetadata returns what stays of a template under a layer that replaces it: its labels and
// annotations. A catalog may call it any number of times.
func (t *Template) CutToMetadata() *Template {
	cut := *t
	cut.OnlyMetadata, cut.weakTree, cut.variants = true, nil, nil
	cut.Overrides, cut.Overlays, cut.Problems, cut.Warnings = nil, nil, nil, nil
	whole := t.Partial()
	cut.setPartial(Partial{Root: LabelsAndAnnotations(whole.Root), Computed: whole.Computed.Only(labelsAndAnnotations...)})
	if !cut.Computes() {
		cut.Generators = nil
	}
	return &cut
}

// LabelsAndAnnotations returns a partial object with nothing else in it, or nil.
func LabelsAndAnnotations(root *jsontree.Node) *jsontree.Node {
	var kept *jsontree.Node
	for _, path := range labelsAndAnnotations {
		kept = kept.WithAt(path, root.At(path...))
	}
	return kept
}

// origin locates a field of the template resource, for the values that come from it.
func (t *Template) origin(path ...string) *jsontree.Origin {
	return &jsontree.Origin{TemplateID: t.ID, Template: t.Key.String(), File: t.Definition.File, Line: t.Definition.LineOf(path...)}
}
