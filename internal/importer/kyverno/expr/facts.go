package expr

import (
	"errors"
	"slices"
	"strings"
)

// Facts is what a translation reads, and how it differs from Kyverno.
type Facts struct {
	// Object is set if it reads the object other than through an element.
	Object bool
	// Paths are the fields of the object that it reads other than through an element, with "*" for
	// any item or key. All that is beneath a path may be read.
	Paths [][]string
	// Element is set if it reads the element of any foreach, and Index if it reads the index of one.
	Element, Index bool
	// Operation and OldObject can be read only in CEL.
	Operation, OldObject bool
	// User is set if it reads who sends the request.
	User bool
	// Namespace is set if it reads the name of the namespace.
	Namespace bool
	// ConfigMaps can be read only in a Go template, as .params. The template needs a configMap
	// generator for each.
	ConfigMaps []ConfigMap
	// Differences are whole sentences for the template's comments.
	Differences []string
}

// ConfigMap names the ConfigMap of a context entry.
type ConfigMap struct{ Namespace, Name string }

const missingDifference = "Where a variable is missing, Kyverno reports an error and may refuse the object. Here the part that needs the variable is skipped."

// translation is what a Condition and a Value both hold.
type translation struct {
	term        *term
	inRange     bool
	differences []string
}

// with returns another term of the same translation.
func (t translation) with(other *term) translation {
	t.term = other
	return t
}

// refusalIn returns the reason why a term cannot be written in any language, or nil.
func refusalIn(t *term) error {
	found := t.find(func(part *term) bool { return part.op == opRefusal || part.op == opRoot || part.op == opImages })
	switch {
	case found == nil:
		return nil
	case found.op == opRefusal:
		return errors.New(found.name)
	}
	return errors.New("all variables, or all images, cannot be used as one value")
}

func (t translation) facts() Facts {
	var facts Facts
	if t.term == nil || t.term.isConstant() {
		return facts
	}
	facts.Differences = slices.Clone(t.differences)
	if needsDefaultRegistry(t.term) {
		facts.Differences = append(facts.Differences, imagesDifference)
	}
	facts.read(t.term)
	return facts
}

func (f *Facts) read(t *term) {
	field := t
	if t.op == opHas {
		field = rawGet(t.args[0], t.args[1], shape{})
	}
	root, path, _ := pathOf(field)
	for ; field.op == opGet; field = field.args[0] {
		f.read(field.args[1])
	}
	f.Element = f.Element || root.op == opElement
	f.Index = f.Index || root.op == opIndex
	if root.op == opInput {
		f.readInput(root, path)
	}
	for _, arg := range root.args {
		f.read(arg)
	}
}

func (f *Facts) readInput(input *term, path []string) {
	switch {
	case input.configMap != nil:
		if !slices.Contains(f.ConfigMaps, *input.configMap) {
			f.ConfigMaps = append(f.ConfigMaps, *input.configMap)
		}
	case input.name == objectInput:
		f.Object = true
		if !slices.ContainsFunc(f.Paths, func(other []string) bool { return slices.Equal(other, path) }) {
			f.Paths = append(f.Paths, path)
		}
	case input.name == oldObjectInput:
		f.OldObject = true
	case input.name == operationInput:
		f.Operation = true
	case input.name == namespaceInput, input.name == ownNamespaceInput:
		f.Namespace = true
	case strings.HasPrefix(input.name, "request.userInfo"):
		f.User = true
	}
}
