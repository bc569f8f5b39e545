package jsontree

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Append adds the node's JSON to dst. Parts that were never edited are copied as they came.
func (n *Node) Append(dst []byte) []byte { return n.append(dst, false) }

// String returns the node as JSON on one line.
func (n *Node) String() string { return string(n.appendCompact(nil)) }

// MarshalJSON returns the node as JSON on one line.
func (n *Node) MarshalJSON() ([]byte, error) { return n.appendCompact(nil), nil }

func (n *Node) appendCompact(dst []byte) []byte { return n.append(dst, true) }

func (n *Node) append(dst []byte, compact bool) []byte {
	switch {
	case n == nil:
		return append(dst, "null"...)
	case n.raw != "" && (n.IsScalar() || !compact):
		return append(dst, n.raw...)
	case n.kind == Array:
		dst = append(dst, '[')
		for i, item := range n.Items() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.append(dst, compact)
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	for i, member := range n.Members() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = member.Value.append(append(AppendQuoted(dst, member.Key), ':'), compact)
	}
	return append(dst, '}')
}

// AppendQuoted adds s to dst as a JSON string.
func AppendQuoted[Text string | []byte](dst []byte, s Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the error only says that invalid UTF-8 became U+FFFD
	return dst
}

func unquote(quoted string, plain bool) string {
	if plain {
		return quoted[1 : len(quoted)-1]
	}
	return unescape(quoted)
}

func unescape(quoted string) string {
	if text := quoted[1 : len(quoted)-1]; strings.IndexByte(text, '\\') < 0 && utf8.ValidString(text) {
		return text
	}
	var unquoted string
	_ = json.Unmarshal([]byte(quoted), &unquoted) // the text was validated
	return unquoted
}

// Value returns the tree as maps, slices, strings, booleans, int64 and float64, the form that
// Kubernetes calls unstructured. The result is the caller's own.
func (n *Node) Value() any {
	switch n.Kind() {
	case Bool:
		return n.IsTrue()
	case String:
		return n.Text()
	case Number:
		if i, ok := n.Int(); ok {
			return i
		}
		f, _ := json.Number(n.raw).Float64() // out of range gives an infinity
		return f
	case Array:
		items := make([]any, n.Len())
		for i, item := range n.Items() {
			items[i] = item.Value()
		}
		return items
	case Object:
		members := make(map[string]any, n.Len())
		for _, member := range n.Members() {
			members[member.Key] = member.Value.Value()
		}
		return members
	default:
		return nil
	}
}

// StringMap returns a map of scalars, such as labels, as text.
func (n *Node) StringMap() map[string]string {
	texts := make(map[string]string, n.Len())
	for _, member := range n.Members() {
		texts[member.Key] = member.Value.Text()
	}
	return texts
}

// FromStringMap returns a map node with sorted keys.
func FromStringMap(texts map[string]string) *Node {
	members := make([]Member, 0, len(texts))
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		members = append(members, Member{key, NewString(texts[key])})
	}
	return NewObject(members...)
}

// MaxGrowth bounds what a "*" may multiply a template into.
const MaxGrowth = 7 << 20

// ErrTooLarge is the answer to growth beyond MaxGrowth.
var ErrTooLarge = errors.New(`what "*" adds to every item is over the limit of 7 MiB for an object: add less, or to fewer items`)

// Size is about the length of the node's JSON.
func (n *Node) Size() int {
	if n == nil {
		return 0
	}
	size := len(n.raw)
	if size > 0 {
		return size
	}
	for _, member := range n.members {
		size += len(member.Key) + len(`"":,`) + member.Value.Size()
	}
	for _, item := range n.items {
		size += item.Size() + 1
	}
	return size
}
