package jsontree

import (
	"encoding/binary"
	"math/bits"
)

// This file cuts up text that the scanner has accepted, so it has no error paths.

func kindOf(text string) Kind {
	switch text[0] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 't', 'f':
		return Bool
	case 'n':
		return Null
	default:
		return Number
	}
}

func (a *Arena) rootOf(text string) *Node {
	root := new(Node)
	root.fill(token{text: text}, a)
	return root
}

// token is a child or a key, as it stands in its parent's text.
type token struct {
	text   string
	extent int32
	plain  bool
}

// cursor steps through an unsplit list's items, or through a map's keys and values in turn.
type cursor struct {
	text    string
	outline outline
	// at is where the next token starts, and extent is the place of the next map or list in the outline.
	at     int
	extent int32
}

func (n *Node) cursor() cursor {
	return cursor{text: n.raw, outline: n.arena.outline, at: skipSeparators(n.raw, 1), extent: n.extent + 1}
}

func (c *cursor) more() bool { return c.at < len(c.text)-1 }

func (c *cursor) next() token {
	text, start, end, t := c.text, c.at, 0, token{extent: c.extent}
	switch first := text[start]; {
	case first == '"':
		end, t.plain = stringEnd(text, start)
	case first != '{' && first != '[':
		end = wordEnd(text, start)
	case c.outline != nil:
		end, c.extent = start+int(c.outline[c.extent].length), c.outline[c.extent].next
	default:
		end = bracketEnd(text, start)
	}
	t.text, c.at = text[start:end], skipSeparators(text, end)
	return t
}

// count returns the number of an unsplit list's items, or of a map's keys with their repeats.
func (n *Node) count() (count int) {
	if n.arena.outline != nil {
		return int(n.arena.outline[n.extent].count)
	}
	for c := n.cursor(); c.more(); c.next() {
		count++
	}
	if n.kind == Object {
		return count / 2
	}
	return count
}

// fill sets a zero node field by field, which spares the garbage collector's barriers.
func (n *Node) fill(t token, arena *Arena) {
	n.kind, n.plain = kindOf(t.text), t.plain
	if n.IsScalar() {
		n.raw = arena.own(t.text)
	} else {
		n.raw, n.unsplit, n.arena, n.extent = t.text, true, arena, t.extent
	}
}

// split makes the children of a map or list, one level deep.
func (n *Node) split() {
	n.unsplit = false
	c, children := n.cursor(), n.arena.nodes.take(n.count())
	if n.kind == Array {
		n.items = n.arena.items.take(len(children))
		for i := range children {
			n.items[i] = &children[i]
			n.items[i].fill(c.next(), n.arena)
		}
		return
	}
	members := n.arena.members.take(len(children))[:0]
	index := NewIndex(len(children))
	for i := range children {
		name, value := c.next(), &children[i]
		key := unquote(n.arena.own(name.text), name.plain)
		value.fill(c.next(), n.arena)
		if at := index.Find(members, key); at >= 0 {
			members[at].Value = value
			continue
		}
		index.Add(key, len(members))
		members = append(members, Member{key, value})
	}
	n.members = members
}

// TextOf is Get(key).Text() that makes no children, for a look at each item of a long list.
func (n *Node) TextOf(key string) string {
	if n.Kind() != Object || !n.unsplit {
		return n.Get(key).Text()
	}
	var found token
	for c := n.cursor(); c.more(); {
		// The search goes on to the end, because the last of two equal keys counts.
		if name, value := c.next(), c.next(); unquote(name.text, name.plain) == key {
			found = value
		}
	}
	if found.text == "" {
		return ""
	}
	var value Node
	value.fill(found, n.arena)
	return value.Text()
}

func skipSeparators(text string, i int) int {
	for i < len(text) && (text[i] <= ' ' || text[i] == ',' || text[i] == ':') {
		i++
	}
	return i
}

// wordEnd returns where the number, boolean or null at i ends.
func wordEnd(text string, i int) int {
	for text[i] > ' ' && text[i] != ',' && text[i] != '}' && text[i] != ']' {
		i++
	}
	return i
}

// bracketEnd returns where the map or list at i ends.
func bracketEnd(text string, i int) int {
	for depth := 0; ; i++ {
		switch text[i] {
		case '"':
			end, _ := stringEnd(text, i)
			i = end - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
}

// stringEnd returns where the string at i ends, and whether it is ASCII without escapes.
func stringEnd(text string, i int) (end int, plain bool) {
	plain = true
	for i = skipPlain(text, i+1); text[i] != '"'; i = skipPlain(text, i+1) {
		if text[i] == '\\' {
			plain, i = false, i+1
		} else if text[i] >= 0x80 {
			plain = false
		}
	}
	return i + 1, plain
}

// skipPlain steps eight bytes at a time, up to a quote, a backslash, a byte that is not ASCII,
// or the last few bytes of the text.
func skipPlain(text string, i int) int {
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		// A byte that the xor clears gets its high bit from the subtraction.
		if stops := (word | ((word ^ quotes) - ones) | ((word ^ backslashes) - ones)) & highs; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8
		}
	}
	return i
}

// Scratch returns a node to read in place of this one. Reading a map or list makes its children, which
// then live as long as it does. Those of the scratch copy go with it, so a walk over two versions of a
// very long list need not hold both in memory.
func (n *Node) Scratch() *Node {
	if n == nil || !n.unsplit {
		return n
	}
	return new(*n)
}
