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

// byField fills in the object's own items, and then adds the items that only the templates have.
func (m *merger) byField(own []*jsontree.Node, parts []part, rule kube.ListRule, shape kube.Shape) []*jsontree.Node {
	sets := make([]itemSet, len(parts))
	for i, p := range parts {
		sets[i] = newItemSet(p, rule)
	}
	present := make(map[string]bool, len(own))
	items := make([]*jsontree.Node, len(own), len(own)+1)
	for i, item := range own {
		key := rule.KeyOf(item)
		present[key] = true
		items[i] = item
		if item.Kind() == jsontree.Object {
			items[i] = m.item(item, kube.Step{Item: item, Index: i}, key, sets, rule, shape)
		}
	}
	for _, set := range sets {
		var fresh []newItem
		predecessor := ""
		for _, item := range set.list.Items() {
			switch key := rule.KeyOf(item); {
			case present[key] && set.named[key] == item:
				predecessor = key
			case !present[key] && adds(item, rule):
				present[key] = true
				step := kube.Step{Item: item, Index: len(items) + len(fresh)}
				fresh = append(fresh, newItem{asNewItem(m.item(nil, step, key, sets, rule, shape), item, rule), predecessor})
			}
		}
		items = withNewItems(items, fresh, rule)
	}
	return items
}

// newItem is an item that a template adds to a list.
type newItem struct {
	node *jsontree.Node
	// after is the key of the nearest item before it in the template that the list has already, or "".
	after string
}

// withNewItems adds one template's new items to a list. Where new items go first, as init containers
// do, one may depend on those before it in the template, so it goes after the nearest of them.
func withNewItems(items []*jsontree.Node, fresh []newItem, rule kube.ListRule) []*jsontree.Node {
	if !rule.NewFirst || len(fresh) == 0 {
		for _, item := range fresh {
			items = append(items, item.node)
		}
		return items
	}
	following := map[string][]*jsontree.Node{}
	for _, item := range fresh {
		following[item.after] = append(following[item.after], item.node)
	}
	placed := make([]*jsontree.Node, 0, len(items)+len(fresh))
	placeAfter := func(key string) {
		placed = append(placed, following[key]...)
		delete(following, key)
	}
	placeAfter("")
	for _, item := range items {
		placed = append(placed, item)
		placeAfter(rule.KeyOf(item))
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
				if m.growth += s.fields.Size() + len(`{"name":"*"}`); m.growth > jsontree.MaxGrowth {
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
