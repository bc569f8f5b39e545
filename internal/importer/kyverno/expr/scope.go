package expr

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Scope says what the variables of a rule mean. It is immutable: each With method returns a copy.
type Scope struct {
	kind      *schema.Kind
	operation string
	namespace string
	inRange   bool
	context   []contextEntry
	elements  []Element
}

// contextEntry is one entry of a context, with the number of foreach elements that it can see.
type contextEntry struct {
	entry    *jsontree.Node
	elements int
}

// NewScope returns the scope of a rule on one kind, whose schema gives the types of the fields. The
// kind is nil if it is not built in, or if the rule has several.
func NewScope(kind *schema.Kind) Scope { return Scope{kind: kind} }

// WithOperation fixes request.operation as CREATE or UPDATE. For CREATE, request.oldObject is null.
func (s Scope) WithOperation(operation string) Scope {
	s.operation = operation
	return s
}

// WithNamespace returns the scope of a Policy in this namespace, which is where its ConfigMaps are.
func (s Scope) WithNamespace(namespace string) Scope {
	s.namespace = namespace
	return s
}

// WithContext adds the entries of a rule's or a foreach's context, which may be nil. An entry that
// cannot be translated gives an error only where it is used. Add a foreach's element first.
func (s Scope) WithContext(entries *jsontree.Node) Scope {
	s.context = slices.Clone(s.context)
	for _, entry := range entries.Items() {
		s.context = append(s.context, contextEntry{entry, len(s.elements)})
	}
	return s
}

// WithElement enters a foreach. It binds element and elementIndex, and element0 and elementIndex0 or
// those of the next depth.
func (s Scope) WithElement(element Element) Scope {
	s.elements = append(slices.Clone(s.elements), element)
	s.inRange = s.inRange || element.inRange
	return s
}

// InRange returns a scope whose Go templates say $.object and not .object, for use inside a range or
// a with. An element that is bound to a range variable does this by itself.
func (s Scope) InRange() Scope {
	s.inRange = true
	return s
}

// translator is one translation in a scope.
type translator struct {
	Scope
	differences *[]string
	// entries holds the values of the context entries that have been used, by position.
	entries map[int]*term
	// nested holds the values of the variables that stand inside the expression being translated.
	nested []*term
}

func (s Scope) translator() translator {
	return translator{Scope: s, differences: new([]string), entries: map[int]*term{}}
}

// note records a known difference from Kyverno.
func (tr translator) note(difference string) {
	if !slices.Contains(*tr.differences, difference) {
		*tr.differences = append(*tr.differences, difference)
	}
}

// finish ends the translation, with an error if a part that matters could not be translated.
func (tr translator) finish(t *term) (translation, error) {
	if err := refusalIn(t); err != nil {
		return translation{}, err
	}
	return translation{term: t, inRange: tr.inRange, differences: *tr.differences}, nil
}
