package fair

const (
	// ClusterScope stands for the namespace of an object that has none.
	ClusterScope = ""
	// UnknownNamespace stands for one that the start of the body does not show. No namespace has this name.
	UnknownNamespace = "(unknown)"

	maxNamespaceBytes = 63
)

// PeekNamespace finds request.namespace in the start of a review. A request must be put in its
// namespace's queue before it is parsed, because parsing is part of the work that is shared.
//
// The API server writes that field before the object. The result decides only who waits and for what, so the text
// is not checked here, but nothing that an object's author writes can pass for the field.
func PeekNamespace(start []byte) string {
	const depthOfRequest = 2
	depth, key := 0, []byte(nil)
	for i := 0; i < len(start); i++ {
		switch start[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case ',':
			key = nil
		case '"':
			text := stringAt(start[i+1:])
			i += len(text) + 1
			switch {
			case depth != depthOfRequest || i >= len(start):
				continue
			case key == nil && string(text) == "object":
				return ClusterScope
			case key == nil:
				key = text
			case string(key) == "namespace" && len(text) <= maxNamespaceBytes:
				return string(text)
			}
		}
	}
	return UnknownNamespace
}

// stringAt returns the text up to the quote that ends a JSON string, or all of it if there is none.
func stringAt(text []byte) []byte {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return text[:i]
		}
	}
	return text
}
