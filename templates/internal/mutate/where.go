package mutate

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/override"
)

// whereCostForAllPasses bounds all passes of one object together, as stepsForAllPasses does.
const whereCostForAllPasses = 4 * condition.WhereCostLimit

// bytesPerWhereCost lets a BaseTemplate's where spend from tenantMergeBytes. By itself it can then
// cost what the namespace's conditions may.
const bytesPerWhereCost = tenantMergeBytes / condition.TenantCostLimit

// bytesPerSentPart is what a BaseTemplate pays for each map or list that is brought into the API
// server's form for its where. CEL does not count that work, which can be far more than its own.
const bytesPerSentPart = 128

var errWhereBudget = errors.New("the where expressions for this object are over their cost limit for CEL: loop over less, or let fewer templates match")

// whereInputs is what the where expressions of one admission share. It is nil until the first one runs.
type whereInputs struct {
	evaluator *condition.Evaluator
	// lastObject is the version of the object that was last asked about, and lastSent is its form as an input.
	lastObject, lastSent *jsontree.Node
	oldObject            *jsontree.Node
	// cost is that of all passes so far.
	cost uint64
	// readsOperation says that a where has run which can tell a create from an update.
	readsOperation bool
}

func (a *admission) whereInputs() *whereInputs {
	if a.inputs.where == nil {
		a.inputs.where = &whereInputs{evaluator: condition.NewEvaluator()}
	}
	return a.inputs.where
}

// objectForWhere is objectForConditions, for many versions of one object. In the webhook too it has
// the defaults of what templates have added, since a file has them (law 5) and so will the API
// server's second call (law 3).
func (a *admission) objectForWhere(object *jsontree.Node) *jsontree.Node {
	inputs := a.whereInputs()
	if object == inputs.lastObject {
		return inputs.lastSent
	}
	isFromFile, sent := a.arrival != authorship.Admitted, a.withoutRecords(object)
	if isFromFile && a.namespace != "" {
		sent = sent.WithAt([]string{"metadata", "namespace"}, jsontree.NewString(a.namespace))
	}
	if !a.hasAllDefaults(object) {
		sent = a.sender().AsSent(sent, a.shape)
	}
	if isFromFile && a.kind == kube.Pod {
		sent = kube.WithPluginItems(sent)
	}
	inputs.lastObject, inputs.lastSent = object, sent
	return sent
}

// oldObjectForWhere returns nil on a create.
func (a *admission) oldObjectForWhere() *jsontree.Node {
	inputs := a.whereInputs()
	if inputs.oldObject == nil && a.request.OldObject != nil {
		inputs.oldObject = a.objectForWhere(a.request.OldObject)
	}
	return inputs.oldObject
}

// whereQuestion is all that the answer of a where depends on, while one entry runs.
type whereQuestion struct {
	where      *condition.Where
	part, item *jsontree.Node
}

// decide is an override.Decide. The part is what the template is shaped like, as the entry has left it so far.
func (v *overrideValues) decide(where *condition.Where, part *jsontree.Node, item override.Item) bool {
	asked := whereQuestion{where: where, part: part, item: item.Node}
	if holds, known := v.answers[asked]; known || v.whereLimit != nil {
		return holds
	}
	a := v.pass.admission
	inputs, scope := a.whereInputs(), v.scopeOf(part, item)
	inputs.readsOperation = inputs.readsOperation || where.ReadsOperation
	switch {
	case a.replay.standsFor(anyUpdate, v.step, where):
		return true
	case a.replay.standsFor(theCreate, v.step, where):
		scope.OldObject, scope.Request = func() *jsontree.Node { return nil }, a.requestAsCreate
	}
	sender := a.sender()
	if v.step.template.Key.IsTenant() {
		sender.Room = tenantMergeBytes / bytesPerSentPart
	}
	roomBefore := sender.Room
	holds, cost, err := inputs.evaluator.Holds(a.ctx, where, scope)
	v.whereLimit = v.pass.chargeWhere(v.step, cost, roomBefore-sender.Room)
	if sender.Room < 0 {
		// The template is over its budget. A pass without it must not read what was left incomplete.
		a.inputs.sender, inputs.lastObject, inputs.oldObject = nil, nil, nil
	}
	sender.Room = math.MaxInt // Computed values use it too.
	if errors.Is(err, condition.ErrWhereCost) {
		// No later round can fix this, and it says more than a shared budget that it has also used up.
		v.whereLimit = failureOf(v.step.template, err)
	}
	v.err = cmp.Or(v.err, err)
	if v.answers == nil {
		v.answers = map[whereQuestion]bool{}
	}
	v.answers[asked] = holds
	return holds
}

func (v *overrideValues) scopeOf(part *jsontree.Node, item override.Item) condition.Scope {
	a, s := v.pass.admission, v.step
	object := func() *jsontree.Node {
		if part != v.lastWherePart {
			v.lastWherePart, v.lastWhereInput = part, s.partOf(a.objectForWhere(v.object.WithAt(s.at, part)))
		}
		return v.lastWhereInput
	}
	return condition.Scope{
		Object:    object,
		Item:      func() *jsontree.Node { return item.In(object()) },
		OldObject: func() *jsontree.Node { return s.partOf(a.oldObjectForWhere()) },
		Request:   a.admissionRequest,
	}
}

// chargeWhere pays for one run of a where, and returns the error that ends the pass if that was too much.
func (p *pass) chargeWhere(s step, cost uint64, sentParts int) error {
	inputs := p.admission.whereInputs()
	p.whereCost += cost
	inputs.cost += cost
	if err := p.admission.checkDeadline(); err != nil {
		return err
	}
	if err := p.chargeTenant(s.template.Key, int(cost*bytesPerWhereCost)+sentParts*bytesPerSentPart); err != nil {
		return err
	}
	switch {
	case p.whereCost > condition.WhereCostLimit:
		return p.overBudget(s.template, errWhereBudget)
	case inputs.cost > whereCostForAllPasses:
		// Earlier passes have a part in this, so no template is responsible and none is skipped.
		return fmt.Errorf("template %q: %w", s.template.Key, errWhereBudget)
	}
	return nil
}
