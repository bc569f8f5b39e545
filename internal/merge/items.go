package merge

import (
	"cmp"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// itemSet is one partial's list of items that merge field by field.
type itemSet struct {
	partial *Partial
	list    *jsontree.Node
	named   map[string]*jsontree.Node
	stars   []star
}

// star is a "*" item.
type star struct {
	written *jsontree.Node
	fields  *jsontree.Node // the item without its keys
}

func newItemSet(p part, rule kube.ListRule) itemSet {
	set := itemSet{partial: p.partial, list: p.node}
	for _, item := range p.node.Items() {
		if rule.IsStar(item) {
			set.stars = append(set.stars, star{item, withoutKeys(item, rule)})
			continue
		}
		if set.named == nil {
			set.named = map[string]*jsontree.Node{}
		}
		if key := rule.KeyOf(item); set.named[key] == nil {
			set.named[key] = item
		}
	}
	return set
}

func withoutKeys(item *jsontree.Node, rule kube.ListRule) *jsontree.Node {
	for _, key := range rule.Keys {
		item = key.Remove(item)
	}
	return item
}

// adds reports whether an item stands on its own, rather than only filling in another.
func adds(item *jsontree.Node, rule kube.ListRule) bool {
	return !rule.IsStar(item) && (!rule.Containers || item.Get("image").Text() != "")
}

// itemSets is the lists of all partials at one position, highest first.
type itemSets struct {
	all []itemSet
	// naming holds, for each key, the positions of the sets that name it, and starred those of the sets
	// with a "*". They are made only for many sets, where each item must not look at them all.
	naming  map[string][]int
	starred []int
}

func newItemSets(parts []part, rule kube.ListRule) itemSets {
	sets := itemSets{all: make([]itemSet, len(parts))}
	for i, p := range parts {
		sets.all[i] = newItemSet(p, rule)
	}
	if len(parts) <= fewParts {
		return sets
	}
	sets.naming = map[string][]int{}
	for i, set := range sets.all {
		for key := range set.named {
			sets.naming[key] = append(sets.naming[key], i)
		}
		if len(set.stars) > 0 {
			sets.starred = append(sets.starred, i)
		}
	}
	return sets
}

// about returns the sets that may say something about a key, highest first.
func (s itemSets) about(key string) []itemSet {
	if s.naming == nil {
		return s.all
	}
	positions := slices.Concat(s.naming[key], s.starred)
	slices.Sort(positions)
	about := make([]itemSet, 0, len(positions))
	for _, at := range slices.Compact(positions) {
		about = append(about, s.all[at])
	}
	return about
}

// byField fills in the object's own items, and then adds the items that only the templates have.
func (m *merger) byField(own []*jsontree.Node, parts []part, rule kube.ListRule, shape kube.Shape) []*jsontree.Node {
	sets := newItemSets(parts, rule)
	present := make(map[string]bool, len(own))
	items := make([]*jsontree.Node, len(own), len(own)+1)
	for i, item := range own {
		key := rule.KeyOf(item)
		present[key] = true
		items[i] = item
		if item.Kind() == jsontree.Object {
			items[i] = m.item(item, kube.Step{Item: item, Index: i}, key, sets.about(key), rule, shape)
		}
	}
	var fresh []newItem
	for i, set := range sets.all {
		predecessor := ""
		for _, item := range set.list.Items() {
			switch key := rule.KeyOf(item); {
			case present[key] && set.named[key] == item:
				predecessor = key
			case !present[key] && adds(item, rule):
				present[key] = true
				merged := m.item(nil, kube.Step{Item: item, Index: len(items) + len(fresh)}, key, sets.about(key), rule, shape)
				fresh = append(fresh, newItem{node: asNewItem(merged, item, rule), after: predecessor, set: i})
			}
		}
	}
	return withNewItems(items, fresh, rule)
}

// newItem is an item that a template adds to a list.
type newItem struct {
	node *jsontree.Node
	// after is the key of the nearest item before it in the template that the list has already, or "".
	// The list has the object's items, and those of higher templates.
	after string
	// set is the position of its template's list, where 0 is the highest.
	set int
}

// withNewItems adds the templates' new items to a list. Where new items go first, as init containers
// do, one may depend on those before it in the template, so it goes after the nearest of them.
func withNewItems(items []*jsontree.Node, fresh []newItem, rule kube.ListRule) []*jsontree.Node {
	if !rule.NewFirst || len(fresh) == 0 {
		for _, item := range fresh {
			items = append(items, item.node)
		}
		return items
	}
	// Of the items that follow the same one, a lower template's come first.
	slices.SortStableFunc(fresh, func(a, b newItem) int { return cmp.Compare(b.set, a.set) })
	following := map[string][]*jsontree.Node{}
	for _, item := range fresh {
		following[item.after] = append(following[item.after], item.node)
	}
	placed := appendFollowers(make([]*jsontree.Node, 0, len(items)+len(fresh)), following, "", rule)
	for _, item := range items {
		placed = appendFollowers(append(placed, item), following, rule.KeyOf(item), rule)
	}
	return placed
}

// appendFollowers places the items that follow a key, each with its own followers, and does so only once.
func appendFollowers(placed []*jsontree.Node, following map[string][]*jsontree.Node, key string, rule kube.ListRule) []*jsontree.Node {
	followers := following[key]
	delete(following, key)
	for _, item := range followers {
		placed = appendFollowers(append(placed, item), following, rule.KeyOf(item), rule)
	}
	return placed
}

// item merges everything that the partials say about one key under own.
func (m *merger) item(own *jsontree.Node, step kube.Step, key string, sets []itemSet, rule kube.ListRule, shape kube.Shape) *jsontree.Node {
	if m.overflow != nil {
		return own
	}
	mark := len(m.parts)
	for _, set := range sets {
		if named := set.named[key]; named != nil {
			m.parts = append(m.parts, part{named, set.partial})
		}
		if rule.Containers && slices.Contains(set.partial.SkipContainers, key) {
			continue
		}
		for _, s := range slices.Backward(set.stars) {
			if variant := set.partial.Variants[s.written][key]; variant != nil {
				s.fields = withoutKeys(variant, rule)
			}
			if rule.StarReaches(s.written, step.Item) {
				m.parts = append(m.parts, part{s.fields, set.partial})
				size := s.fields.Size() + len(`{"name":"*"}`)
				set.partial.Growth += size
				if m.growth += size; m.growth > jsontree.MaxGrowth {
					m.overflow = cmp.Or(m.overflow, s.written)
				}
			}
		}
	}
	if len(m.parts) == mark {
		return own
	}
	m.path = append(m.path, step)
	merged := m.value(own, m.parts[mark:], shape)
	m.path, m.parts = m.path[:len(m.path)-1], m.parts[:mark]
	return merged
}

// asNewItem credits an added item to the template that added it, and puts its key first.
func asNewItem(merged, written *jsontree.Node, rule kube.ListRule) *jsontree.Node {
	if merged == nil || merged == written {
		return written
	}
	members := slices.Clone(merged.Members())
	if at := jsontree.Index(nil).Find(members, rule.Keys[0].Field); at > 0 {
		key := members[at]
		members = slices.Insert(slices.Delete(members, at, at+1), 0, key)
	}
	return jsontree.NewObject(members...).WithOrigin(written.Origin())
}
