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
	whole := Node{raw: text, arena: a}
	return whole.adopt(new(Node), token{end: int32(len(text))})
}

// token is where a child or a key lies in its parent's text.
type token struct {
	start, end, extent int32
	plain              bool
}

// usualTokens fit on the stack, and hold a pod spec or a container.
const usualTokens = 48

// tokens appends an unsplit list's items, or a map's keys and values in turn.
func (n *Node) tokens(dst []token) []token {
	text, outline, next := n.raw, n.arena.outline, n.extent+1
	for i := skipSeparators(text, 1); i < len(text)-1; i = skipSeparators(text, i) {
		t := token{start: int32(i), extent: next}
		switch c := text[i]; {
		case c == '"':
			i, t.plain = stringEnd(text, i)
		case c != '{' && c != '[':
			i = wordEnd(text, i)
		case outline != nil:
			i, next = i+int(outline[next].length), outline[next].next
		default:
			i = bracketEnd(text, i)
		}
		t.end = int32(i)
		dst = append(dst, t)
	}
	return dst
}

func (n *Node) keyAt(t token) string { return unquote(n.raw[t.start:t.end], t.plain) }

// adopt fills in a zero node field by field, which spares the garbage collector's barriers.
func (n *Node) adopt(child *Node, t token) *Node {
	child.raw = n.raw[t.start:t.end]
	child.kind, child.plain = kindOf(child.raw), t.plain
	if !child.IsScalar() {
		child.unsplit, child.arena, child.extent = true, n.arena, t.extent
	}
	return child
}

// split makes the children of a map or list, one level deep.
func (n *Node) split() {
	n.unsplit = false
	tokens := n.tokens(make([]token, 0, usualTokens))
	if n.kind == Array {
		children := n.arena.nodes.take(len(tokens))
		n.items = n.arena.items.take(len(tokens))
		for i, t := range tokens {
			n.items[i] = n.adopt(&children[i], t)
		}
		return
	}
	children := n.arena.nodes.take(len(tokens) / 2)
	members := n.arena.members.take(len(children))[:0]
	index := NewIndex(len(children))
	for i := range children {
		key, value := n.keyAt(tokens[2*i]), n.adopt(&children[i], tokens[2*i+1])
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
	tokens := n.tokens(make([]token, 0, usualTokens))
	for i := len(tokens) - 2; i >= 0; i -= 2 { // the last of two equal keys counts
		if n.keyAt(tokens[i]) == key {
			return n.adopt(new(Node), tokens[i+1]).Text()
		}
	}
	return ""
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
