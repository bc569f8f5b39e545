package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// root stands for all of Kyverno's variables.
var root = &term{op: opRoot, shape: shape{typ: Object}, id: "(root)"}

// variable returns what a name at the start of an expression stands for.
func (tr translator) variable(name string) *term {
	for i, entry := range slices.Backward(tr.context) {
		switch entryName := entry.entry.TextOf("name"); {
		case entryName == name:
			return tr.entry(i)
		case strings.HasPrefix(entryName, name+"."):
			return refuse("the context entry %q has a dot in its name", entryName)
		}
	}
	switch name {
	case "request":
		return tr.request()
	case "images":
		return tr.images()
	case "serviceAccountNamespace":
		return serviceAccount(0)
	case "serviceAccountName":
		return serviceAccount(1)
	case "target":
		return refuse("the variable target is another object, which Undercoat does not change")
	}
	if element, isBound := tr.elementNamed(name, "elementIndex"); isBound {
		return element.index
	}
	if element, isBound := tr.elementNamed(name, "element"); isBound {
		return element.value
	}
	return refuse("the variable %q is not defined", name)
}

// elementNamed finds the foreach that a name such as element or element0 belongs to.
func (tr translator) elementNamed(name, prefix string) (Element, bool) {
	for depth, element := range tr.elements {
		if name == prefix+strconv.Itoa(depth) || name == prefix && depth == len(tr.elements)-1 {
			return element, element.value != nil
		}
	}
	return Element{}, false
}

// entry returns the value of a context entry, which sees the entries before it.
func (tr translator) entry(position int) *term {
	if known := tr.entries[position]; known != nil {
		return known
	}
	entry, earlier := tr.context[position].entry, tr
	earlier.context, earlier.elements, earlier.nested = tr.context[:position], tr.elements[:tr.context[position].elements], nil
	name := entry.TextOf("name")
	value := refuse("the context entry %q is of a kind that has no counterpart", name)
	switch {
	case entry.Get("configMap") != nil:
		value = earlier.configMap(name, entry.Get("configMap"))
	case entry.Get("apiCall") != nil:
		value = refuse("the context entry %q is an apiCall, and Undercoat makes no calls at admission", name)
	case entry.Get("imageRegistry") != nil:
		value = refuse("the context entry %q is an imageRegistry look-up, and Undercoat makes no calls at admission", name)
	case entry.Get("globalReference") != nil:
		value = refuse("the context entry %q is a globalReference, and Undercoat reads no other objects at admission", name)
	case entry.Get("variable") != nil:
		value = earlier.variableEntry(entry.Get("variable"))
	}
	tr.entries[position] = value
	return value
}

// variableEntry follows Kyverno's loader: the default stands in for an error of jmesPath, and for null
// only if there is no value. An entry that comes out null is an error.
func (tr translator) variableEntry(variable *jsontree.Node) *term {
	fallback, path := tr.document(variable.Get("default")), variable.TextOf("jmesPath")
	hasValue := !variable.Get("value").IsNull()
	query := func(current *term) *term {
		return tr.withNested(path, func(tr translator, expression string) *term {
			return leaves(tr.search(expression, current), func(result *term) *term {
				if result.typ == Null && (!hasValue || !result.isConstant()) {
					return fallback
				}
				return result
			})
		})
	}
	result := fallback
	switch {
	case hasValue && path != "":
		result = values(tr.document(variable.Get("value")), query)
	case hasValue:
		result = tr.document(variable.Get("value"))
	case path != "":
		result = query(root)
	}
	return choose(defined(fallback), leaves(result, func(leaf *term) *term {
		if leaf.typ == Null {
			return failure
		}
		return leaf
	}), failure)
}

func (tr translator) configMap(entryName string, reference *jsontree.Node) *term {
	name, hasName := tr.substitute(reference.TextOf("name"), nil).text()
	namespace, hasNamespace := tr.substitute(reference.TextOf("namespace"), nil).text()
	if !hasName || !hasNamespace {
		return refuse("the context entry %q picks its ConfigMap at admission, and a generator names one for good", entryName)
	}
	namespace = cmp.Or(namespace, tr.namespace, "default")
	data := build(term{
		op: opInput, name: "ConfigMap " + namespace + "/" + name, configMap: &ConfigMap{Namespace: namespace, Name: name},
		shape: shape{typ: Object, element: &aString, fromPolicy: true},
	})
	metadata := []*term{textOf("name"), textOf(name), textOf("namespace"), textOf(namespace)}
	for _, key := range []string{"labels", "annotations", "uid", "resourceVersion", "creationTimestamp", "ownerReferences"} {
		metadata = append(metadata, textOf(key), refuse("a template sees only the data of a ConfigMap, and not its %s", key))
	}
	return objectOf(textOf("data"), data, textOf("metadata"), objectOf(metadata...))
}
