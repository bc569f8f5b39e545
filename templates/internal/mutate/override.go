package mutate

import (
	"cmp"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/override"
	"github.com/undercoat-dev/undercoat/internal/update"
)

// overridden is an object after the plan's overrides.
type overridden struct {
	object  *jsontree.Node
	changed bool
	// fault is the first value that could not be computed. It counts only if no round follows.
	fault error
}

// override runs the plan's overrides in order.
func (p *pass) override(object *jsontree.Node) (overridden, error) {
	result := overridden{object: object}
	// All overrides share one limit on the bytes that they visit and write.
	session := override.Session{Room: jsontree.MaxGrowth}
	var failed error
	for _, s := range p.plan.overrides {
		if len(s.template.Overrides) == 0 {
			continue
		}
		values := overrideValues{pass: p, step: s, object: result.object}
		if err := values.applyEntries(&session); err != nil {
			if failed = addFailure(failed, err); !p.findsAllFailures || isOverBudget(err) {
				return overridden{}, failed
			}
			continue
		}
		if p.admission.recordsOverrides || p.isJointTrial() {
			for _, change := range update.Replacements(result.object, values.object, p.plan.shape) {
				p.overrideChanges = append(p.overrideChanges, overrideChange{template: s.template, change: change})
			}
		}
		if result.object = values.object; values.err != nil {
			result.fault = addFailure(result.fault, failureOf(s.template, values.err))
		}
	}
	if failed != nil {
		return overridden{}, failed
	}
	result.object = kube.KeepReadRequests(object, result.object, p.plan.shape)
	result.changed = result.object != object
	p.hasOverridden = p.hasOverridden || result.changed
	return result, nil
}

// applyEntries runs the step's overrides on v.object.
func (v *overrideValues) applyEntries(session *override.Session) error {
	p, s := v.pass, v.step
	session.Request, session.Decide, session.IsMetered = v, v.decide, s.template.Key.IsTenant()
	if err := p.chargeTenant(s.template.Key, bytesPerStep); err != nil {
		return err
	}
	for _, entry := range s.template.Overrides {
		roomBefore := session.Room
		part, err := entry.Skipping(p.plan.exempt[s.template]).Apply(v.object.At(s.at...), shapeAt(p.plan.shape, s.at), v.compute, session)
		// An entry that fails pays too, or each policy that may be skipped could spend the whole room.
		overTenantBudget := p.chargeTenant(s.template.Key, roomBefore-session.Room)
		switch {
		case v.whereLimit != nil:
			return v.whereLimit
		case compute.IsFinal(v.err):
			return p.overBudget(s.template, v.err)
		case overTenantBudget != nil:
			return overTenantBudget
		case session.Room < 0:
			return p.overBudget(s.template, jsontree.ErrTooLarge)
		case err != nil:
			return failureOf(s.template, err)
		}
		v.object = v.object.WithAt(s.at, part)
	}
	return nil
}

// overrideValues computes the values and the where expressions of one step's overrides.
type overrideValues struct {
	pass *pass
	step step
	// object is the whole object before the current entry.
	object *jsontree.Node
	// err is the first failure, or the one that is final.
	err error

	// One operation can reach many items of the same object, so its form as an input is kept.
	lastPart, lastInput *jsontree.Node
	// itemInputs holds the list items of lastPart that have another form in lastInput.
	itemInputs map[*jsontree.Node]*jsontree.Node

	// These are for where, which reads the object in the form that conditions do.
	lastWherePart, lastWhereInput *jsontree.Node
	// answers spares the words of a command line from asking again for each other.
	answers map[whereQuestion]bool
	// whereLimit is the error of a where that has run into a limit. No other runs after it.
	whereLimit error
}

// compute is an override.Compute. The part is what the template is shaped like, as the entry has left it so far.
func (v *overrideValues) compute(value *compute.Partial, part, item *jsontree.Node, place string) *jsontree.Node {
	evaluation := v.Evaluation(part)
	evaluation.Scope.Item = cmp.Or(v.itemInputs[item], item)
	evaluation.Place += place
	computed := evaluation.Value(value)
	v.Fail(evaluation.Err)
	return computed
}

// Evaluation starts computing values for the part. With Fail and Author, it makes v an override.Request.
func (v *overrideValues) Evaluation(part *jsontree.Node) *compute.Evaluation {
	if v.lastInput == nil || part != v.lastPart {
		sofar := v.object.WithAt(v.step.at, part)
		v.lastPart, v.lastInput = part, v.pass.admission.objectForValues(sofar, v.step.template)
		v.pass.followNamespace(sofar)
		if v.pass.admission.arrival != authorship.Admitted || v.step.template.ReadsDefaults {
			v.itemInputs = map[*jsontree.Node]*jsontree.Node{}
			pairItems(v.itemInputs, part, v.lastInput.At(v.step.at...))
		}
	}
	return v.pass.newEvaluation(v.step, v.lastInput)
}

// Fail keeps the first failure, or the one that is final.
func (v *overrideValues) Fail(err error) {
	if v.err == nil || compute.IsFinal(err) {
		v.err = err
	}
}

// Author tells the items that admission plugins have added from the author's.
func (v *overrideValues) Author() *authorship.Author { return v.pass.admission.authorOf(v.pass.object) }

// shapeAt descends to a sandbox's pod template, if the path is not nil.
func shapeAt(shape kube.Shape, podTemplateAt []string) kube.Shape {
	if podTemplateAt == nil {
		return shape
	}
	for _, key := range podTemplateAt {
		shape = shape.Field(key)
	}
	return shape.AsPodTemplate()
}
