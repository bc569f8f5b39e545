package override

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// setsValue reports whether the operation writes a whole item that t picks by name, or that item's value.
func (op *operation) setsValue(t token, rest []token) bool {
	return (op.verb == add || op.verb == replace) && t.pick == byValue && t.field == "name" &&
		(len(rest) == 0 || rest[0].key == "value")
}

// extendVariable adds an entry that refers to its own name. The kubelet expands $(NAME) to an earlier
// entry, so it goes at the given position or after the last entry of that name, whichever is later.
func (r *run) extendVariable(env *jsontree.Node, shape kube.Shape, at int) (*jsontree.Node, error) {
	r.session.payForReading(env)
	name := r.value.TextOf("name")
	last, isThere := -1, false
	for i, entry := range env.Items() {
		if entry.TextOf("name") == name {
			// An entry that sets the variable anew undoes the extensions before it.
			last, isThere = i, entry.TextOf("value") == r.value.TextOf("value") || isThere && kube.RefersToItself(entry)
		}
	}
	switch {
	case isThere:
		return env, nil
	case last >= 0 && shape.RefusesRepeatedKeys():
		return r.extendInPlace(env, last)
	case at > env.Len():
		return nil, missingPosition(env, at)
	}
	return r.credit(env, env.WithItems(slices.Insert(slices.Clone(env.Items()), max(at, last+1), r.value))), nil
}

// extendInPlace does the kubelet's expansion on the existing entry, in a kind that takes each name once.
func (r *run) extendInPlace(env *jsontree.Node, at int) (*jsontree.Node, error) {
	entries := slices.Clone(env.Items())
	name, existing := r.value.TextOf("name"), entries[at].TextOf("value")
	if !entries[at].Get("valueFrom").IsNull() {
		return nil, fmt.Errorf("%s comes from valueFrom, and this kind takes no second entry to extend it: extend it in a template for the Pods", name)
	}
	around := strings.Split(r.value.TextOf("value"), "$("+name+")")
	isWrapped := strings.HasPrefix(existing, around[0]) && strings.HasSuffix(existing, around[len(around)-1])
	// A later override may have extended the value further, and so moved this text away from its ends.
	if isWrapped && len(around) == 2 || !slices.ContainsFunc(around, func(text string) bool { return !hasWords(existing, text) }) {
		return env, nil
	}
	if r.session.Room -= len(around) * len(existing); r.session.Room < 0 {
		return nil, jsontree.ErrTooLarge
	}
	extended := jsontree.NewString(strings.Join(around, existing)).WithOrigin(r.op.origin)
	entries[at] = entries[at].With("value", extended)
	return env.WithItems(entries), nil
}

// hasWords reports whether a value has the words of text side by side. It takes the separators of
// options and of search paths, so that ":/opt" is not found in ":/opt/bin".
func hasWords(value, text string) bool {
	spaced := func(s string) string {
		words := strings.FieldsFunc(s, func(c rune) bool { return strings.ContainsRune(" \t\n:;,", c) })
		return strings.Join(slices.Concat([]string{""}, words, []string{""}), " ")
	}
	return strings.Contains(spaced(value), spaced(text))
}
