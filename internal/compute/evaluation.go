package compute

import (
	"errors"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Variants maps a "*" item of a filled object to what it comes to for each item, by that item's key.
type Variants = map[*jsontree.Node]map[string]*jsontree.Node

// Evaluation is one round's work on one template.
type Evaluation struct {
	Session *Session
	Scope   Scope
	// Place tells apart the uses of one template.
	Place string
	// SkipContainers are the containers that "*" skips.
	SkipContainers []string

	// Variants collects the "*" items of everything that Fill has returned.
	Variants Variants
	// Err is the first fault that is final, or else the first fault.
	Err error

	// failures counts the expressions that failed, even those whose failure was not reported in Err.
	failures int
}

// site is where in the object a part is computed.
type site struct {
	scope Scope
	place string
	// onTop marks an override's value. It is used even where the object has one, and an expression that
	// comes out empty does not keep its value from an earlier round.
	onTop bool
}

// Fill computes a partial object. sofar is the result so far at its position.
func (e *Evaluation) Fill(p *Partial, sofar *jsontree.Node) *jsontree.Node {
	return e.value(p, sofar, site{scope: e.Scope, place: e.Place})
}

// FillOnTop is Fill for a partial object that an override merges on top of the scope's object.
func (e *Evaluation) FillOnTop(p *Partial) *jsontree.Node {
	return e.value(p, e.Scope.Object, site{scope: e.Scope, place: e.Place, onTop: true})
}

// Value computes a value that does not outlast the round, such as an override's.
func (e *Evaluation) Value(p *Partial) *jsontree.Node {
	return e.value(p, nil, site{scope: e.Scope, place: e.Place, onTop: true})
}

// Early computes the part of a partial object that reads neither .object nor .item. It can be
// merged before the first round, so that the rest can build on it.
func (e *Evaluation) Early(p *Partial) *jsontree.Node {
	if !p.follows {
		return e.Fill(p, nil)
	}
	if p.expression != nil || p.isWholeList() || !e.spendToCopy(p) {
		return nil
	}
	itemsAreWhole := p.hasWholeItems()
	return p.rebuild(e.Scope.Object, func(child *Partial, _ string) *jsontree.Node {
		if itemsAreWhole && child.follows {
			return nil // Half an item would win over the complete one that comes later.
		}
		return e.Early(child)
	})
}

func (e *Evaluation) fail(field string, err error) {
	if e.Err == nil || IsFinal(err) && !IsFinal(e.Err) {
		e.Err = &Fault{Field: field, Err: err}
	}
}

// spend reports whether the budget had these steps, and blames p if it did not.
func (e *Evaluation) spend(p *Partial, steps int) bool {
	err := e.Session.Budget.Spend(steps)
	if err != nil {
		e.fail(p.field, err)
	}
	return err == nil
}

// spendToCopy pays for the plain members or items that are copied along with the computed ones.
func (e *Evaluation) spendToCopy(p *Partial) bool {
	const copiesPerStep = 4
	return e.spend(p, p.node.Len()/copiesPerStep)
}

// value computes a part. One that does not follow the object is computed once, for all items and rounds.
func (e *Evaluation) value(p *Partial, sofar *jsontree.Node, at site) *jsontree.Node {
	if p.follows {
		return e.compute(p, sofar, at)
	}
	if value, known := e.Session.constants[p]; known {
		return value
	}
	at.place = ""
	failuresBefore := e.failures
	value := e.compute(p, sofar, at)
	// A part that failed is not a constant, because whether its failure counts depends on the object.
	if e.failures == failuresBefore && e.Err == nil {
		e.Session.rememberConstant(p, value)
	}
	return value
}

func (e *Evaluation) compute(p *Partial, sofar *jsontree.Node, at site) *jsontree.Node {
	if e.Err != nil && IsFinal(e.Err) {
		return nil
	}
	if p.expression != nil {
		return e.scalar(p, sofar, at)
	}
	if !e.spendToCopy(p) {
		return nil
	}
	if p.node.Kind() == jsontree.Array {
		return e.list(p, sofar, at)
	}
	return p.rebuild(e.Scope.Object, func(member *Partial, key string) *jsontree.Node {
		return e.value(member, sofar.Get(key), at)
	})
}

func (e *Evaluation) list(p *Partial, sofar *jsontree.Node, at site) *jsontree.Node {
	const comparisonsPerStep = 64
	rule := p.shape.List()
	return p.rebuild(e.Scope.Object, func(item *Partial, _ string) *jsontree.Node {
		if rule.Join != kube.ByField {
			return e.value(item, nil, at)
		}
		if item.follows && rule.IsStar(item.node) {
			return e.star(item, rule, sofar, at)
		}
		var counterpart *jsontree.Node
		if e.spend(p, sofar.Len()/comparisonsPerStep) {
			counterpart = itemWithKey(sofar, rule, rule.KeyOf(item.node))
		}
		return e.value(item, counterpart, at)
	})
}

func itemWithKey(list *jsontree.Node, rule kube.ListRule, key string) *jsontree.Node {
	for _, item := range list.Items() {
		if rule.KeyOf(item) == key {
			return item
		}
	}
	return nil
}

// star computes a "*" item once for each item of the list that it reaches, and records the results in
// e.Variants. It returns the "*" item without its expressions, by which the merge looks them up.
func (e *Evaluation) star(star *Partial, rule kube.ListRule, list *jsontree.Node, at site) *jsontree.Node {
	variants := make(map[string]*jsontree.Node, list.Len())
	for _, item := range list.Items() {
		key := rule.KeyOf(item)
		skipped := rule.Containers && slices.Contains(e.SkipContainers, key)
		if skipped || !rule.StarReaches(star.node, item) {
			continue
		}
		atItem := site{scope: at.scope, place: at.place + "\x00" + key, onTop: at.onTop}
		atItem.scope.Item = item
		variants[key] = e.value(star, item, atItem)
	}
	if e.Variants == nil {
		e.Variants = Variants{}
	}
	// The node is copied because its address is the key, and an outer "*" comes here once for each item.
	written := star.plain.WithOrigin(star.plain.Origin())
	e.Variants[written] = variants
	return written
}

func (e *Evaluation) scalar(p *Partial, sofar *jsontree.Node, at site) *jsontree.Node {
	known := e.Session.evaluate(slot{p.expression, at.place}, at.scope, func(inputs []input) (*jsontree.Node, error) {
		text, err := p.expression.run(inputs, e.Session.Budget, nil)
		if err != nil || text == "" {
			return nil, err
		}
		value, err := typed(text, p.shape, p.role)
		if err != nil {
			return nil, err
		}
		return value.WithOrigin(p.node.Origin()), nil
	})
	if known.err != nil {
		e.failures++
		// If the object's own value wins the merge, the computed one is never used, and so its failure
		// must not refuse the object. That is not certain for a field that the API server defaults.
		objectWins := !at.onTop && !sofar.IsNull() && sofar.Origin() == nil && p.shape.DefaultIn(nil) == nil
		if !objectWins || IsFinal(known.err) {
			e.fail(p.field, known.err)
		}
	}
	if known.empty && at.onTop {
		return nil
	}
	return known.value
}

// typed converts printed text to the type of its field.
func typed(text string, shape kube.Shape, role keyRole) (*jsontree.Node, error) {
	if role != notAKey && text == kube.Star {
		return nil, errors.New(`is "*", which only the template's author may write: check the input`)
	}
	value, err := shape.Convert(text)
	if err != nil {
		return nil, errors.New("the computed value " + err.Error())
	}
	return value, nil
}
