package patch

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// value is a part of a patch, with its variables translated and its anchors told from its keys.
type value struct {
	kind jsontree.Kind
	// A leaf has either scalar or computed. The kind of a computed one is String, whatever it gives.
	scalar   *jsontree.Node
	computed *expr.Value
	members  []member
	items    []*value
	// hasEmptyFallback says that the computed value is written to be the empty string at times.
	hasEmptyFallback bool
}

type member struct {
	anchor anchor
	// key is without the anchor, and is empty if computedKey is set.
	key         string
	computedKey *expr.Value
	value       *value
}

// anchor is what stands before the parenthesis in a key such as +(name).
type anchor string

const (
	noAnchor    anchor = ""
	conditional anchor = "("
	global      anchor = "<("
	addIfAbsent anchor = "+("
	// Kyverno knows the next three only inside the pattern of a condition.
	ifPresent anchor = "=("
	forbidden anchor = "X("
	someItem  anchor = "^("
)

var anchoredKey = regexp.MustCompile(`^([+<=X^]?\()(.+)\)$`)

func (a anchor) isCondition() bool { return a == conditional || a == global }

// reader turns JSON into values.
type reader struct {
	// substitute translates a string that stands at a path of the object.
	substitute func(text string, path []string) (expr.Value, error)
	// restore, which may be nil, gives a string back the variables that were taken out of it.
	restore    func(string) string
	hasAnchors bool
}

func (r reader) read(node *jsontree.Node, path []string) (*value, error) {
	v := &value{kind: node.Kind()}
	switch node.Kind() {
	case jsontree.String:
		return r.readString(node, path)
	case jsontree.Array:
		for _, item := range node.Items() {
			read, err := r.read(item, nil)
			if err != nil {
				return nil, err
			}
			v.items = append(v.items, read)
		}
	case jsontree.Object:
		for _, written := range node.Members() {
			m, err := r.readKey(written.Key)
			if err != nil {
				return nil, err
			}
			var inner []string
			if path != nil && m.computedKey == nil {
				inner = append(slices.Clone(path), m.key)
			}
			if m.value, err = r.read(written.Value, inner); err != nil {
				return nil, err
			}
			v.members = append(v.members, m)
		}
	default:
		v.scalar = node
	}
	return v, nil
}

func (r reader) readString(node *jsontree.Node, path []string) (*value, error) {
	if r.substitute == nil {
		return &value{kind: jsontree.String, scalar: node}, nil
	}
	text := node.Text()
	if r.restore != nil {
		text = r.restore(text)
	}
	substituted, err := r.substitute(text, path)
	if err != nil {
		return nil, err
	}
	if constant := substituted.Constant(); constant != nil {
		return reader{hasAnchors: r.hasAnchors}.read(constant, nil)
	}
	return &value{kind: jsontree.String, computed: &substituted, hasEmptyFallback: emptyFallback.MatchString(text)}, nil
}

func (r reader) readKey(key string) (member, error) {
	m := member{key: key}
	if parts := anchoredKey.FindStringSubmatch(strings.TrimSpace(key)); parts != nil && r.hasAnchors {
		m.anchor, m.key = anchor(parts[1]), parts[2]
	}
	read, err := r.readString(jsontree.NewString(m.key), nil)
	switch {
	case err != nil:
		return m, err
	case read.computed != nil:
		m.key, m.computedKey = "", read.computed
	case read.kind != jsontree.String:
		return m, errors.New("a variable in a key gives something other than a string")
	default:
		m.key = read.scalar.Text()
	}
	return m, nil
}

func constantValue(node *jsontree.Node) *value {
	v, _ := reader{}.read(node, nil) // Only a substitution can fail.
	return v
}

// get returns the value of a key that has no anchor, or nil.
func (v *value) get(key string) *value {
	for _, m := range v.members {
		if m.anchor == noAnchor && m.key == key {
			return m.value
		}
	}
	return nil
}

// text returns a constant scalar as text, and nothing for any other value or for nil.
func (v *value) text() string {
	if v == nil {
		return ""
	}
	return v.scalar.Text()
}

func (v *value) isLeaf() bool { return v.kind != jsontree.Object && v.kind != jsontree.Array }

// without returns a map less its members with one of the keys.
func (v *value) without(keys ...string) *value {
	members := slices.DeleteFunc(slices.Clone(v.members), func(m member) bool { return slices.Contains(keys, m.key) })
	return &value{kind: v.kind, members: members}
}

// hasMember reports whether a map at any depth has a member that is wanted.
func (v *value) hasMember(wanted func(member) bool) bool {
	return slices.ContainsFunc(v.members, func(m member) bool { return wanted(m) || m.value.hasMember(wanted) }) ||
		slices.ContainsFunc(v.items, func(item *value) bool { return item.hasMember(wanted) })
}

func (v *value) hasAnchor(anchors ...anchor) bool {
	return v.hasMember(func(m member) bool { return slices.Contains(anchors, m.anchor) })
}

// variables returns all that is computed in the value, keys included.
func (v *value) variables() []*expr.Value {
	if v == nil {
		return nil
	}
	var found []*expr.Value
	if v.computed != nil {
		found = append(found, v.computed)
	}
	for _, m := range v.members {
		if m.computedKey != nil {
			found = append(found, m.computedKey)
		}
		found = append(found, m.value.variables()...)
	}
	for _, item := range v.items {
		found = append(found, item.variables()...)
	}
	return found
}
