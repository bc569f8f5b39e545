package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// budget is the size that the templates of each namespace have taken so far. It must be given a
// namespace's templates oldest first, so that what is over falls on the newest.
type budget map[string]int

// compile returns the compiled template if its namespace has room for it, and otherwise one that is not
// Ready and holds nothing. A template that is left out takes no room, so a smaller one after it may fit.
// cached is what an earlier catalog had for the same definition, or nil.
func (b budget) compile(definition *source.Definition, cached *compile.Template, schemas compile.Schemas, settings *compile.Settings, configMaps *compile.ConfigMaps) *compile.Template {
	t, used := cached, b[definition.Key.Namespace]
	var size compile.Size
	if t != nil {
		size = t.Size
	} else {
		size = compile.SizeOf(definition)
	}
	if (t == nil || t.Omitted) && used+size.Total() <= compile.NamespaceBudget {
		t = compile.WithSize(definition, size, schemas, settings, configMaps)
		size = t.Size
	}
	if used+size.Total() <= compile.NamespaceBudget {
		b[definition.Key.Namespace] += size.Total()
		return t
	}
	shown := size
	if used+size.Written > compile.NamespaceBudget {
		shown.Derived = 0 // A replica that has just started does not compile the template, and must say the same.
	}
	problem := overBudget(definition, shown, "the older BaseTemplates of its namespace take "+spellSize(used))
	if t != nil && t.Omitted && t.Problems[0] == problem {
		return t
	}
	return compile.Omit(definition, schemas, settings, size, problem)
}

// overBudget takes the words for what the namespace's other templates use.
func overBudget(definition *source.Definition, size compile.Size, others string) source.Problem {
	sum, fix := ", and "+others, "shrink or delete a template"
	if size.Total() > compile.NamespaceBudget {
		sum, fix = "", "shrink it"
	}
	problem := definition.Problem(nil, "takes %s once compiled%s, which is over the budget of %s for a namespace: %s, or move what is large into a %s and extend that",
		spellSize(size.Total()), sum, spellSize(compile.NamespaceBudget), fix, source.ClusterKind)
	problem.Reason = source.OverBudget
	return problem
}

// ReviewSize judges what saving a BaseTemplate does to its namespace's budget. It returns nothing if all
// of the namespace's templates then fit. Those that are left out count too, because every replica caches
// their specs, and a namespace could otherwise add more of them for ever. An edit that does not grow the
// template gets only a warning, a Pending problem, so that a namespace can always be repaired.
func (c *Catalog) ReviewSize(after *Catalog, key source.Key) []source.Problem {
	if !key.IsTenant() {
		return nil
	}
	saved := after.Get(key).Template
	var others []*compile.Template
	isOver, othersSize := false, 0
	for _, entry := range after.EntriesIn(key.Namespace) {
		isOver = isOver || entry.Template.Omitted
		if entry.Key != key {
			others, othersSize = append(others, entry.Template), othersSize+entry.Template.Size.Total()
		}
	}
	if !isOver {
		return nil
	}
	problem := overBudget(saved.Definition, saved.Size, "the other BaseTemplates of its namespace take "+spellSize(othersSize)+spellLargest(others))
	if stored := c.Get(key); stored != nil {
		problem.Pending = !grows(stored.Template, saved)
	}
	return []source.Problem{problem}
}

func grows(before, after *compile.Template) bool {
	// A template that is left out may never have been compiled, so only its written size is certain.
	if before.Omitted {
		return after.Size.Written > before.Size.Written
	}
	return after.Size.Total() > before.Size.Total()
}

// spellLargest names the few templates that are most worth shrinking. It sorts the slice.
func spellLargest(templates []*compile.Template) string {
	const most = 3
	if len(templates) == 0 {
		return ""
	}
	slices.SortStableFunc(templates, func(a, b *compile.Template) int { return cmp.Compare(b.Size.Total(), a.Size.Total()) })
	var names []string
	for _, t := range templates[:min(most, len(templates))] {
		names = append(names, fmt.Sprintf("%q %s", t.Key.Name, spellSize(t.Size.Total())))
	}
	return " (the largest: " + strings.Join(names, ", ") + ")"
}

// spellSize rounds up, so that sizes which are over the budget also add up to more than it.
func spellSize(bytes int) string {
	const kibibyte, mebibyte = 1 << 10, 1 << 20
	if bytes < mebibyte {
		return fmt.Sprintf("%d KiB", (bytes+kibibyte-1)/kibibyte)
	}
	tenths := (bytes*10 + mebibyte - 1) / mebibyte
	return fmt.Sprintf("%g MiB", float64(tenths)/10)
}
