package mutate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// admission is one object on its way through the engine. It holds what all of that object's passes share.
type admission struct {
	ctx     context.Context
	engine  *Engine
	catalog *catalog.Catalog
	request Request
	result  *Result

	object  *jsontree.Node
	arrival authorship.Arrival
	// namespace is empty for a kind that has none.
	namespace string
	kind      runtimeschema.GroupKind
	shape     kube.Shape
	// podTemplateAt is the path to a sandbox's pod template, and nil for any other kind.
	podTemplateAt []string
	// claimedVolumes are those that the Pod's controller will add.
	claimedVolumes []string
	// writtenPodTemplate is what the author wrote in the Pod's workload. A preview sets it, and otherwise
	// it is read when it is first needed.
	writtenPodTemplate *jsontree.Node
	hasReadOwner       bool
	// paramsPaths, if set, replaces the annotations that pick parameter sets. The first to have a key wins.
	paramsPaths [][]string
	// onlyNamed switches the policies off.
	onlyNamed bool

	// These are set only for the passes of an update.
	//
	// counts picks, of the templates that the object names or matches, those that have a say.
	counts func(entry *catalog.Entry, isNamed bool) bool
	// preselected are policies that apply without being selected.
	preselected []*catalog.Entry
	// namedBefore are the names on the stored object, none of which can refuse the update.
	namedBefore []string
	// recordsOverrides makes a pass note what each template's overrides change.
	recordsOverrides bool
	// replay makes the where expressions see an earlier request.
	replay replay
	// onlyDebugContainers cuts the templates down to what they say about ephemeral containers.
	onlyDebugContainers bool

	// named holds the templates that the object names, lowest first.
	named []placedEntry
	// ignoredAName says that the annotation names a template that does not apply here, and that
	// this is no reason to refuse the object.
	ignoredAName bool
	// skipped holds the policies that failed on this object and have failurePolicy Ignore.
	skipped map[*catalog.Entry]bool

	tenantBudgets tenantBudgets
	// budgets holds the budget for computed values of each pass so far.
	budgets []grantedBudget
	inputs  inputs
}

// placedEntry is an entry with the place in the object that it is shaped like.
type placedEntry struct {
	entry *catalog.Entry
	// at is nil for the root, or else the path to a sandbox's pod template.
	at []string
}

func (e *Engine) newAdmission(ctx context.Context, request Request, arrival authorship.Arrival, result *Result) *admission {
	object := request.Object
	kind := kube.KindOf(object)
	known := e.Catalog.KindOf(kind.GroupKind())
	namespace := cmp.Or(request.Namespace, object.At("metadata", "namespace").Text())
	if known != nil && !known.Namespaced {
		namespace = ""
	}
	return &admission{
		ctx:           ctx,
		engine:        e,
		catalog:       e.Catalog,
		request:       request,
		result:        result,
		object:        object,
		arrival:       arrival,
		namespace:     namespace,
		kind:          kind.GroupKind(),
		shape:         kube.ShapeOf(known, kind.Version).WithServer(e.Catalog.Settings().Server),
		podTemplateAt: e.Catalog.Settings().Sandboxes[kind.GroupKind()],
	}
}

// admit returns what the request's object becomes.
func (a *admission) admit() (*jsontree.Node, error) {
	switch {
	case a.request.OldObject == nil:
		return a.admitNew()
	case a.request.Subresource == "":
		return a.newUpdating().admit()
	case a.request.Subresource == DebugSubresource && a.kind == kube.Pod:
		return a.newUpdating().admitDebugContainers(), nil
	}
	return a.object, nil
}

// admitNew takes an object that is being created through its templates.
func (a *admission) admitNew() (*jsontree.Node, error) {
	if a.isMirrorPod() {
		return a.object, nil
	}
	p, err := a.settle()
	if err != nil {
		return nil, err
	}
	a.result.passes = append(a.result.passes, p)
	p.report()
	applied := p.entriesInForce()
	if err := p.checkParams(); err != nil {
		return nil, err
	}
	object := p.result
	if len(applied) > 0 {
		object = p.recordOverridden(a.withoutStrayPodTemplate(p.deferPullSecrets(object)))
	}
	inherited := a.toInherit()
	if len(applied)+len(inherited) > 0 {
		object = a.markApplied(object, inherited, applied)
	}
	return a.annotateNewPodTemplate(object), nil
}

// checkDeadline returns the reason to refuse a request whose time has run out.
func (a *admission) checkDeadline() error {
	if err := a.ctx.Err(); err != nil {
		return fmt.Errorf("the request's deadline passed: %w", err)
	}
	return nil
}

// isMirrorPod reports whether the object only shows what a kubelet already runs, so that changing it
// would change nothing.
func (a *admission) isMirrorPod() bool {
	return a.kind == kube.Pod && a.object.At("metadata", "annotations", kube.MirrorAnnotation) != nil
}

// settle finds the templates that the object names, and makes the pass whose result counts.
func (a *admission) settle() (*pass, error) {
	var err error
	if a.named, err = a.namedTemplates(); err != nil {
		return nil, err
	}
	return a.runSkippingFailedPolicies()
}

// report passes on what the pass has found, and audits the templates in Audit mode against its result.
func (p *pass) report() {
	a := p.admission
	a.result.Conflicts = append(a.result.Conflicts, p.conflicts...)
	for _, warning := range p.warnings {
		a.result.warn("%s", warning)
	}
	for _, placed := range p.inForce() {
		if placed.entry.Changes() {
			a.result.Applied = append(a.result.Applied, placed.entry.Key.String())
		}
	}
	a.result.Applied = withoutRepeats(a.result.Applied)
	p.audit()
}

// withoutStrayPodTemplate keeps a template for the whole sandbox from giving half a pod template
// to a sandbox that has none. It also warns if the sandbox has one and does not use it.
func (a *admission) withoutStrayPodTemplate(object *jsontree.Node) *jsontree.Node {
	podTemplate := object.At(a.podTemplateAt...)
	if a.podTemplateAt != nil && podTemplate.IsEdited() && kube.TakesPodsFromPool(object) {
		a.result.warn("what templates put in %s reaches no Pod: this %s takes its Pods from a pool (spec.poolRef is set); give the pool a template instead",
			strings.Join(a.podTemplateAt, "."), a.kind.Kind)
	}
	if a.podTemplateAt == nil || podTemplate.IsOwn() || podTemplate.At("spec", "containers").Len() > 0 {
		return object
	}
	a.result.warn("template %q: %s is left out: this %s has no pod template",
		podTemplate.Origin().Template, strings.Join(a.podTemplateAt, "."), a.kind.Kind)
	return object.WithAt(a.podTemplateAt, a.object.At(a.podTemplateAt...))
}
