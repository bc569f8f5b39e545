package kyverno

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// kind is one kind that a rule selects.
type kind struct {
	runtimeschema.GroupKind
	// known is nil for a custom kind whose CRD is not in the input.
	known *schema.Kind
}

func (k kind) target() v1alpha1.Target { return v1alpha1.Target{Group: k.Group, Kind: k.Kind} }

func (k kind) isNamespace() bool { return k.GroupKind == runtimeschema.GroupKind{Kind: "Namespace"} }

func (k kind) isNamespaced() bool { return k.known == nil || k.known.Namespaced }

// isForTenants reports whether a BaseTemplate may target the kind.
func (k kind) isForTenants() bool {
	return k.GroupKind == kube.Pod || slices.ContainsFunc(kube.Sandboxes, func(h kube.Holder) bool { return h.Group == k.Group && h.Kind == k.Kind })
}

// kindPattern is one entry of resources.kinds. Each of its parts is a glob.
type kindPattern struct{ group, version, kind, subresource string }

var versionPart = regexp.MustCompile(`^(\*|v\d((alpha|beta)\d)?)$`)

// parseKind reads [[GROUP/]VERSION/]KIND[/SUBRESOURCE]. A dot may stand before the subresource too.
func parseKind(written string) kindPattern {
	parts := strings.Split(written, "/")
	parts = append(parts[:len(parts)-1], strings.Split(parts[len(parts)-1], ".")...)
	startsWithVersion := len(parts) > 1 && versionPart.MatchString(parts[0])
	// In */scale the star is the kind, and in */Pod it is the version.
	if len(parts) == 2 && parts[0] == "*" && parts[1] == strings.ToLower(parts[1]) {
		startsWithVersion = false
	}
	switch {
	case len(parts) < 4 && startsWithVersion:
		parts = slices.Insert(parts, 0, "*")
	case len(parts) < 3:
		parts = slices.Insert(parts, 0, "*", "*")
	}
	return kindPattern{parts[0], parts[1], parts[2], strings.Join(parts[3:], "/")}
}

// fits reports whether the pattern selects the kind's objects themselves, in some version.
func (p kindPattern) fits(k kind) bool {
	return matches(p.group, k.Group) && matches(p.kind, k.Kind) && matches(p.subresource, "")
}

// kindsOf returns the kinds that a match can select.
func kindsOf(match matchBlock, customKinds []*schema.Kind) ([]kind, error) {
	var found []kind
	var firstErr error
	for _, f := range match.filters() {
		kinds, err := kindsOfFilter(f, match.selectsPodsLike(f), customKinds)
		if err == nil && len(match.All) > 0 {
			// All filters must hold, so any one of them bounds the kinds.
			return kinds, nil
		}
		found, firstErr = appendNew(found, kinds...), cmp.Or(firstErr, err)
	}
	return found, firstErr
}

// selectsPodsLike reports whether one of the block's filters names Pods, and is otherwise the same as f.
func (b matchBlock) selectsPodsLike(f filter) bool {
	return slices.ContainsFunc(b.filters(), func(other filter) bool {
		f.Resources.Kinds = other.Resources.Kinds
		return slices.ContainsFunc(other.Resources.Kinds, isPodKind) && reflect.DeepEqual(f, other)
	})
}

func kindsOfFilter(f filter, coversPods bool, customKinds []*schema.Kind) ([]kind, error) {
	written := f.Resources.Kinds
	if len(written) == 0 && !f.isEmpty() {
		written = []string{"*"}
	}
	var found []kind
	for _, entry := range written {
		pattern := parseKind(entry)
		// A rule for Pods gets debug containers whether or not it lists them.
		if pattern.subresource == "ephemeralcontainers" && coversPods {
			continue
		}
		kinds, err := pattern.resolve(entry, customKinds)
		if err != nil {
			return nil, err
		}
		found = appendNew(found, kinds...)
	}
	return found, nil
}

func isPodKind(written string) bool {
	pattern := parseKind(written)
	return pattern.kind == kube.Pod.Kind && pattern.subresource == ""
}

func (p kindPattern) resolve(written string, customKinds []*schema.Kind) ([]kind, error) {
	if hasWildcard(p.kind) && hasWildcard(p.group) {
		return nil, fmt.Errorf("it selects the kinds %q of every API group, and a template needs each one named: list them in resources.kinds", written)
	}
	if p.subresource == "ephemeralcontainers" {
		return nil, fmt.Errorf("it selects only %s, and a debug container gets the templates of its Pod: add Pod to the kinds", written)
	}
	if p.subresource != "" {
		return nil, fmt.Errorf("it mutates the subresource %s, and templates see only whole objects", written)
	}
	var found []kind
	for _, known := range slices.Concat(builtinKinds(), customKinds) {
		k := kind{runtimeschema.GroupKind{Group: known.Group, Kind: known.Kind}, known}
		// A pattern with no group can tell two kinds of one name apart by their versions.
		if p.fits(k) && (!hasWildcard(p.group) || slices.ContainsFunc(known.Versions, func(v string) bool { return matches(p.version, v) })) {
			found = append(found, k)
		}
	}
	switch {
	case len(found) > 0:
		return found, nil
	case hasWildcard(p.kind):
		return nil, fmt.Errorf("the kinds %q are not known: add their CRDs to the input, or list them in resources.kinds", written)
	case hasWildcard(p.group):
		return nil, fmt.Errorf("the kind %q is not known: add its CRD to the input", written)
	}
	return []kind{{GroupKind: runtimeschema.GroupKind{Group: p.group, Kind: p.kind}}}, nil
}

func builtinKinds() []*schema.Kind {
	var kinds []*schema.Kind
	for _, name := range schema.BuiltinKinds() {
		parsed := runtimeschema.ParseGroupKind(name)
		kinds = append(kinds, schema.Builtin(parsed.Group, parsed.Kind))
	}
	return kinds
}

// appendNew appends the values that the list does not have yet.
func appendNew[T comparable](list []T, values ...T) []T {
	list = slices.Clip(list)
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
