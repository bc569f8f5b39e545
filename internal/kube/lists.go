package kube

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Star is the key that stands for every item of the list.
const Star = "*"

// Join is a way to join two lists.
type Join uint8

// The ways to join.
const (
	Whole   Join = iota // the upper list wins whole
	ByKey               // the upper item wins whole; an item without key fields is its own key
	ByField             // items of one key merge field by field, and Star works
)

// ListRule says how a list merges.
type ListRule struct {
	Join        Join
	Keys        []Key
	KeyOptional bool
	NewFirst    bool // the lower list's items go first
	Containers  bool // an item with no image only fills in
	Env         bool // items may refer to earlier ones as $(NAME)
	Tolerations bool // an item that a higher one covers is dropped
	Plugins     bool // an admission plugin adds items, which a template's item of that key replaces
}

func keys(fields ...string) []Key {
	list := make([]Key, len(fields))
	for i, name := range fields {
		list[i].Field = name
	}
	return list
}

// listRules come before the schema's list types. Inside a pod spec, any other list is Whole,
// and tables_test.go must say why.
var listRules = map[FieldID]ListRule{
	{PodSpecType, "containers"}:                {Join: ByField, Keys: keys("name"), Containers: true},
	{PodSpecType, "initContainers"}:            {Join: ByField, Keys: keys("name"), Containers: true, NewFirst: true},
	{PodSpecType, "ephemeralContainers"}:       {Join: ByField, Keys: keys("name"), Containers: true},
	{PodSpecType, "volumes"}:                   {Join: ByKey, Keys: keys("name")},
	{PodSpecType, "tolerations"}:               {Join: ByKey, Keys: tolerationKeys, KeyOptional: true, Tolerations: true},
	{PodSpecType, "imagePullSecrets"}:          {Join: ByKey, Keys: keys("name")},
	{PodSpecType, "hostAliases"}:               {Join: ByKey, Keys: keys("ip")},
	{PodSpecType, "topologySpreadConstraints"}: {Join: ByKey, Keys: keys("topologyKey", "whenUnsatisfiable")},
	{PodSpecType, "readinessGates"}:            {Join: ByKey, Keys: keys("conditionType")},
	{PodSpecType, "schedulingGates"}:           {Join: ByKey, Keys: keys("name")},
	{PodSpecType, "evictionResponders"}:        {Join: ByKey, Keys: keys("name")},
	{PodSpecType, "resourceClaims"}:            {Join: ByKey, Keys: keys("name")},

	{"core/v1.Container", "env"}:           {Join: ByKey, Keys: keys("name"), NewFirst: true, Env: true},
	{"core/v1.Container", "envFrom"}:       {Join: ByKey, NewFirst: true},
	{"core/v1.Container", "volumeMounts"}:  {Join: ByKey, Keys: keys("mountPath"), Plugins: true},
	{"core/v1.Container", "volumeDevices"}: {Join: ByKey, Keys: keys("devicePath")},
	{"core/v1.Container", "ports"}:         {Join: ByKey, Keys: []Key{{Field: "containerPort"}, {"protocol", "TCP"}}},

	{"core/v1.ResourceRequirements", "claims"}:           {Join: ByKey, Keys: keys("name")},
	{"core/v1.Capabilities", "add"}:                      {Join: ByKey},
	{"core/v1.Capabilities", "drop"}:                     {Join: ByKey},
	{"core/v1.PodSecurityContext", "supplementalGroups"}: {Join: ByKey},
	{"core/v1.PodSecurityContext", "sysctls"}:            {Join: ByKey, Keys: keys("name")},
	{"core/v1.PodDNSConfig", "options"}:                  {Join: ByKey, Keys: keys("name")},

	{"meta/v1.ObjectMeta", "finalizers"}:      {Join: ByKey},
	{"meta/v1.ObjectMeta", "ownerReferences"}: {Join: Whole},
}

// List returns the rule for a list at this position.
func (s Shape) List() ListRule {
	// In a pod spec the table decides, except for a list that is too new to have a row.
	if rule, ok := listRules[s.field]; ok || s.inPod && (s.rules == nil || !s.rules.Newer) {
		return rule
	}
	switch {
	case s.rules != nil && s.rules.ListType == "set":
		return ListRule{Join: ByKey}
	case s.rules != nil && s.rules.ListType == "map" && len(s.rules.ListKeys) > 0:
		return s.keyedBy(s.rules.ListKeys)
	case s.keyed != nil && len(s.keyed.fields) > 0:
		return s.keyedBy(s.keyed.fields)
	case s.HoldsClaims():
		return claimRule
	}
	return ListRule{}
}

func (s Shape) keyedBy(fields []string) ListRule {
	rule := ListRule{Join: ByField, Keys: keys(fields...)}
	for i, name := range fields {
		if key, _ := KeySchema(s.rules.Item(), name); key != nil {
			rule.Keys[i].Default = key.Default.Text()
		}
	}
	return rule
}

// ListKeys is a tree of the keys that templates give to lists. Nil is empty.
type ListKeys struct {
	fields  []string
	beneath map[string]*ListKeys
}

// NewListKeys returns a tree with keys for the one list at path, which has Star for items.
func NewListKeys(path, fields []string) *ListKeys {
	if len(path) == 0 {
		return &ListKeys{fields: fields}
	}
	return &ListKeys{beneath: map[string]*ListKeys{path[0]: NewListKeys(path[1:], fields)}}
}

// With returns the keys of both trees, and shares what only one of them has. For one list, the upper's win.
func (k *ListKeys) With(upper *ListKeys) *ListKeys {
	if k == nil || upper == nil {
		return cmp.Or(k, upper)
	}
	with := &ListKeys{fields: k.fields, beneath: map[string]*ListKeys{}}
	if upper.fields != nil {
		with.fields = upper.fields
	}
	maps.Copy(with.beneath, k.beneath)
	for key, child := range upper.beneath {
		with.beneath[key] = k.beneath[key].With(child)
	}
	return with
}

func (k *ListKeys) step(key string) *ListKeys {
	if k == nil {
		return nil
	}
	return k.beneath[key]
}

// KeyOf returns text that is equal for items of one identity.
func (r ListRule) KeyOf(item *jsontree.Node) string {
	if len(r.Keys) == 0 {
		return identity(item)
	}
	key := r.Keys[0].of(item)
	for _, next := range r.Keys[1:] {
		key += "\x00" + next.of(item)
	}
	return key
}

// WithKeyOf returns a part of an item with the fields that identify the item. Whoever changes one
// value of an existing item owns that value alone, and it means nothing without them.
func (r ListRule) WithKeyOf(item, part *jsontree.Node) *jsontree.Node {
	if part == nil || part == item {
		return part
	}
	for _, key := range r.Keys {
		if key.of(part) != key.of(item) {
			part = key.Copy(item, part)
		}
	}
	return part
}

// identity leaves out what the API server drops, so that an item stays the same once stored.
func identity(item *jsontree.Node) string {
	if item.Kind() != jsontree.Object {
		return item.String()
	}
	written := item.MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node {
		if value.IsNull() || value.Kind() == jsontree.String && value.Text() == "" {
			return nil
		}
		return value
	})
	sorted, _ := json.Marshal(written.Value()) // a JSON tree always encodes
	return string(sorted)
}

// IsStar reports whether a template's item stands for many items.
func (r ListRule) IsStar(item *jsontree.Node) bool {
	for _, key := range r.Keys {
		if key.In(item).Text() == Star {
			return true
		}
	}
	return false
}

// StarReaches reports whether item has the keys that star spells out, if there are any.
func (r ListRule) StarReaches(star, item *jsontree.Node) bool {
	for _, key := range r.Keys {
		if want := key.In(star).Text(); want != Star && want != "" && want != key.of(item) {
			return false
		}
	}
	return true
}
