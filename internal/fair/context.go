package fair

import "context"

type namespaceKey struct{}

// WithNamespace notes for which namespace's request a call is made, where its arguments do not say.
func WithNamespace(ctx context.Context, namespace string) context.Context {
	return context.WithValue(ctx, namespaceKey{}, namespace)
}

// NamespaceOf returns what WithNamespace noted, or "".
func NamespaceOf(ctx context.Context) string {
	namespace, _ := ctx.Value(namespaceKey{}).(string)
	return namespace
}
