package patch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// location is where the pointer of a JSON patch leads.
type location struct {
	path path
	// isEnd says that it is the end of the list at path.
	isEnd bool
	// guards pick the items on the way that no step can.
	guards []guard
}

// errOtherList says that an operation has the index of an element from another of the joined lists.
var errOtherList = errors.New("the element is from another list")

// plainName is text that is no pattern, and that fits in a path's [name=...].
var plainName = regexp.MustCompile(`^[\w][\w.-]*$`)

// locate follows a pointer. For an add, which makes missing parents, it may emit edits that do so.
func (p *jsonPatcher) locate(pointer string, makesParents bool) (location, error) {
	if !strings.HasPrefix(pointer, "/") {
		return location{}, errors.New("the path of a JSON patch comes from a variable")
	}
	at := location{path: p.root}
	tokens := strings.Split(pointer[1:], "/")
	for i, token := range tokens {
		translated, err := p.text.scope.Substitute(p.text.restore(jsontree.UnescapeKey(token)), nil)
		if err != nil {
			return at, err
		}
		key, isLast := translated.Constant().Text(), i == len(tokens)-1
		switch depth, isElementIndex := translated.IndexOf(); {
		case isElementIndex:
			err = p.enterElement(&at, p.loops[depth])
		case translated.Constant() == nil:
			err = p.enterComputedKey(&at, translated, p.text.restore(jsontree.UnescapeKey(token)))
		case !isList(at.path, key):
			if key == kube.Star || strings.HasPrefix(key, "[") {
				return at, fmt.Errorf("its path has the key %s, which in Kyverno is no wildcard", key)
			}
			at.path = at.path.field(key)
		case isLast && (key == "-" || key == "-1"):
			at.isEnd = true
		default:
			err = p.enterPosition(&at, key, isLast, makesParents)
		}
		if err != nil {
			return at, err
		}
	}
	return at, nil
}

func (p *jsonPatcher) enterElement(at *location, l *loop) error {
	list := at.path
	if !l.visits(list) && !l.hasSiblingThatVisits(list) {
		return fmt.Errorf("it uses elementIndex as a position in %s, which is not the list of its foreach", list)
	}
	if !l.sameIndexes {
		p.differ("Each element that is in %s is changed itself, and no other is. Kyverno counts positions in the joined or filtered list, and so can hit the wrong item or fail.", list)
	}
	if !l.visits(list) {
		return errOtherList
	}
	at.path = list.item(step{kind: everyItem, cursor: l.cursor})
	return nil
}

func (p *jsonPatcher) enterComputedKey(at *location, key expr.Value, written string) error {
	if isList(at.path, "") || key.Type() == expr.Number || key.Facts().Index {
		return fmt.Errorf("it computes a position in %s", at.path)
	}
	// The variable gives a token of a pointer, so a policy that escapes slashes for it needs them back.
	if code, _ := key.Template(); strings.Contains(code, "~") { // Writing the edit reports the error.
		before, variable, after := cutVariable(written)
		if before+after != "" {
			return fmt.Errorf("it computes a part of an escaped key in %s", at.path)
		}
		expression := variable[len("{{") : len(variable)-len("}}")]
		var err error
		if key, err = p.text.scope.Substitute("{{ replace_all(replace_all("+expression+", '~1', '/'), '~0', '~') }}", nil); err != nil {
			return err
		}
	} else {
		p.differ("A slash in the computed key under %s is part of the key, where Kyverno takes it as a step of the path.", at.path)
	}
	at.path = at.path.member(member{computedKey: &key})
	return nil
}

func (p *jsonPatcher) enterPosition(at *location, token string, isLast, makesParents bool) error {
	list := at.path
	index, err := strconv.Atoi(token)
	if err != nil || index < -1 {
		return fmt.Errorf("its path has %q as a position in %s", token, list)
	}
	first := list.item(step{kind: atPosition})
	at.path = list.item(step{kind: atPosition, index: index})
	if isLast && makesParents {
		return nil
	}
	switch isThere := p.present(first); {
	case isThere.alwaysHolds() && index <= 0, p.wrote(list) && index == 0 && !makesParents:
	case makesParents && index <= 0:
		// Kyverno starts a missing list with an empty item.
		isThere.reads = nil
		p.emit(*at, edit{verb: put, path: list, value: &value{kind: jsontree.Object}, appends: true, guards: []guard{isThere.not()}})
	case index >= 0 && !slices.ContainsFunc(list, func(s step) bool { return s.cursor != nil }):
		p.need(p.present(at.path), at.path)
	case index >= 0:
		return fmt.Errorf("it writes to a position in %s, which some elements may lack", list)
	}
	if index >= 0 {
		return nil
	}
	// No step picks the last item, so a guard does.
	items := p.lookUp(list).or("[]")
	if items.item != nil || len(at.guards) > 0 {
		return fmt.Errorf("it picks the last item of %s, inside another list", list)
	}
	item := p.newCursor(list, p.asText)
	at.path = list.item(step{kind: everyItem, cursor: item})
	at.guards = append(at.guards, guard{
		cel:   fmt.Sprintf("[%s].exists(all, item == all[size(all) - 1])", items.cel),
		goErr: fmt.Errorf("it picks the last item of %s", list), celErr: items.celErr, item: item,
		reads: [][]string{item.keys},
	})
	return nil
}
