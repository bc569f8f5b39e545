package patch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// copyTemplate prints a map or a list of any shape as YAML, since a printed value is always one scalar.
const copyTemplate = `{{- define "copy" }}
  {{- if kindIs "map" . }}{ {{ range $key, $value := . }}{{ $key }}: {{ template "copy" $value }}, {{ end }} }
  {{- else if kindIs "slice" . }}[ {{ range . }}{{ template "copy" . }}, {{ end }} ]
  {{- else }}{{ . }}{{ end }}
{{- end }}
`

// textNode is a line of templateText with the lines beneath it, or an action that encloses its children.
type textNode struct {
	line     string
	isAction bool
	children []*textNode
}

// child returns the node for a line or an action, which edits share as far as their paths do.
func (n *textNode) child(line string, isAction bool) *textNode {
	if at := slices.IndexFunc(n.children, func(child *textNode) bool { return child.line == line }); at >= 0 {
		return n.children[at]
	}
	n.children = append(n.children, &textNode{line: line, isAction: isAction})
	return n.children[len(n.children)-1]
}

func (n *textNode) write(out *strings.Builder, indent string) {
	for _, child := range n.children {
		if child.isAction {
			out.WriteString(indent + "{{-" + strings.TrimLeft(child.line, "{-") + "\n")
			child.write(out, indent)
			out.WriteString(indent + "{{- end }}\n")
		} else {
			out.WriteString(indent + child.line + "\n")
			child.write(out, indent+"  ")
		}
	}
}

// textWriter builds a templateText. It keeps the first error, so that its lines can be joined plainly.
type textWriter struct {
	*converter
	root   textNode
	copies bool
	err    error
}

// textOf writes edits as one templateText.
func (c *converter) textOf(edits []edit) (string, error) {
	c.usesGo = true
	w := textWriter{converter: c}
	for _, e := range edits {
		w.add(e)
	}
	var out strings.Builder
	if w.copies {
		out.WriteString(copyTemplate)
	}
	w.root.write(&out, "")
	return out.String(), w.err
}

func (w *textWriter) add(e edit) {
	node, ranges := &w.root, e.ranges
	// The loops open where the edits of two elements first differ.
	openRanges := func() {
		for _, l := range ranges {
			w.err = cmp.Or(w.err, l.list.goErr)
			node = node.child(l.list.code.Setup+rangeAction(l.cursor, l.list.code), true)
		}
		ranges = nil
	}
	steps := len(e.path)
	if e.verb != put {
		steps--
	}
	for at := 1; at < steps; at++ {
		s := e.path[at]
		if s.computedKey != nil && readsElement(s.computedKey) || slices.ContainsFunc(s.name.variables(), readsElement) {
			openRanges()
		}
		switch s.kind {
		case atKey:
			node = node.child(w.key(s.key, s.computedKey)+":", false)
		case namedItem:
			node = node.child("- "+s.key+": "+w.flow(s.name, s.shape.Field(s.key)), false)
		case atPosition: // Only the first container gets here.
			node = node.child("- name: {{ (first "+w.lookUp(e.path[:at]).code.Pipeline+").name }}", false)
		default:
			list := w.lookUp(e.path[:at])
			w.err = cmp.Or(w.err, list.goErr)
			node = node.child(rangeAction(s.cursor, list.code), true)
			if e.rewritesItem() && at == steps-1 {
				break
			}
			for i, key := range e.path[at-1].shape.List().Keys {
				line := key.Field + ": {{ " + s.cursor.binding.Go + "." + key.Field + " }}"
				if i == 0 {
					node = node.child("- "+line, false)
				} else {
					node.child(line, false)
				}
			}
		}
	}
	last := e.path.last()
	if len(ranges) > 0 && e.verb != put && (last.computedKey == nil || !readsElement(last.computedKey)) {
		w.err = cmp.Or(w.err, fmt.Errorf("each element of a foreach writes %s anew, so the result depends on which comes last", e.path))
	}
	guards := w.guardsWithAbsence(e)
	if e.rewritesList() {
		guards = append(slices.Clone(guards), w.keepItems(node, e))
	}
	openRanges()
	if g := allOf(guards...); !g.alwaysHolds() {
		w.err = cmp.Or(w.err, g.goErr)
		node = node.child(g.code.Setup+"{{ if "+g.code.Pipeline+" }}", true)
	}
	switch {
	case e.verb == put:
		node.child("- "+w.flow(e.value, e.target().shape()), false)
	case e.rewritesItem():
		node.child("- "+w.changedCopy(e), false)
	default:
		node.child(w.key(last.key, last.computedKey)+": "+w.flow(e.value, last.shape), false)
	}
}

func (w *textWriter) changedCopy(e edit) string {
	code := expr.Code{Pipeline: draft.Quote(e.value.text())} // What is printed gets the type of its field.
	if e.value.computed != nil {
		var err error
		code, err = e.value.computed.Go()
		w.err = cmp.Or(w.err, err)
	}
	w.copies = true
	item := e.path.parent().last().cursor.binding.Go
	return fmt.Sprintf(`%s{{ template "copy" (set (deepCopy %s) %s %s) }}`, code.Setup, item, draft.Quote(e.path.last().key), argument(code.Pipeline))
}

// plainScalar is text that YAML reads as itself, also between brackets.
var plainScalar = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

var yamlKeywords = strings.Fields("y n yes no on off true false null")

func (w *textWriter) key(key string, computed *expr.Value) string {
	switch {
	case computed != nil:
		action, err := computed.Action()
		w.err = cmp.Or(w.err, err)
		return action
	case plainScalar.MatchString(key) && !slices.Contains(yamlKeywords, strings.ToLower(key)):
		return key
	case strings.Contains(key, "{{"):
		return "{{ " + draft.Quote(key) + " }}"
	}
	return draft.Quote(key)
}

// flow writes a value on one line.
func (w *textWriter) flow(v *value, at kube.Shape) string {
	var parts []string
	switch {
	case v.computed != nil && isStructure(v.computed, at):
		if s := at.Schema(); s != nil && !slices.Contains([]schema.Type{schema.Any, schema.Object, schema.Array}, s.Type) {
			w.err = cmp.Or(w.err, errors.New("a variable gives a map or a list where the field takes a scalar"))
		}
		code, err := v.computed.Go()
		w.err, w.copies = cmp.Or(w.err, err), true
		return code.Setup + `{{ template "copy" ` + argument(code.Pipeline) + " }}"
	case v.kind == jsontree.String:
		return w.key(v.text(), v.computed)
	case v.scalar != nil:
		return v.scalar.String()
	case v.kind == jsontree.Array:
		for _, item := range v.items {
			parts = append(parts, w.flow(item, at.Item()))
		}
		return "[ " + strings.Join(parts, ", ") + " ]"
	}
	if len(v.members) == 0 {
		return "{}"
	}
	for _, m := range v.members {
		parts = append(parts, w.key(m.key, m.computedKey)+": "+w.flow(m.value, at.Field(m.key)))
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}
