package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// edit is one change that a rule makes. Both forms of patch become edits, and all output is made of them.
type edit struct {
	verb verb
	// path ends at the list for put and insert.
	path  path
	value *value
	// index is the position for insert.
	index int
	// guards must all hold on the object as it was before the patch.
	guards []guard
	// ranges are the loops, outermost first, whose elements the edit reads and whose items it does not change.
	ranges []*loop
	// appends says that a put must go last and whole, as that of a JSON patch does.
	appends bool
}

type verb uint8

const (
	// set replaces a field whole.
	set verb = iota
	// fill sets a field that is absent.
	fill
	// mergeInto merges a computed map or list into the object's.
	mergeInto
	// put adds an item to a list, or puts it in the place of the one with its key.
	put
	insert
	remove
)

func (e edit) addsItem() bool { return e.verb == put || e.verb == insert }

// target is where the value goes.
func (e edit) target() path {
	if e.addsItem() {
		return e.path.item(step{kind: atPosition})
	}
	return e.path
}

// variables returns what is computed in the edit's path and value.
func (e edit) variables() []*expr.Value {
	var found []*expr.Value
	for _, s := range e.path {
		if s.computedKey != nil {
			found = append(found, s.computedKey)
		}
		found = append(found, s.name.variables()...)
	}
	return append(found, e.value.variables()...)
}

// element returns the innermost element of a foreach that the edit can read, or nil.
func (e edit) element() *cursor {
	if len(e.ranges) > 0 {
		return e.ranges[len(e.ranges)-1].cursor
	}
	for _, s := range slices.Backward(e.path) {
		if s.cursor != nil && s.cursor.isElement {
			return s.cursor
		}
	}
	return nil
}

func (e edit) readsElement() bool { return slices.ContainsFunc(e.variables(), readsElement) }

func readsElement(v *expr.Value) bool { return v.Facts().Element || v.Facts().Index }

// valueReads returns the fields of the object from which the edit's value is computed.
func (e edit) valueReads() [][]string {
	var reads [][]string
	for _, variable := range e.variables() {
		code, _ := variable.Go() // Writing the edit reports the error.
		reads = append(reads, readsOf(variable.Facts(), code.Setup+code.Pipeline, e.element())...)
	}
	return reads
}

// reads reports whether the edit's value or guards depend on what another edit writes.
func (e edit) reads(other edit) bool {
	return other.writesAny(e.valueReads()) || slices.ContainsFunc(e.guards, func(g guard) bool { return other.writesAny(g.reads) })
}

func (e edit) writesAny(places [][]string) bool {
	keys := e.path.keys()
	return slices.ContainsFunc(places, func(place []string) bool { return overlap(place, keys) })
}

// collides reports whether the order of two edits matters because of what they write.
func (e edit) collides(other edit) bool { return overlap(e.path.keys(), other.path.keys()) }

// selections matches the fields that translated code takes from a variable, one after the other.
const selections = `\b((?:\.\??\w+|\[\??"[^"]*"\])*)`

var selectedKey = regexp.MustCompile(`\.\??(\w+)|"([^"]*)"`)

// readsOf returns the fields that an expression reads. Facts name those of the object. Those of the
// element are taken from the code, in which a selection that is not understood counts as all of its start.
func readsOf(facts expr.Facts, code string, element *cursor) [][]string {
	reads := slices.Clone(facts.Paths)
	if !facts.Element || element == nil || element.keys == nil {
		return reads
	}
	var selected [][]string
	variable := regexp.MustCompile(`\b` + strings.TrimLeft(cmp.Or(element.binding.Go, "item"), ".$") + selections)
	for _, selection := range variable.FindAllStringSubmatch(code, -1) {
		keys := slices.Clone(element.keys)
		for _, key := range selectedKey.FindAllStringSubmatch(selection[1], -1) {
			keys = append(keys, key[1]+key[2])
		}
		selected = append(selected, withoutMethod(keys, code))
	}
	for _, keys := range selected {
		// A parent that is tested on the way to a field is not read whole.
		isOnTheWay := func(longer []string) bool { return len(longer) > len(keys) && slices.Equal(longer[:len(keys)], keys) }
		if !slices.ContainsFunc(selected, isOnTheWay) {
			reads = append(reads, keys)
		}
	}
	return reads
}

// withoutMethod drops a last key that is the name of a call, such as orValue.
func withoutMethod(keys []string, code string) []string {
	if strings.Contains(code, "."+keys[len(keys)-1]+"(") {
		return keys[:len(keys)-1]
	}
	return keys
}

// isStructure reports whether a computed value is a map or a list, by its own type or else by its place.
func isStructure(v *expr.Value, at kube.Shape) bool {
	return structureKind(v, at) != jsontree.String
}

// structureKind returns Object or Array, or String for any scalar.
func structureKind(v *expr.Value, at kube.Shape) jsontree.Kind {
	wanted := schema.Any
	if s := at.Schema(); s != nil {
		wanted = s.Type
	}
	switch {
	case v.Type() == expr.Object, v.Type() == expr.Unknown && wanted == schema.Object:
		return jsontree.Object
	case v.Type() == expr.Array, v.Type() == expr.Unknown && wanted == schema.Array:
		return jsontree.Array
	}
	return jsontree.String
}
