// Package manifest reads Kubernetes manifests, YAML or JSON, as people save them, and remembers
// the line of every field. Values mean what they mean to kubectl.
package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Document is one object of a file. Many goroutines may read it.
type Document struct {
	File string
	Line int            // where the object starts, counted from 1
	Root *jsontree.Node // always a map
	// Text is the YAML that the object was read from, with its comments, and with its leading
	// "---" if it had one. It is empty for JSON, for the items of a list, and where the text could
	// not be copied into another stream.
	Text string
	// Before is the text of the documents without an object, such as those of comments alone,
	// that lead up to this one. After is that of those that end the file.
	Before, After string
	// RepeatedKeys holds an *Error for each key that [ParseObjects] found twice in one map.
	RepeatedKeys []error

	position *position
}

// position mirrors a value's tree with line numbers. A map's value has the line of its key.
type position struct {
	line     int
	children []position
	members  []jsontree.Member // a map's keys, in the order of children
	index    jsontree.Index
}

func (p *position) child(step string) *position {
	at := p.index.Find(p.members, step)
	if p.members == nil {
		if i, err := strconv.Atoi(step); err == nil {
			at = i
		}
	}
	if at < 0 || at >= len(p.children) {
		return nil
	}
	return &p.children[at]
}

// LineOf returns the line of the field at a path of keys and decimal indexes, or that of its
// nearest ancestor when the field is absent.
func (d *Document) LineOf(path ...string) int {
	at := d.position
	if at == nil {
		return d.Line
	}
	for _, step := range path {
		next := at.child(step)
		if next == nil {
			break
		}
		at = next
	}
	return at.line
}

// IsList reports whether the document only wraps others, as a List or a PodList does.
func (d *Document) IsList() bool {
	kind, items := d.Root.Get("kind").Text(), d.Root.Get("items")
	if items.IsNull() {
		return kind == "List" || kind == "ResourceList"
	}
	return strings.HasSuffix(kind, "List") && items.Kind() == jsontree.Array
}

// Items returns the objects in a List or the like, nested lists flattened, or else the document
// itself. Items of a typed list, such as a PodList, get the kind that the list implies.
func (d *Document) Items() []*Document {
	if !d.IsList() {
		return []*Document{d}
	}
	var items []*Document
	for _, item := range d.Children() {
		items = append(items, item.Items()...)
	}
	return items
}

// Children returns a list's own items, one for each, in order.
func (d *Document) Children() []*Document {
	var children []*Document
	kind := strings.TrimSuffix(d.Root.Get("kind").Text(), "List")
	for i, root := range d.Root.Get("items").Items() {
		child := &Document{File: d.File, Line: d.LineOf("items", strconv.Itoa(i)), Root: root}
		if d.position != nil {
			child.position = &d.position.child("items").children[i]
		}
		if kind != "" && kind != "Resource" && root.Kind() == jsontree.Object && root.Get("kind").IsNull() {
			root = root.With("kind", jsontree.NewString(kind))
			if root.Get("apiVersion").IsNull() {
				root = root.With("apiVersion", d.Root.Get("apiVersion"))
			}
			child.Root = jsontree.Freeze(root)
		}
		children = append(children, child)
	}
	return children
}

// Error is a fault at one line of a file.
type Error struct {
	File    string
	Line    int
	Message string // the cause and the cure
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

func errorAt(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}
