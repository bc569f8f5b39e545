package mutate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/merge"
)

// Loss is a value of a template in force that the result does not have.
type Loss struct {
	Path   string
	Value  *jsontree.Node
	Origin *jsontree.Origin
	// InConflict is set if the value was left out, and Reason says why if a warning does.
	InConflict bool
	Reason     string
	// Winner is the template or the override that won, and nil if the object did. WinningValue is
	// nil if the result has nothing in the value's place.
	Winner       *jsontree.Origin
	WinningValue *jsontree.Node
	// ObjectPath is the JSON pointer of the object's own value in that place, if it won.
	ObjectPath string
}

// Lost compares what the templates offered with the result. Admission records nothing for it, so
// that only those who ask for an explanation pay for one.
func (r *Result) Lost() []Loss {
	var losses []Loss
	for _, p := range r.passes {
		if p.plan != nil && p.result != nil {
			losses = append(losses, p.lost()...)
		}
	}
	return losses
}

// stage is the object after the merge, or after one template's overrides.
type stage struct {
	object *jsontree.Node
	// overrides is nil for the merge.
	overrides *jsontree.Origin
}

// stages repeats the pass one step at a time, which tells what removed a value.
func (p *pass) stages() []stage {
	object, err := p.merge(p.object, p.partials, p.admission.authorOf(p.object))
	if err != nil {
		object = p.result
	}
	stages := []stage{{object: object}}
	for _, s := range p.plan.overrides {
		if len(s.template.Overrides) == 0 {
			continue
		}
		onePass, onePlan := *p, *p.plan
		onePass.plan, onePlan.overrides = &onePlan, []step{s}
		// An override may need what only a later round has, so its failure means nothing here.
		if overridden, err := onePass.override(object); err == nil {
			object = overridden.object
		}
		origin := &jsontree.Origin{TemplateID: s.template.ID, Template: s.template.Key.String(), Override: true}
		stages = append(stages, stage{object, origin})
	}
	return stages
}

func (p *pass) lost() []Loss {
	f := lossFinder{stages: p.stages(), conflicts: p.conflicts, seen: map[lossKey]bool{}}
	root := place{shape: p.plan.shape, input: p.object, result: p.result}
	for _, s := range f.stages {
		root.staged = append(root.staged, s.object)
	}
	// The highest come first, so that of the documents that one templateText has made, the last counts.
	for _, partial := range slices.Backward(p.partials) {
		at := root
		for _, key := range partial.PodTemplateAt {
			at = at.field(key)
		}
		at.shape, f.partial = shapeAt(root.shape, partial.PodTemplateAt), partial
		f.compare(partial.Root, at)
	}
	f.partial = merge.Partial{}
	for f.first = 1; f.first < len(f.stages); f.first++ {
		f.findOverrides(root.staged[f.first], root)
	}
	return f.losses
}

// lossFinder is the state of one call of lost.
type lossFinder struct {
	stages    []stage
	conflicts []conflict.Conflict
	// partial is the one being compared, and first is the stage that would have written its values.
	partial merge.Partial
	first   int
	losses  []Loss
	seen    map[lossKey]bool
}

type lossKey struct {
	path   string
	origin *jsontree.Origin
}

// findOverrides compares the values that the overrides of the first stage wrote.
func (f *lossFinder) findOverrides(node *jsontree.Node, at place) {
	if !node.IsTouched() {
		return
	}
	if origin := node.Origin(); origin != nil && origin.Override && origin.TemplateID == f.stages[f.first].overrides.TemplateID {
		f.compare(node, at)
		return
	}
	at.shape = at.shape.Seeing(node)
	for _, member := range node.Members() {
		f.findOverrides(member.Value, at.field(member.Key))
	}
	rule := at.shape.List()
	for _, item := range node.Items() {
		// An edited item of a list without keys cannot be found again.
		if item.IsTouched() && (len(rule.Keys) > 0 || item.IsScalar()) {
			f.findOverrides(item, at.item(item))
		}
	}
}

// compare reports the parts of an offered value that the result lacks. It goes by the units of the merge.
func (f *lossFinder) compare(offered *jsontree.Node, at place) {
	at.shape = at.shape.Seeing(at.result).Seeing(offered)
	if offered == nil || at.shape.Same(at.result, offered) {
		return
	}
	isOurs := at.holds(offered)
	isOtherKind := !at.result.IsNull() && at.result.Kind() != offered.Kind()
	switch {
	case isOurs && offered.IsScalar():
		// The value was computed again or adjusted, and it is still this template's.
	case offered.IsScalar(), isOtherKind, at.result.IsNull() && f.conflictAt(offered, at) != nil:
		f.report(offered, at)
	case offered.Kind() == jsontree.Array:
		f.compareList(offered, at)
	case !isOurs && (at.isWhole || at.shape.Whole(offered)), offered.Len() == 0 && at.result.IsNull():
		f.report(offered, at)
	default:
		for _, member := range offered.Members() {
			f.compare(member.Value, at.field(member.Key))
		}
	}
}

func (f *lossFinder) compareList(offered *jsontree.Node, at place) {
	rule := at.shape.List()
	if rule.Join == kube.Whole && !at.holds(offered) {
		f.report(offered, at)
		return
	}
	for _, item := range offered.Items() {
		if rule.Join == kube.ByField && rule.IsStar(item) {
			f.compareStar(item, at)
			continue
		}
		inItem := at.item(item)
		onlyFillsIn := rule.Containers && item.Get("image").Text() == ""
		switch {
		case !inItem.holds(item) && at.holdsUnderAnotherKey(item, offered):
		case inItem.result != nil:
			f.compare(item, inItem)
		case !onlyFillsIn:
			f.report(item, inItem)
		}
	}
}

// compareStar compares a "*" item with each item of the result that it reaches.
func (f *lossFinder) compareStar(star *jsontree.Node, at place) {
	rule := at.shape.List()
	for _, item := range at.result.Items() {
		key := rule.KeyOf(item)
		if !rule.StarReaches(star, item) || rule.Containers && slices.Contains(f.partial.SkipContainers, key) {
			continue
		}
		inItem := at.item(item)
		for _, member := range cmp.Or(f.partial.Variants[star][key], star).Members() {
			if member.Value.Text() != kube.Star {
				f.compare(member.Value, inItem.field(member.Key))
			}
		}
	}
}

func (f *lossFinder) report(offered *jsontree.Node, at place) {
	loss := Loss{Path: at.path.String(), Value: offered, Origin: offered.Origin()}
	key := lossKey{loss.Path, loss.Origin}
	if loss.Origin == nil || f.seen[key] {
		return
	}
	f.seen[key] = true

	goneAt := slices.IndexFunc(at.staged[f.first:], (*jsontree.Node).IsNull)
	switch leftOut := f.conflictAt(offered, at); {
	case leftOut != nil:
		loss.InConflict, loss.Reason = true, leftOut.Reason
	case !at.result.IsNull():
		loss.Winner, loss.WinningValue = at.origin, at.result
		if at.origin == nil && at.input != nil {
			loss.ObjectPath = at.inputPointer
		}
	case goneAt == 0:
		loss.Winner = at.rival
	case goneAt > 0:
		loss.Winner = f.stages[f.first+goneAt].overrides
	default:
		loss.InConflict = true // Only the conflict rules remove a value that all stages have.
	}
	f.losses = append(f.losses, loss)
}

// conflictAt returns the conflict that has left out a value, or what holds it.
func (f *lossFinder) conflictAt(offered *jsontree.Node, at place) *conflict.Conflict {
	origin, path := offered.Origin(), at.path.String()
	if origin == nil || origin.Override {
		return nil
	}
	for i, c := range f.conflicts {
		rest, isBeneath := strings.CutPrefix(path, c.Path)
		if isBeneath && c.Template == origin.Template && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return &f.conflicts[i]
		}
	}
	return nil
}
