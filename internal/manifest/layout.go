package manifest

import (
	"crypto/sha256"
	"slices"
)

// Layout is where a document's fields are, for keeping without the document.
type Layout struct {
	lines Document // without its content
	hash  [sha256.Size]byte
}

// Layout returns the document's.
func (d *Document) Layout() *Layout {
	return &Layout{Document{File: d.File, Line: d.Line, position: d.position}, sha256.Sum256(d.Root.Append(nil))}
}

// LineOf is the document's.
func (l *Layout) LineOf(path ...string) int { return l.lines.LineOf(path...) }

// Same reports whether two layouts are of the same object on the same lines.
func (l *Layout) Same(other *Layout) bool {
	return l != nil && other != nil && l.hash == other.hash && l.lines.Line == other.lines.Line &&
		l.lines.position != nil && other.lines.position != nil && l.lines.position.same(*other.lines.position)
}

func (p position) same(other position) bool {
	return p.line == other.line && slices.EqualFunc(p.children, other.children, position.same)
}
