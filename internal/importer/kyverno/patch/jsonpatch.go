package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// jsonPatcher converts the operations of one JSON patch.
type jsonPatcher struct {
	*converter
	text  *patchText
	edits []edit
	// needs are what Kyverno fails without, and then it applies none of the operations.
	needs []guard
}

// jsonPatch converts a patchesJson6902.
func (c *converter) jsonPatch(written *jsontree.Node, scope expr.Scope, where []string) ([]edit, error) {
	if written.Kind() != jsontree.String {
		return nil, &MalformedError{where, "patchesJson6902 must be a string: start it with |-"}
	}
	resolved, err := expr.ResolveReferences(written)
	if err != nil {
		return nil, err
	}
	p := jsonPatcher{converter: c, text: &patchText{scope: scope}}
	operations, err := p.text.parse(resolved.Text(), where)
	if err != nil {
		return nil, err
	}
	for i, operation := range operations.Items() {
		if fault := faultOf(operation); fault != "" {
			return nil, &MalformedError{where, fmt.Sprintf("operation %d of patchesJson6902 %s", i+1, fault)}
		}
		if err := p.convert(operation); err != nil && !errors.Is(err, errOtherList) {
			return nil, err
		}
	}
	for _, need := range slices.Backward(p.needs) {
		for i := range p.edits {
			if need.item == nil || p.edits[i].path.passes(need.item) {
				guarded(p.edits[i:i+1], need)
			}
		}
	}
	if allOf(p.needs...).neverHolds() {
		return nil, nil
	}
	return p.edits, nil
}

func faultOf(operation *jsontree.Node) string {
	isPointer := func(key string) bool {
		text := operation.TextOf(key)
		return strings.HasPrefix(text, "/") || placeholder.MatchString(text)
	}
	switch op := operation.TextOf("op"); {
	case placeholder.MatchString(op):
	case !slices.Contains([]string{"add", "replace", "remove", "test", "copy", "move"}, op):
		return "needs an op: add, replace, remove, test, copy or move"
	case !isPointer("path"):
		return "needs a path that starts with a slash"
	case (op == "copy" || op == "move") && !isPointer("from"):
		return "needs a from that starts with a slash"
	case (op == "add" || op == "replace") && operation.Get("value") == nil:
		return "needs a value"
	}
	return ""
}

func (p *jsonPatcher) convert(operation *jsontree.Node) error {
	op := operation.TextOf("op")
	to, err := p.locate(operation.TextOf("path"), op == "add")
	if err != nil {
		return err
	}
	v := constantValue(jsontree.NewNull())
	if written := operation.Get("value"); written != nil {
		if v, err = (reader{substitute: p.text.scope.Substitute, restore: p.text.restore}).read(written, nil); err != nil {
			return err
		}
	}
	switch op {
	case "add":
		return p.add(to, v)
	case "replace":
		return p.replace(to, v)
	case "remove":
		return p.remove(to)
	case "test":
		return p.test(to, v)
	case "copy", "move":
		return p.copy(operation.TextOf("from"), to, op == "move")
	}
	return errors.New("the op of a JSON patch comes from a variable")
}

func (p *jsonPatcher) emit(to location, e edit) {
	e.guards = slices.Concat(to.guards, e.guards)
	p.edits = append(p.edits, e)
}

func (p *jsonPatcher) add(to location, v *value) error {
	last := to.path.last()
	switch {
	case last.kind == atKey && !to.isEnd:
		p.write(to, v)
		return nil
	case to.isEnd || last.kind == atPosition && last.index == 0:
	case last.kind == atPosition:
		p.need(p.present(to.path.parent().item(step{kind: atPosition, index: last.index - 1})), to.path)
	default:
		return fmt.Errorf("it inserts an item before each element of %s, which a second pass would repeat", to.path.parent())
	}
	e := edit{verb: put, path: to.path, value: v, appends: true}
	if !to.isEnd {
		e = edit{verb: insert, path: to.path.parent(), value: v, index: last.index}
	}
	if rule := e.path.shape().List(); len(rule.Keys) > 0 && !rule.Tolerations && !isOnlyAName(v) {
		p.differ("An item of %s with the same key is replaced, where Kyverno adds a second one.", e.path)
	} else {
		p.differ("An item that is already in %s is not added again, where Kyverno repeats it.", e.path)
	}
	p.emit(to, e)
	return nil
}

func (p *jsonPatcher) write(to location, v *value) {
	if v.kind == jsontree.Null {
		p.emit(to, edit{verb: remove, path: to.path})
		return
	}
	// A write that follows a removal of the same field, or another write, is all that counts.
	pointer, isConstant := to.path.pointer()
	p.edits = slices.DeleteFunc(p.edits, func(e edit) bool {
		earlier, _ := e.path.pointer()
		return isConstant && earlier == pointer && len(e.guards)+len(to.guards) == 0 && len(v.variables()) == 0
	})
	for _, e := range p.replacement(to.path, v) {
		p.emit(to, e)
	}
}

func (p *jsonPatcher) replace(to location, v *value) error {
	if to.isEnd {
		return fmt.Errorf("it replaces the last item of %s", to.path)
	}
	if !p.wrote(to.path) {
		p.need(p.present(to.path), to.path)
	}
	p.write(to, v)
	return nil
}

func (p *jsonPatcher) remove(to location) error {
	last := to.path.last()
	if to.isEnd || last.kind == atPosition || last.kind == everyItem && p.loopOf(last.cursor) == nil {
		return fmt.Errorf("it removes an item of %s by its position, and a second pass would remove another", to.path)
	}
	if last.kind == everyItem && !p.loopOf(last.cursor).descends {
		p.differ("Exactly the items of %s that fit are removed. Kyverno's positions slip after the first, as the order is not Descending.", to.path.parent())
	}
	p.emit(to, edit{verb: remove, path: to.path})
	return nil
}

func (p *jsonPatcher) test(at location, v *value) error {
	if at.isEnd || len(at.guards) > 0 || p.wrote(at.path) || v.scalar == nil {
		return fmt.Errorf("its test of %s is not a comparison of one of the object's own fields with a constant scalar", at.path)
	}
	p.differ("An object that fails the test of %s is left alone, where Kyverno's rule fails.", at.path)
	p.needs = append(p.needs, p.isEqual(at.path, v))
	return nil
}

func (p *jsonPatcher) copy(pointer string, to location, moves bool) error {
	from, err := p.locate(pointer, false)
	if err != nil {
		return err
	}
	if from.isEnd || len(from.guards) > 0 || p.wrote(from.path) {
		return fmt.Errorf("it copies %s, which is not one of the object's own fields", from.path)
	}
	source, err := p.text.scope.Substitute("{{ "+p.jmesPathOf(from.path)+" }}", nil)
	if err != nil {
		return err
	}
	p.need(p.present(from.path), from.path)
	if !to.isEnd && to.path.last().kind == atKey {
		// Unlike add, these make no parents.
		p.need(p.present(to.path.parent()), to.path.parent())
	}
	if err := p.add(to, &value{kind: jsontree.String, computed: &source}); err != nil || !moves {
		return err
	}
	return p.remove(from)
}

func (p *jsonPatcher) jmesPathOf(at path) string {
	text := "request.object"
	for _, s := range at[1:] {
		switch s.kind {
		case everyItem:
			text = fmt.Sprintf("element%d", slices.Index(p.loops, p.loopOf(s.cursor)))
		case atPosition:
			text += fmt.Sprintf("[%d]", s.index)
		default:
			text += "." + jsontree.NewString(s.key).String()
		}
	}
	return text
}

// wrote reports whether an earlier operation has written a field, or something in or around it.
func (p *jsonPatcher) wrote(at path) bool {
	return slices.ContainsFunc(p.edits, func(e edit) bool { return e.collides(edit{path: at}) })
}

// need makes the whole patch depend on a field's being there.
func (p *jsonPatcher) need(present guard, at path) {
	if !present.alwaysHolds() {
		present.reads = nil // What is written stays there, so the order of the edits cannot change the answer.
		p.needs = append(p.needs, present)
		p.differ("Where %s is missing, the patch is skipped. Kyverno's rule fails there.", at)
	}
}

// isEqual returns the guard that a field has exactly this constant scalar.
func (c *converter) isEqual(at path, v *value) guard {
	if v.kind == jsontree.Null {
		return c.present(at).not()
	}
	field := c.asString(at)
	g := guard(field)
	g.cel, g.code.Pipeline = field.cel+" == "+draft.Quote(v.text()), "eq "+draft.Quote(v.text())+" "+field.code.Pipeline
	if v.text() == "" {
		return allOf(c.present(at), g)
	}
	return g
}

// isList reports whether a token leads into a list. Without a schema, only the token can tell.
func isList(at path, token string) bool {
	if kind := at.schemaType(); kind != schema.Any {
		return kind == schema.Array
	}
	keys := at.keys()
	isMetadata := len(keys) > 0 && slices.Contains([]string{"labels", "annotations"}, keys[len(keys)-1])
	return !isMetadata && (token == "-" || isIndex(token)) && token != kube.Star
}
