package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// list merges the lists of parts, highest first, under the list own.
func (m *merger) list(own *jsontree.Node, parts []part, shape kube.Shape) *jsontree.Node {
	rule := shape.List()
	covered := !shape.Absent(own)
	if covered && slices.ContainsFunc(parts, func(p part) bool { return p.partial.ReplaceLists }) {
		covered = m.hasAuthorsItem(own, shape)
	}
	parts = reaching(parts, covered, rule, shape)
	if len(parts) == 0 {
		return own
	}
	top := parts[0].node
	var items []*jsontree.Node
	switch rule.Join {
	case kube.Whole:
		return top
	case kube.ByKey:
		items = m.byKey(own, parts, rule, shape)
	case kube.ByField:
		items = m.byField(own.Items(), parts, rule, shape.Item())
	}
	switch {
	case slices.Equal(items, own.Items()):
		return own
	case !own.IsNull():
		return own.WithItems(items)
	case slices.Equal(items, top.Items()):
		return top
	}
	return jsontree.NewArray(items...).WithOrigin(top.Origin())
}

// hasAuthorsItem reports whether the author wrote a list, rather than admission plugins alone.
func (m *merger) hasAuthorsItem(own *jsontree.Node, shape kube.Shape) bool {
	for i := range own.Items() {
		if !m.author.AddedItem(shape, m.path, own, i) {
			return true
		}
	}
	return own.Len() == 0
}

// reaching leaves out the parts whose list gives way whole to one above it. covered says whether
// the object has a list of its own.
func reaching(parts []part, covered bool, rule kube.ListRule, shape kube.Shape) []part {
	kept := parts[:0]
	for _, p := range parts {
		if shape.Absent(p.node) || covered && (p.partial.ReplaceLists || rule.Join == kube.Whole) {
			continue
		}
		kept = append(kept, p)
		covered = covered || rule.Join != kube.ByField ||
			slices.ContainsFunc(p.node.Items(), func(item *jsontree.Node) bool { return adds(item, rule) })
	}
	return kept
}

// byKey joins the templates with each other first, so that the object meets one list.
func (m *merger) byKey(own *jsontree.Node, parts []part, rule kube.ListRule, shape kube.Shape) []*jsontree.Node {
	if rule.Tolerations {
		return m.tolerations(own, parts, rule, shape)
	}
	lower := joinParts(parts, rule)
	joined := join(own.Items(), lower, rule)
	if !rule.Plugins || len(joined) == own.Len()+len(lower) {
		return joined
	}
	// Some keys are on both sides, and the object's item may be a plugin's.
	var firstOf map[string]*jsontree.Node
	replaced := own.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if !m.author.AddedItem(shape, m.path, own, i) {
			return item
		}
		if firstOf == nil {
			firstOf = firstOfEachKey(lower, rule)
		}
		if given := firstOf[rule.KeyOf(item)]; given != nil && !shape.Item().Same(item, given) {
			return given
		}
		return item
	})
	return join(replaced.Items(), lower, rule)
}

func firstOfEachKey(items []*jsontree.Node, rule kube.ListRule) map[string]*jsontree.Node {
	first := make(map[string]*jsontree.Node, len(items))
	for _, item := range slices.Backward(items) {
		first[rule.KeyOf(item)] = item
	}
	return first
}

// joinParts gives what joining each part's list over those beneath it would, from the lowest up. Each
// such join reads all that lies beneath, so it is made only for a list that moves lower entries, by
// defining a variable that they refer to. The lists between those are stacked in one go.
func joinParts(parts []part, rule kube.ListRule) []*jsontree.Node {
	if len(parts) == 1 {
		return parts[0].node.Items()
	}
	// joined holds the items of parts[next:].
	var joined []*jsontree.Node
	next := len(parts)
	if rule.Env {
		referred := map[string]bool{}
		isReferred := func(entry *jsontree.Node) bool { return referred[rule.KeyOf(entry)] }
		for i, p := range slices.Backward(parts) {
			if slices.ContainsFunc(p.node.Items(), isReferred) {
				joined, next = join(p.node.Items(), stack(parts[i+1:next], joined, rule), rule), i
			}
			for _, entry := range p.node.Items() {
				for name := range kube.References(entry.TextOf("value")) {
					referred[name] = true
				}
			}
		}
	}
	return stack(parts[:next], joined, rule)
}

// stack puts the lists of parts, highest first, over the list lowest. An item stays unless a higher
// list has its key.
func stack(parts []part, lowest []*jsontree.Node, rule kube.ListRule) []*jsontree.Node {
	if len(parts) == 0 {
		return lowest
	}
	lists := make([][]*jsontree.Node, 0, len(parts)+1)
	for _, p := range parts {
		lists = append(lists, p.node.Items())
	}
	lists = append(lists, lowest)
	highestWith := make(map[string]int, len(parts))
	for i, list := range lists {
		lists[i] = slices.DeleteFunc(slices.Clone(list), func(item *jsontree.Node) bool {
			key := rule.KeyOf(item)
			highest, isTaken := highestWith[key]
			if !isTaken {
				highestWith[key] = i
			}
			return isTaken && highest != i
		})
	}
	if rule.Env || rule.NewFirst {
		slices.Reverse(lists)
	}
	return slices.Concat(lists...)
}

// join adds to upper the items of lower whose key it lacks. Duplicates on either side stay.
func join(upper, lower []*jsontree.Node, rule kube.ListRule) []*jsontree.Node {
	if len(upper) == 0 {
		return lower
	}
	// Only the names that matter are kept, since upper can be far longer.
	taken := make(map[string]bool)
	for _, item := range lower {
		taken[rule.KeyOf(item)] = false
		if rule.Env {
			for name := range kube.References(item.TextOf("value")) {
				taken[name] = false
			}
		}
	}
	for _, item := range upper {
		key := rule.KeyOf(item)
		if _, matters := taken[key]; matters {
			taken[key] = true
		}
	}
	var fresh []*jsontree.Node
	for _, item := range lower {
		if !taken[rule.KeyOf(item)] {
			fresh = append(fresh, item)
		}
	}
	switch {
	case len(fresh) == 0:
		return upper
	case rule.Env:
		first, last := splitEnv(fresh, taken)
		return slices.Concat(first, upper, last)
	case rule.NewFirst:
		return slices.Concat(fresh, upper)
	}
	return slices.Concat(upper, fresh)
}
