package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// list merges the list top over the list own.
func (m *topMerger) list(own, top *jsontree.Node, shape kube.Shape) *jsontree.Node {
	rule := shape.List()
	switch {
	case shape.Absent(top):
		return own
	case rule.Join == kube.Whole:
		return m.whole(own, top, shape)
	case m.replacesList(top, rule):
		return m.replaced(own, top, rule, shape)
	case rule.Join == kube.ByKey:
		return credited(own, m.byKey(own, top, rule, shape), top)
	}
	return credited(own, m.byField(own, top, rule, shape), top)
}

// replacesList reports whether the object's list gives way whole to top. Containers never do, since
// naming one is the only way to reach what is inside it. Nor does a list under nothing but a "*".
func (m *topMerger) replacesList(top *jsontree.Node, rule kube.ListRule) bool {
	onlyFillsIn := top.Len() > 0 && !slices.ContainsFunc(top.Items(), func(item *jsontree.Node) bool { return adds(item, rule) })
	return m.partial.ReplaceLists && !rule.Containers && !onlyFillsIn
}

// replaced returns top in place of own, and after it the items that admission plugins have added. No
// plugin would put those back after the API server's last call.
func (m *topMerger) replaced(own, top *jsontree.Node, rule kube.ListRule, shape kube.Shape) *jsontree.Node {
	if rule.Join == kube.ByField && top.Len() > 0 {
		made := m.byField(nil, top, rule, shape)
		if made == nil {
			return own
		}
		return m.whole(own, made.WithOrigin(top.Origin()), shape)
	}
	if m.author == nil || !m.spend(own.Len()) {
		return m.whole(own, top, shape)
	}
	var ofPlugins []*jsontree.Node
	for i, item := range own.Items() {
		if m.author.AddedItem(shape, m.path, own, i) {
			ofPlugins = append(ofPlugins, item)
		}
	}
	if len(ofPlugins) == 0 {
		return m.whole(own, top, shape)
	}
	return m.whole(own, own.WithItems(join(top.Items(), ofPlugins, rule)), shape)
}

// byKey puts each item of top in the place of those with its key. New ones go last, where they win in
// envFrom and can refer to any variable, unless they need an earlier place to have their effect.
func (m *topMerger) byKey(own, top *jsontree.Node, rule kube.ListRule, shape kube.Shape) *jsontree.Node {
	var referred map[string]bool
	if rule.Env {
		referred = referredNames(top)
	}
	merged := own
	for i, item := range top.Items() {
		at := merged.Len()
		switch {
		case rule.Tolerations:
			at = m.placeOfToleration(merged, item)
		case referred[item.TextOf("name")]:
			at = m.placeOfVariable(merged, top.Items()[i+1:])
		}
		if m.err != nil {
			return own
		}
		merged, m.err = m.writer.Insert(merged, shape, item, at)
	}
	if m.err != nil {
		return own
	}
	return merged
}

// placeOfToleration returns the position of the first toleration that would take a taint from entry
// and give it another time limit, or else the end. Kubernetes takes the first that matches.
func (m *topMerger) placeOfToleration(list, entry *jsontree.Node) int {
	if effect := entry.TextOf("effect"); effect != "" && effect != "NoExecute" || !m.spend(list.Len()) {
		return list.Len()
	}
	seconds := entry.Get("tolerationSeconds")
	for i, item := range list.Items() {
		if jsontree.Equal(item.Get("tolerationSeconds"), seconds) {
			continue
		}
		if kube.TolerationCovers(item, entry) || kube.TolerationCovers(entry, item) {
			return i
		}
	}
	return list.Len()
}

// referredNames returns the variables that other entries of env refer to.
func referredNames(env *jsontree.Node) map[string]bool {
	var referred map[string]bool
	for _, entry := range env.Items() {
		for name := range kube.References(entry.TextOf("value")) {
			if name == entry.TextOf("name") {
				continue
			}
			if referred == nil {
				referred = map[string]bool{}
			}
			referred[name] = true
		}
	}
	return referred
}

// placeOfVariable returns the first position in env that one of the later entries of the top will take,
// or else the end. A $(NAME) expands only to an earlier entry.
func (m *topMerger) placeOfVariable(env *jsontree.Node, later []*jsontree.Node) int {
	if !m.spend(env.Len() + len(later)) {
		return env.Len()
	}
	replaces := make(map[string]bool, len(later))
	for _, entry := range later {
		if !kube.RefersToItself(entry) {
			replaces[entry.TextOf("name")] = true
		}
	}
	if at := slices.IndexFunc(env.Items(), func(entry *jsontree.Node) bool { return replaces[entry.TextOf("name")] }); at >= 0 {
		return at
	}
	return env.Len()
}

// byField merges top over the object's own items, and then adds the items that only top has.
func (m *topMerger) byField(own, top *jsontree.Node, rule kube.ListRule, shape kube.Shape) *jsontree.Node {
	if !m.spend(own.Len() + top.Len()) {
		return own
	}
	set, itemShape := newItemSet(part{top, m.partial}, rule), shape.Item()
	// present holds only the keys that top names, since own can be far longer.
	present := map[string]bool{}
	merged := own.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if item.Kind() != jsontree.Object {
			return item
		}
		key := rule.KeyOf(item)
		if set.named[key] != nil {
			present[key] = true
		}
		return m.item(item, kube.Step{Item: item, Index: i}, key, set, rule, itemShape)
	})

	var fresh []newItem
	predecessor := ""
	for _, item := range top.Items() {
		switch key := rule.KeyOf(item); {
		case set.named[key] != item:
			// This is a "*", or a computed key has come out twice.
		case present[key]:
			predecessor = key
		case adds(item, rule):
			made := asNewItem(m.item(nil, kube.Step{Item: item, Index: own.Len() + len(fresh)}, key, set, rule, itemShape), item, rule)
			// As with a container that has no image, an item that cannot stand alone only fills in.
			if rule.Containers || m.writer.IsComplete(made, shape) {
				fresh = append(fresh, newItem{node: made, after: predecessor})
			}
		}
	}
	if len(fresh) == 0 {
		return merged
	}
	return merged.WithItems(withNewItems(slices.Clone(merged.Items()), fresh, rule))
}

// item merges the "*" items that reach one key over own, and then the item that names it.
func (m *topMerger) item(own *jsontree.Node, step kube.Step, key string, set itemSet, rule kube.ListRule, shape kube.Shape) *jsontree.Node {
	m.path = append(m.path, step)
	merged, layers := own, 0
	if skipped := rule.Containers && slices.Contains(m.partial.SkipContainers, key); !skipped {
		for _, s := range set.stars {
			if variant := m.partial.Variants[s.written][key]; variant != nil {
				s.fields = withoutKeys(variant, rule)
			}
			if m.spend(1) && rule.StarReaches(s.written, step.Item) {
				merged, layers = m.value(merged, s.fields, shape), layers+1
			}
		}
	}
	if named := set.named[key]; named != nil {
		merged, layers = m.value(merged, named, shape), layers+1
	}
	m.path = m.path[:len(m.path)-1]
	// The named item may have put back what a "*" changed.
	if layers > 1 && jsontree.Equal(merged, own) {
		return own
	}
	return merged
}
