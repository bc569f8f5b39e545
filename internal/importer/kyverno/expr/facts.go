package expr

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
