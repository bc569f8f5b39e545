package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 1000

// ErrTooDeep is Parse's answer to nesting beyond MaxDepth.
var ErrTooDeep = errors.New("nested deeper than the limit of 1,000 levels")

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Parse checks that data is one JSON value and returns it. It keeps no reference to data.
// As in encoding/json, the last of two equal keys counts. Errors never quote the input.
func Parse(data []byte) (*Node, error) { return ParseAtMost(data, math.MaxInt) }

// ParseAtMost is Parse with a limit on the number of values, and so on the tree's memory.
func ParseAtMost(data []byte, values int) (*Node, error) {
	if len(data) > math.MaxInt32 {
		return nil, errors.New("the JSON is over 2 GiB")
	}
	if err := validate(data); err != nil {
		return nil, err
	}
	text := string(bytes.TrimSpace(data))
	root := fromText(text)
	if root.unsplit {
		var err error
		if root.outline, err = outlineOf(text, values); err != nil {
			return nil, err
		}
	}
	return &root, nil
}

// MustParse is Parse and Freeze for JSON that is written in the program.
func MustParse(text string) *Node {
	n, err := Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return Freeze(n)
}

func validate(data []byte) error {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer func() {
		decoder.Reset(strings.NewReader(""))
		decoders.Put(decoder)
	}()
	// From a bytes.Buffer the decoder reads in place.
	decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadValue()
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("the JSON is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon")
	case errors.As(err, &syntax) && strings.Count(string(syntax.JSONPointer), "/") >= MaxDepth:
		return ErrTooDeep
	case syntax != nil:
		return fmt.Errorf("invalid JSON at byte %d", syntax.ByteOffset)
	case err != nil:
		return err
	case len(bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n")) > 0:
		return fmt.Errorf("invalid JSON: more text after byte %d", decoder.InputOffset())
	}
	return nil
}

// The rest of this file cuts up text that validate has accepted, so it has no error paths.

func fromText(text string) Node {
	switch text[0] {
	case '{':
		return Node{kind: Object, raw: text, unsplit: true}
	case '[':
		return Node{kind: Array, raw: text, unsplit: true}
	case '"':
		return Node{kind: String, raw: text}
	case 't', 'f':
		return Node{kind: Bool, raw: text}
	case 'n':
		return Node{kind: Null, raw: text}
	default:
		return Node{kind: Number, raw: text}
	}
}

// token is where a child lies in its parent's text.
type token struct{ start, end, extent int32 }

func (n *Node) child(t token) Node {
	child := fromText(n.raw[t.start:t.end])
	child.outline, child.extent = n.outline, t.extent
	return child
}

// split makes the children of a map or list, one level deep.
func (n *Node) split() {
	n.unsplit = false
	var buffer [48]token
	tokens := buffer[:0] // a list's items, or a map's keys and values in turn
	next := n.extent + 1
	for i := skipSeparators(n.raw, 1); i < len(n.raw)-1; i = skipSeparators(n.raw, i) {
		t := token{start: int32(i), extent: next}
		if c := n.raw[i]; n.outline != nil && (c == '{' || c == '[') {
			i, next = i+int((*n.outline)[next].length), (*n.outline)[next].next
		} else {
			i = valueEnd(n.raw, i)
		}
		t.end = int32(i)
		tokens = append(tokens, t)
	}
	if n.kind == Array {
		children := make([]Node, len(tokens))
		n.items = make([]*Node, len(tokens))
		for i, t := range tokens {
			children[i] = n.child(t)
			n.items[i] = &children[i]
		}
		return
	}
	children := make([]Node, len(tokens)/2)
	n.members = make([]Member, 0, len(children))
	index := NewIndex(len(children))
	for i := range children {
		children[i] = n.child(tokens[2*i+1])
		key := unquote(n.raw[tokens[2*i].start:tokens[2*i].end])
		if at := index.Find(n.members, key); at >= 0 {
			n.members[at].Value = &children[i]
			continue
		}
		index.Add(key, len(n.members))
		n.members = append(n.members, Member{key, &children[i]})
	}
}

// TextOf is Get(key).Text() that makes no children, for a look at each item of a long list.
func (n *Node) TextOf(key string) string {
	if n.Kind() != Object || !n.unsplit {
		return n.Get(key).Text()
	}
	var found Node
	for i := skipSeparators(n.raw, 1); i < len(n.raw)-1; {
		keyEnd := stringEnd(n.raw, i)
		start := skipSeparators(n.raw, keyEnd)
		end := valueEnd(n.raw, start)
		if unquote(n.raw[i:keyEnd]) == key {
			found = fromText(n.raw[start:end])
		}
		i = skipSeparators(n.raw, end)
	}
	return found.Text()
}

func skipSeparators(text string, i int) int {
	for i < len(text) && (text[i] <= ' ' || text[i] == ',' || text[i] == ':') {
		i++
	}
	return i
}

// valueEnd returns where the value at i ends.
func valueEnd(text string, i int) int {
	switch text[i] {
	case '"':
		return stringEnd(text, i)
	case '{', '[':
	default:
		for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != '}' && text[i] != ']' {
			i++
		}
		return i
	}
	for depth := 0; ; i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
}

func stringEnd(text string, i int) int {
	for i++; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i + 1
}
