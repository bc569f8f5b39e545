package templates

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// admission is one object on its way through a catalog.
type admission struct {
	ctx     context.Context
	catalog *Catalog
	request *Request
	result  *Result

	object         *jsontree.Node
	arrival        authorship.Arrival
	namespace      string
	use            []string
	kind           runtimeschema.GroupKind
	shape          kube.Shape
	podTemplateAt  []string // set for a sandbox
	claimedVolumes []string // that the Pod's controller will add
	namedOnly      bool     // no match applies

	tenantsCost uint64 // of their conditions
	budgets     []grant
	excused     bool // a name was passed over
	named       []placed
	skipped     map[*template]bool // matching templates that failed, and may

	// These are read when first needed.
	home            *namespaceMeta
	envelope        *jsontree.Node
	conditionInputs map[*jsontree.Node]condition.Input
}

// placed is a template with the place in the object that it is shaped like.
type placed struct {
	*template
	at []string // nil for the root, else a sandbox's pod template
}

func (a *admission) run() (*jsontree.Node, error) {
	if a.kind == kube.Pod && a.object.At("metadata", "annotations", kube.MirrorAnnotation) != nil {
		return a.object, nil
	}
	var err error
	if a.named, err = a.namedTemplates(); err != nil {
		return nil, err
	}
	p, settled, err := a.passSkippingFailures()
	if err != nil {
		return nil, err
	}
	p.outcome, a.result.passes = settled, append(a.result.passes, p)
	for _, warning := range p.warnings {
		a.result.warn("%s", warning)
	}
	for _, conflict := range p.conflicts {
		a.result.Conflicts = append(a.result.Conflicts, Conflict(conflict))
	}
	var applied []*template
	for _, t := range p.inForce() {
		if t.changes() {
			applied = append(applied, t.template)
		}
		if t.audits() {
			a.audit(t.template, settled)
		}
	}
	if len(applied) == 0 {
		return settled, nil
	}
	if err := p.checkChoice(); err != nil {
		return nil, err
	}
	return a.markApplied(a.withoutStrayPodTemplate(settled), applied), nil
}

// passSkippingFailures starts again without each matching template that fails and has
// failurePolicy Ignore, so that none is half applied.
func (a *admission) passSkippingFailures() (*pass, *jsontree.Node, error) {
	for {
		p := a.newPass(a.object, nil)
		settled, err := p.run()
		if err == nil {
			return p, settled, nil
		}
		blamed, ok := errors.AsType[*blame](err)
		if !ok {
			return nil, nil, err
		}
		culprit := p.skippable(blamed.units)
		if culprit == nil {
			return nil, nil, err
		}
		if a.skipped == nil {
			a.skipped = map[*template]bool{}
		}
		a.skipped[culprit] = true
		a.result.warn("template %q is skipped: %s", culprit.key, strings.TrimPrefix(err.Error(), fmt.Sprintf("template %q: ", culprit.key)))
	}
}

// blame is a failure that some units are answerable for.
type blame struct {
	error
	units []*unit
}

func (b *blame) Unwrap() error { return b.error }

func blameOn(u *unit, err error) error {
	return &blame{fmt.Errorf("template %q: %w", u.key, err), []*unit{u}}
}

// skippable never drops a cluster's policy for a failure that a tenant has a part in.
func (p *pass) skippable(blamed []*unit) *template {
	byTenant := slices.ContainsFunc(blamed, func(u *unit) bool { return u.key.namespace != "" })
	for _, t := range slices.Backward(p.matched) {
		if t.match.ignoresFailure() && (!byTenant || t.key.namespace != "") &&
			slices.ContainsFunc(blamed, func(u *unit) bool { return t.holds(u.id) }) {
			return t
		}
	}
	return nil
}

// audit reports what would change if the template were in Apply mode.
func (a *admission) audit(t *template, settled *jsontree.Node) {
	trial, err := a.newPass(a.object, t).run()
	if err != nil {
		a.result.warn("template %q is in Audit mode, and would refuse this object: %v", t.key, err)
		a.result.Audits = append(a.result.Audits, Audit{Template: t.key.String()})
		return
	}
	var paths []string
	var descend func(path string, value *jsontree.Node)
	descend = func(path string, value *jsontree.Node) {
		for _, member := range value.Members() {
			descend(path+"/"+jsontree.EscapeKey(member.Key), member.Value)
		}
		if len(value.Members()) == 0 {
			paths = append(paths, path)
		}
	}
	for _, op := range jsontree.Diff(settled, trial) {
		if op.Op == "add" && isPosition(op.Path) {
			op.Value = nil // a new item is one change
		}
		descend(op.Path, op.Value)
	}
	if len(paths) > 0 {
		a.result.warn("template %q is in Audit mode, and would change %s", t.key, strings.Join(paths, ", "))
		a.result.Audits = append(a.result.Audits, Audit{t.key.String(), paths})
	}
}

func isPosition(pointer string) bool {
	return strings.HasSuffix(strings.TrimRight(pointer, "0123456789"), "/")
}

// withoutStrayPodTemplate keeps a template for the whole sandbox from giving half a pod template
// to one that has none.
func (a *admission) withoutStrayPodTemplate(object *jsontree.Node) *jsontree.Node {
	made := object.At(a.podTemplateAt...)
	if a.podTemplateAt == nil || made.Origin() == nil || made.At("spec", "containers").Len() > 0 {
		return object
	}
	a.result.warn("template %q: %s is left out: this %s has no pod template",
		made.Origin().Template, strings.Join(a.podTemplateAt, "."), a.kind.Kind)
	return object.WithAt(a.podTemplateAt, a.object.At(a.podTemplateAt...))
}
