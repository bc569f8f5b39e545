package patch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// emptyFallback is the end of a variable that asks for the empty string where a field is missing.
var emptyFallback = regexp.MustCompile("\\|\\|\\s*(''|`\"\"`)\\s*}}$")

// withEmptyValues adds an edit for each value that is meant to come out empty. Kyverno writes the empty
// string, and a computed value that is empty is left out.
func (c *converter) withEmptyValues(edits []edit) []edit {
	var all []edit
	for _, e := range edits {
		all = append(all, e)
		variables := e.value.variables()
		if len(variables) == 1 && !c.asText && e.value.mayBeEmpty() {
			twin := e
			twin.value = withEmptyString(e.value)
			isEmpty := c.guardsOf(variables[0].Empty(), e.element())
			if e.verb == fill {
				all[len(all)-1].guards = append(slices.Clone(e.guards), allOf(isEmpty...).not())
			}
			all = append(all, guarded([]edit{twin}, isEmpty...)...)
		} else if e.value.mayBeEmpty() || e.writesFreeText() {
			c.differ("A value for %s that comes out empty is left out, where Kyverno writes the empty string.", e.path)
		}
	}
	return all
}

// freeMaps are the maps in which an empty string is not the same as no entry.
var freeMaps = []string{"labels", "annotations", "data", "stringData", "nodeSelector"}

// writesFreeText reports whether an edit writes an entry of such a map that can come out empty, since it
// is made of another entry or joins a list's items.
func (e edit) writesFreeText() bool {
	if e.value == nil || e.value.computed == nil || len(e.path) < 3 || !slices.Contains(freeMaps, e.path.parent().last().key) {
		return false
	}
	if isEmpty, isConstant := e.value.computed.Empty().Constant(); isConstant && !isEmpty {
		return false
	}
	if prefix, suffix, _ := affixesOf(e.value.computed); prefix+suffix != "" {
		return false
	}
	code, _ := e.value.computed.Go() // Writing the edit reports the error.
	return strings.HasPrefix(code.Pipeline, "join ") || slices.ContainsFunc(e.valueReads(), func(keys []string) bool {
		return !slices.Equal(keys, e.path.keys()) && slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(freeMaps, key) })
	})
}

// withEmptyString returns a value with the empty string in place of its variable.
func withEmptyString(v *value) *value {
	if v.computed != nil {
		return constantValue(jsontree.NewString(""))
	}
	copied := &value{kind: v.kind, scalar: v.scalar, members: slices.Clone(v.members)}
	for i, m := range v.members {
		copied.members[i].value = withEmptyString(m.value)
	}
	for _, item := range v.items {
		copied.items = append(copied.items, withEmptyString(item))
	}
	return copied
}

func (v *value) mayBeEmpty() bool {
	if v == nil {
		return false
	}
	return v.hasEmptyFallback || slices.ContainsFunc(v.items, (*value).mayBeEmpty) ||
		slices.ContainsFunc(v.members, func(m member) bool { return m.value.mayBeEmpty() })
}
