package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// tolerations returns the union of the list own and those of parts, highest first, without the
// entries that one from a higher source covers. Higher sources come first in it, because the first
// toleration that matches a taint says how long the Pod may stay.
func (m *merger) tolerations(own *jsontree.Node, parts []part, rule kube.ListRule, shape kube.Shape) []*jsontree.Node {
	var fresh []*jsontree.Node
	var higher kube.TolerationIndex
	inOwn := kube.IndexTolerations(own.Items())
	for _, p := range parts {
		higher.Extend(fresh)
		for _, entry := range p.node.Items() {
			// A plugin's entry does not count, since the result must not depend on whether the plugins have run.
			isAuthors := func(at int) bool { return !m.author.AddedItem(shape, m.path, own, at) }
			if !higher.Covers(entry, func(int) bool { return true }) && !inOwn.Covers(entry, isAuthors) {
				fresh = append(fresh, entry)
			}
		}
	}
	// Only a plugin's entry can still have the key of a fresh one, which then takes its place.
	replaced := own.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		hasItsKey := func(entry *jsontree.Node) bool {
			return kube.TolerationCovers(item, entry) && rule.KeyOf(item) == rule.KeyOf(entry)
		}
		// To ask whose an item is means reading managedFields, which a look at a few entries usually spares.
		isUnrivalled := len(fresh) <= fewParts && !slices.ContainsFunc(fresh, hasItsKey)
		if isUnrivalled || !m.author.AddedItem(shape, m.path, own, i) {
			return item
		}
		at := slices.IndexFunc(fresh, hasItsKey)
		if at < 0 {
			return item
		}
		entry := fresh[at]
		fresh = slices.Delete(fresh, at, at+1)
		if shape.Item().Same(item, entry) {
			return item
		}
		return entry
	})
	return slices.Concat(replaced.Items(), fresh)
}
