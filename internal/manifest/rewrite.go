package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// Rewrite returns the document's text, edited to hold another value. Lines that the change does not
// reach are copied, since a YAML encoder would drop blank lines and move comments and indentation.
func (d *Document) Rewrite(after *jsontree.Node) string {
	if roots, err := parseYAML(d.Text); err == nil && len(roots) == 1 {
		for _, attempt := range []func(*rewriter, *yaml.Node, *jsontree.Node, *jsontree.Node) string{(*rewriter).splice, (*rewriter).encode} {
			r := &rewriter{lines: slices.Collect(strings.Lines(d.Text)), editor: editor{spoiled: map[*yaml.Node]bool{}}}
			// YAML has many layouts, so no text is trusted until it has been read back.
			if text := attempt(r, roots[0], d.Root, after); d.isHeldBy(text, after) {
				return text
			}
		}
	}
	return string(ToYAML(after))
}

// Printable returns the YAML text of an object with every character escaped that could steer a terminal.
// Outside comments and double quotes an escape changes the value, so those values are written anew.
func Printable(text string, object *jsontree.Node) string {
	if !printable.NeedsEscapes(text) {
		return text
	}
	text = printable.Document(text)
	if documents, err := ParseObjects("", []byte(text)); err == nil && len(documents) == 1 {
		escaped := &Document{Text: text, Root: documents[0].Root, RepeatedKeys: documents[0].RepeatedKeys}
		if text = printable.Document(escaped.Rewrite(object)); escaped.isHeldBy(text, object) {
			return text
		}
	}
	return string(ToYAML(object))
}

// isHeldBy reports whether a rewritten text has the value, and has gained no repeated key.
func (d *Document) isHeldBy(text string, value *jsontree.Node) bool {
	documents, err := ParseObjects("", []byte(text))
	return err == nil && len(documents) == 1 && jsontree.Equal(documents[0].Root, value) &&
		len(documents[0].RepeatedKeys) <= len(d.RepeatedKeys)
}

// rewriter edits block collections line by line. Ranges of lines are from an index up to another.
type rewriter struct {
	editor editor
	lines  []string
}

// lineIndex undoes the blank line that parseYAML puts first.
func lineIndex(n *yaml.Node) int { return n.Line - 2 }

func (r *rewriter) text(from, to int) string { return strings.Join(r.lines[from:max(from, to)], "") }

func (r *rewriter) splice(root *yaml.Node, before, after *jsontree.Node) string {
	if !isBlock(root, after) {
		return ""
	}
	end := len(r.lines)
	if i := slices.IndexFunc(r.lines, func(line string) bool { return strings.TrimSpace(line) == "..." && line[0] == '.' }); i >= 0 {
		end = i
	}
	return r.mapping(root, before, after, 0, end) + r.text(end, len(r.lines))
}

// encode writes the whole document anew, with the comments that the library keeps.
func (r *rewriter) encode(root *yaml.Node, before, after *jsontree.Node) string {
	start := slices.IndexFunc(r.lines, func(line string) bool { return !isRemark(line) && strings.TrimSpace(line) != "---" })
	edited := *r.editor.edit(root, before, after)
	if len(edited.Content) > 0 {
		first := *edited.Content[0]
		first.HeadComment = ""
		edited.Content = slices.Concat([]*yaml.Node{&first}, edited.Content[1:])
	}
	edited.HeadComment, edited.FootComment = "", ""
	if edited.LineComment != "" {
		edited.HeadComment, edited.LineComment = edited.LineComment, ""
	}
	return r.text(0, start) + encodeAt(&edited, 0) + r.text(r.trim(start, len(r.lines), 0), len(r.lines))
}

// isBlock reports whether a node is written a line an entry, and can stay so with its new value.
func isBlock(n *yaml.Node, after *jsontree.Node) bool {
	return n.Style&yaml.FlowStyle == 0 && after.Len() > 0 && sameShape(n, after)
}

func (r *rewriter) mapping(n *yaml.Node, before, after *jsontree.Node, from, to int) string {
	indent := IndentOf(r.lines[lineIndex(n.Content[0])])
	var out strings.Builder
	written, shadowed := map[string]bool{}, shadowedKeys(n)
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		start, end := lineIndex(key), to
		if i+2 < len(n.Content) {
			end = lineIndex(n.Content[i+2])
		}
		end = r.trim(start, end, indent)
		out.WriteString(r.text(from, start))
		from = end
		name := resolved(key).Value
		old, now := before.Get(name), after.Get(name)
		switch {
		case isMergeKey(key) && r.editor.keepsMerge(n, value, before, after, written):
			out.WriteString(r.text(start, end))
			continue
		case isMergeKey(key), now == nil:
			r.editor.spoil(value)
			continue
		case shadowed[key], r.editor.isIntact(value, old, now):
			out.WriteString(r.text(start, end))
		case isBlock(value, now):
			out.WriteString(r.lines[start] + r.block(value, old, now, start+1, end))
		default:
			bare := *key
			bare.HeadComment, bare.FootComment = "", ""
			entry := &yaml.Node{Kind: yaml.MappingNode, Content: pair(&bare, r.editInPlace(value, old, now))}
			out.WriteString(encodeAt(entry, indent) + r.remarksAfter(value, start, end))
		}
		written[name] = true
	}
	if added := newEntries(after, written); len(added) > 0 {
		out.WriteString(encodeAt(&yaml.Node{Kind: yaml.MappingNode, Content: added}, indent))
	}
	return out.String() + r.text(from, to)
}

func (r *rewriter) block(n *yaml.Node, before, after *jsontree.Node, from, to int) string {
	r.editor.spoiled[n] = r.editor.spoiled[n] || !jsontree.Equal(before, after)
	if n.Kind == yaml.MappingNode {
		return r.mapping(n, before, after, from, to)
	}
	return r.sequence(n, before, after, from, to)
}

func (r *rewriter) sequence(n *yaml.Node, before, after *jsontree.Node, from, to int) string {
	dashes, indent := r.dashes(from, to)
	if len(dashes) != len(n.Content) {
		return ""
	}
	// Item i lies between bounds i and i+1, with the comments above it.
	bounds := []int{from}
	for i, next := range slices.Concat(dashes[1:], []int{to}) {
		bounds = append(bounds, r.trim(dashes[i], next, indent))
	}
	var out strings.Builder
	for j, i := range r.editor.align(n, before, after) {
		now := after.Items()[j]
		if i < 0 {
			out.WriteString(encodeItem(toNode(now), indent))
			continue
		}
		item, old, start, end := n.Content[i], before.Items()[i], dashes[i], bounds[i+1]
		out.WriteString(r.text(bounds[i], start))
		switch {
		case r.editor.isIntact(item, old, now):
			out.WriteString(r.text(start, end))
		case isBlock(item, now):
			// Without its dash, an item is a collection like any other.
			r.lines[start] = r.lines[start][:indent] + " " + r.lines[start][indent+1:]
			if text := r.block(item, old, now, start, end); IndentOf(text) > indent {
				out.WriteString(text[:indent] + "-" + text[indent+1:])
			}
		default:
			out.WriteString(encodeItem(r.editInPlace(item, old, now), indent) + r.remarksAfter(item, start, end))
		}
	}
	return out.String() + r.text(bounds[len(dashes)], to)
}

// dashes finds the lines that open a list's items, and their indentation.
func (r *rewriter) dashes(from, to int) (lines []int, indent int) {
	for i := from; i < to; i++ {
		line := r.lines[i]
		if at := IndentOf(line); line[at] == '-' && (lines == nil || at == indent) {
			lines, indent = append(lines, i), at
		}
	}
	return lines, indent
}

// editInPlace leaves out the comments above and below a node, which are copied as lines.
func (r *rewriter) editInPlace(n *yaml.Node, before, after *jsontree.Node) *yaml.Node {
	edited := *r.editor.edit(n, before, after)
	edited.HeadComment, edited.FootComment = "", ""
	return &edited
}

func (r *rewriter) remarksAfter(n *yaml.Node, from, to int) string {
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return "" // its lines are text, even those that start with #
	}
	return r.text(r.trim(from, to, anyIndent), to)
}

const anyIndent = 1 << 30

// trim returns where an entry ends: before blank lines, and comments no deeper than indent.
func (r *rewriter) trim(from, to, indent int) int {
	for ; to > from+1; to-- {
		if line := r.lines[to-1]; !isRemark(line) || strings.TrimSpace(line) != "" && IndentOf(line) > indent {
			break
		}
	}
	return to
}

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// IndentOf counts the spaces that a line of YAML starts with.
func IndentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func encodeItem(item *yaml.Node, indent int) string {
	return encodeAt(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{asItem(item)}}, indent)
}

func encodeAt(n *yaml.Node, indent int) string {
	text, err := encodeNode(n)
	if err != nil {
		return "" // reading back finds the gap
	}
	var out strings.Builder
	for line := range strings.Lines(string(text)) {
		if line != "\n" {
			out.WriteString(strings.Repeat(" ", indent))
		}
		out.WriteString(line)
	}
	return out.String()
}
