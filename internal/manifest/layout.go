package manifest

import (
	"cmp"
	"crypto/sha256"
	"hash/maphash"
	"slices"
	"strconv"
)

// Layout is where a document's fields are, for keeping without the document. It holds no pointers,
// so a thousand of them cost the garbage collector nothing.
type Layout struct {
	line    int
	fields  []fieldLine // by path
	content [sha256.Size]byte
}

// fieldLine knows a path by its hash. A collision could only give a message the wrong line.
type fieldLine struct {
	path uint64
	line int
}

var pathSeed = maphash.MakeSeed()

func stepInto(parent uint64, step string) uint64 {
	return maphash.Comparable(pathSeed, [2]uint64{parent, maphash.String(pathSeed, step)})
}

func byPath(a, b fieldLine) int { return cmp.Compare(a.path, b.path) }

// Layout returns the document's.
func (d *Document) Layout() *Layout {
	l := &Layout{line: d.Line, content: sha256.Sum256(d.Root.Append(nil))}
	if d.position != nil {
		l.line = d.position.line
		l.add(0, d.position)
	}
	slices.SortFunc(l.fields, byPath)
	return l
}

func (l *Layout) add(parent uint64, at *position) {
	for i := range at.children {
		step := strconv.Itoa(i)
		if at.members != nil {
			step = at.members[i].Key
		}
		path := stepInto(parent, step)
		l.fields = append(l.fields, fieldLine{path, at.children[i].line})
		l.add(path, &at.children[i])
	}
}

// LineOf is the document's.
func (l *Layout) LineOf(path ...string) int {
	field := fieldLine{line: l.line}
	for _, step := range path {
		at, found := slices.BinarySearchFunc(l.fields, fieldLine{path: stepInto(field.path, step)}, byPath)
		if !found {
			break
		}
		field = l.fields[at]
	}
	return field.line
}

// Same reports whether two layouts are of the same object on the same lines.
func (l *Layout) Same(other *Layout) bool {
	return l != nil && other != nil && l.content == other.content && l.line == other.line && slices.Equal(l.fields, other.fields)
}
