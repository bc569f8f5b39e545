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
	inRange   bool
	context   []*jsontree.Node
	elements  []Element
}

// NewScope returns the scope of a rule on one kind, whose schema gives the types of the fields. The
// kind is nil if it is not built in, or if the rule has several.
func NewScope(kind *schema.Kind) Scope { return Scope{kind: kind} }

// WithOperation fixes request.operation as CREATE or UPDATE. For CREATE, request.oldObject is null.
func (s Scope) WithOperation(operation string) Scope {
	s.operation = operation
	return s
}

// WithContext adds the entries of a rule's or a foreach's context, which may be nil. An entry that
// cannot be translated gives an error only where it is used. Add a foreach's element first.
func (s Scope) WithContext(entries *jsontree.Node) Scope {
	s.context = slices.Concat(s.context, entries.Items())
	return s
}

// WithElement enters a foreach. It binds element and elementIndex, and element0 and elementIndex0 or
// those of the next depth.
func (s Scope) WithElement(element Element) Scope {
	s.elements = append(slices.Clone(s.elements), element)
	return s
}

// InRange returns a scope whose Go templates say $.object and not .object, for use inside a range or
// a with. An element that is bound to a range variable does this by itself.
func (s Scope) InRange() Scope {
	s.inRange = true
	return s
}
