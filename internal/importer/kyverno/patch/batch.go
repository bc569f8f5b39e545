package patch

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// errNeedsText says that only a templateText could make an edit.
var errNeedsText = errors.New("it computes a key, a whole map or a whole list, at a place where only an operation can write")

// batch holds the edits whose variables Kyverno takes from one state of the object: those of a plain
// patch, or of one outermost foreach.
type batch struct {
	edits []edit
	// guards are on the whole object and in CEL, and hold for all of the edits.
	guards []guard
	// asText says that the edits are written for a templateText.
	asText bool
	// source is the foreach as it was written.
	source *jsontree.Node
}

// batches converts the mutate block.
func (c *converter) batches() ([]batch, error) {
	blocks := c.Mutate.Get("foreach")
	if !blocks.IsNull() && blocks.Kind() != jsontree.Array {
		return nil, &MalformedError{[]string{"foreach"}, "foreach must be a list"}
	}
	if blocks.Len() == 0 {
		only, err := c.batchOf(func(scope expr.Scope) ([]edit, error) { return c.patchOf(c.Mutate, scope, nil) })
		return []batch{only}, err
	}
	var batches []batch
	for i, block := range blocks.Items() {
		b, err := c.batchOf(func(scope expr.Scope) ([]edit, error) {
			return c.foreach(block, scope, []string{"foreach", strconv.Itoa(i)})
		})
		if err != nil {
			return nil, err
		}
		b.source = block
		if batches, err = c.withBatch(batches, b); err != nil {
			return nil, err
		}
	}
	return batches, nil
}

// batchOf converts a patch for manifests and operations, and if they cannot say it, again for a templateText.
func (c *converter) batchOf(convert func(expr.Scope) ([]edit, error)) (batch, error) {
	before, names := c.notes, maps.Clone(c.names)
	b, plainErr := c.tryBatch(convert, false)
	if plainErr == nil {
		return b, nil
	}
	c.notes, c.names = before, names
	b, err := c.tryBatch(convert, true)
	if err != nil && !errors.Is(plainErr, errNeedsText) {
		return b, plainErr
	}
	return b, err
}

func (c *converter) tryBatch(convert func(expr.Scope) ([]edit, error), asText bool) (batch, error) {
	c.asText = asText
	scope := c.Scope
	if asText {
		scope = scope.InRange()
	}
	edits, err := convert(scope)
	if err != nil {
		return batch{}, err
	}
	if err := c.spareNewItems(edits); err != nil {
		return batch{}, err
	}
	edits = c.withEmptyValues(edits)
	for i := range edits {
		c.guardAffixes(&edits[i])
		for _, variable := range edits[i].variables() {
			c.facts = append(c.facts, variable.Facts())
			// A scalar that is missing is left out by itself. A key or a part of an item needs a guard.
			isScalar := edits[i].value != nil && edits[i].value.computed == variable && !isStructure(variable, edits[i].target().shape())
			if !isScalar && !edits[i].target().shape().IsVariable() {
				edits[i].guards = append(edits[i].guards, c.guardsOf(variable.Defined(), edits[i].element())...)
			}
		}
	}
	stops, err := c.stoppingPreconditions(edits)
	if err != nil {
		return batch{}, err
	}
	b := batch{edits: guarded(edits, append(stops, c.guardsOf(c.Guard, nil)...)...), asText: asText}
	b.hoistGuards()
	// Writing it once shows whether this form can say it.
	before, names := c.notes, maps.Clone(c.names)
	_, err = c.overridesOf(b)
	c.notes, c.names = before, names
	return b, err
}

// hoistGuards moves the guards on the whole object that all edits share to the batch.
func (b *batch) hoistGuards() {
	if len(b.edits) == 0 {
		return
	}
	for _, g := range b.edits[0].guards {
		lacks := func(e edit) bool { return !slices.ContainsFunc(e.guards, g.isSame) }
		if g.item == nil && !g.readsElement && g.celErr == nil && !slices.ContainsFunc(b.edits, lacks) {
			b.guards = append(b.guards, g)
		}
	}
	for i, e := range b.edits {
		b.edits[i].guards = slices.DeleteFunc(slices.Clone(e.guards), func(g guard) bool { return slices.ContainsFunc(b.guards, g.isSame) })
	}
}

func (b batch) reads(other batch) bool {
	return slices.ContainsFunc(other.edits, func(written edit) bool {
		return written.writesAny(allOf(b.guards...).reads) || slices.ContainsFunc(b.edits, func(e edit) bool { return e.reads(written) })
	})
}

func (b batch) collides(other batch) bool {
	return slices.ContainsFunc(b.edits, func(e edit) bool { return slices.ContainsFunc(other.edits, e.collides) })
}

// withBatch adds a batch to the earlier ones. A foreach sees the object as the one before left it, but a
// variable of the rule's context keeps the value of its first use. So a batch that reads such a variable
// goes before the one that changes what the variable was made of.
func (c *converter) withBatch(earlier []batch, b batch) ([]batch, error) {
	at := slices.IndexFunc(earlier, b.reads)
	if at < 0 {
		return append(earlier, b), nil
	}
	for _, entry := range c.Rule.Get("context").Items() {
		name := regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(entry.TextOf("name")) + `\b`)
		uses := func(b batch) bool { return name.MatchString(b.source.String()) }
		isFixed := name.MatchString(c.Rule.Get("preconditions").String()) || slices.ContainsFunc(earlier[:at+1], uses)
		if entry.Get("variable") == nil || !uses(b) || !isFixed {
			continue
		}
		if slices.ContainsFunc(earlier[at:], func(other batch) bool { return other.reads(b) || other.collides(b) }) {
			return nil, fmt.Errorf("one foreach changes what the variable %s was made of, and a later one still needs its old value", entry.TextOf("name"))
		}
		return slices.Insert(earlier, at, b), nil
	}
	return append(earlier, b), nil
}
