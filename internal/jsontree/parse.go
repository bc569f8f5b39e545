package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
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
	if err := validate(data); err != nil {
		return nil, err
	}
	text := string(bytes.TrimSpace(data))
	// Most texts have too few brackets and commas to pass either limit, and counting is quick.
	if brackets := strings.Count(text, "{") + strings.Count(text, "["); brackets > MaxDepth || len(text)/2 > values {
		switch depth, count := measure(text); {
		case depth > MaxDepth:
			return nil, ErrTooDeep
		case count > values:
			return nil, fmt.Errorf("it is over the limit of %d JSON values", values)
		}
	}
	root := fromText(text)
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

// split makes the children of a map or list, one level deep.
func (n *Node) split() {
	n.unsplit = false
	var buffer [48]string
	tokens := buffer[:0] // a list's items, or a map's keys and values in turn
	for i := skipSeparators(n.raw, 1); i < len(n.raw)-1; i = skipSeparators(n.raw, i) {
		end := valueEnd(n.raw, i)
		tokens = append(tokens, n.raw[i:end])
		i = end
	}
	if n.kind == Array {
		children := make([]Node, len(tokens))
		n.items = make([]*Node, len(tokens))
		for i, token := range tokens {
			children[i] = fromText(token)
			n.items[i] = &children[i]
		}
		return
	}
	children := make([]Node, len(tokens)/2)
	n.members = make([]Member, 0, len(children))
	index := NewIndex(len(children))
	for i := range children {
		children[i] = fromText(tokens[2*i+1])
		key := unquote(tokens[2*i])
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

// Index finds keys among members: by looking when they are few, by a map when they are many.
type Index map[string]int

// NewIndex returns an empty index for about this many keys.
func NewIndex(size int) Index {
	if size <= 32 {
		return nil
	}
	return make(Index, size)
}

// IndexOf returns an index of the members.
func IndexOf(members []Member) Index {
	index := NewIndex(len(members))
	if index != nil {
		for i, member := range members {
			index[member.Key] = i
		}
	}
	return index
}

// Add records a key's position.
func (x Index) Add(key string, at int) {
	if x != nil {
		x[key] = at
	}
}

// Find returns a key's position, or -1.
func (x Index) Find(members []Member, key string) int {
	if x == nil {
		return slices.IndexFunc(members, func(m Member) bool { return m.Key == key })
	}
	if at, ok := x[key]; ok {
		return at
	}
	return -1
}

func skipSeparators(text string, i int) int {
	for i < len(text) && (text[i] <= ' ' || text[i] == ',' || text[i] == ':') {
		i++
	}
	return i
}

func measure(text string) (deepest, values int) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
			deepest, values = max(deepest, depth), values+1
		case '}', ']':
			depth--
		case ',':
			values++
		}
	}
	return deepest, values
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
