package manifest

import (
	"go.yaml.in/yaml/v3"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// What aliases may add. The first is the limit on a template. The second holds for a CRD or a list,
// and keeps many small documents from adding up.
const (
	maxAliasBytes        = 1 << 20
	maxAliasBytesPerFile = 8 << 20
)

// converter writes one YAML document as JSON, with aliases and merge keys expanded.
type converter struct {
	reader     *reader
	lineOffset int
	out        []byte
	limit      string // the bound that budget stands for
	budget     int
	open       map[*yaml.Node]bool // the anchors being expanded
	stopped    bool
}

// field is one key of a map. It is aliased if a merge key brought it in through an alias.
type field struct {
	key     string
	line    int
	value   *yaml.Node
	aliased bool
}

func (r *reader) addYAML(root *yaml.Node, s section, keepText bool) {
	c := converter{reader: r, lineOffset: s.line - 2, open: map[*yaml.Node]bool{}}
	c.budget, c.limit = maxAliasBytes, "1 MiB"
	if r.aliasBudget < c.budget || mayBeLarge(root) {
		c.budget, c.limit = r.aliasBudget, "8 MiB a file"
	}
	budget, faults := c.budget, len(r.faults)
	r.repeatedKeys = nil
	at := c.value(root, 1, false)
	r.aliasBudget -= budget - c.budget
	if !keepText {
		s.text = ""
	}
	if len(r.faults) == faults {
		r.add(c.out, at, s.text)
	}
}

func mayBeLarge(root *yaml.Node) bool {
	for i := 0; root.Kind == yaml.MappingNode && i+1 < len(root.Content); i += 2 {
		if kind := root.Content[i+1].Value; root.Content[i].Value == "kind" {
			return kind == "CustomResourceDefinition" || kind == "List"
		}
	}
	return false
}

func (c *converter) line(n *yaml.Node) int { return n.Line + c.lineOffset }

// report records a fault where it is written, and not again at each alias of it.
func (c *converter) report(n *yaml.Node, aliased bool, format string, args ...any) {
	if !aliased {
		c.reader.fail(c.line(n), format, args...)
	}
}

func (c *converter) stop(n *yaml.Node, format string, args ...any) {
	if !c.stopped {
		c.stopped = true
		c.reader.fail(c.line(n), format, args...)
	}
}

func (c *converter) spend(n *yaml.Node, bytes int) {
	if c.budget -= bytes; c.budget < 0 {
		c.stop(n, "YAML aliases expand beyond the limit of %s; use fewer or smaller aliases", c.limit)
	}
}

// follow visits what an alias stands for.
func (c *converter) follow(alias *yaml.Node, visit func(target *yaml.Node)) {
	if c.open[alias.Alias] {
		c.stop(alias, "the alias *%s is inside its own anchor; move it out", alias.Value)
		return
	}
	c.open[alias.Alias] = true
	visit(alias.Alias)
	delete(c.open, alias.Alias)
}

func (c *converter) value(n *yaml.Node, depth int, aliased bool) position {
	at := position{line: c.line(n)}
	if aliased {
		c.spend(n, len(n.Value)+2)
	}
	switch {
	case c.stopped:
	case n.Kind == yaml.AliasNode:
		c.follow(n, func(target *yaml.Node) { at = c.value(target, depth, true) })
		at.line = c.line(n)
	case n.Kind == yaml.ScalarNode:
		var err error
		if c.out, err = appendScalar(c.out, n); err != nil {
			c.report(n, aliased, "%v", err)
		}
	case depth > jsontree.MaxDepth:
		c.stop(n, tooDeep)
	case n.Kind == yaml.SequenceNode:
		at.children = make([]position, len(n.Content))
		c.out = append(c.out, '[')
		for i, item := range n.Content {
			if i > 0 {
				c.out = append(c.out, ',')
			}
			at.children[i] = c.value(item, depth+1, aliased)
		}
		c.out = append(c.out, ']')
	default:
		c.object(&at, c.fields(n, depth, aliased), depth)
	}
	return at
}

func (c *converter) object(at *position, fields []field, depth int) {
	at.children, at.members = make([]position, len(fields)), make([]jsontree.Member, len(fields))
	c.out = append(c.out, '{')
	for i, f := range fields {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = append(jsontree.AppendQuoted(c.out, f.key), ':')
		at.children[i] = c.value(f.value, depth+1, f.aliased)
		at.children[i].line, at.members[i].Key = f.line, f.key
	}
	c.out = append(c.out, '}')
	at.index = jsontree.IndexOf(at.members)
}

// fields lists a map's keys in order. Its own keys beat merged ones, and earlier merges later ones.
func (c *converter) fields(n *yaml.Node, depth int, aliased bool) []field {
	fields := make([]field, 0, len(n.Content)/2)
	taken, shadowed := c.ownKeys(n, aliased), shadowedKeys(n)
	for i := 0; i+1 < len(n.Content) && !c.stopped; i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if shadowed[key] {
			continue
		}
		if !isMergeKey(key) {
			fields = append(fields, field{resolved(key).Value, c.line(key), value, aliased})
			continue
		}
		for _, merged := range c.merged(value, depth+1, aliased) {
			if _, found := taken[merged.key]; !found {
				taken[merged.key] = merged.line
				fields = append(fields, merged)
			}
		}
	}
	return fields
}

// shadowedKeys returns the keys of a map that come again further down, and so count for nothing.
func shadowedKeys(n *yaml.Node) map[*yaml.Node]bool {
	shadowed, latest := map[*yaml.Node]bool{}, map[string]*yaml.Node{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if isMergeKey(key) {
			continue
		}
		if earlier := latest[resolved(key).Value]; earlier != nil {
			shadowed[earlier] = true
		}
		latest[resolved(key).Value] = key
	}
	return shadowed
}

// ownKeys checks the keys written in a map, and returns their lines.
func (c *converter) ownKeys(n *yaml.Node, aliased bool) map[string]int {
	lines := make(map[string]int, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		text := resolved(key).Value
		if aliased || key.Kind == yaml.AliasNode {
			c.spend(key, len(text)+2)
		}
		switch first, seen := lines[text]; {
		case isMergeKey(key):
		case resolved(key).Kind != yaml.ScalarNode:
			c.report(key, aliased, `a map or list is used as a key; quote a value that starts with "{{"`)
		case !seen:
			lines[text] = c.line(key)
		case !aliased:
			c.reader.repeated(repeat{key: text, line: c.line(key), first: first})
		}
	}
	return lines
}

// merged returns the fields that the value of a merge key offers.
func (c *converter) merged(n *yaml.Node, depth int, aliased bool) (fields []field) {
	if aliased {
		c.spend(n, 2)
	}
	switch {
	case c.stopped:
	case depth > jsontree.MaxDepth:
		c.stop(n, tooDeep)
	case n.Kind == yaml.AliasNode && n.Alias.Kind != yaml.ScalarNode:
		c.follow(n, func(target *yaml.Node) { fields = c.merged(target, depth, true) })
	case n.Kind == yaml.MappingNode:
		fields = c.fields(n, depth, aliased)
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			fields = append(fields, c.merged(item, depth+1, aliased)...)
		}
	default:
		c.stop(n, `the merge key "<<" takes a map or a list of maps; give it an alias of one`)
	}
	return fields
}

func isMergeKey(key *yaml.Node) bool { return key.Tag == "!!merge" }

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
