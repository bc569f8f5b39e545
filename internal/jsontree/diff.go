package jsontree

import (
	"strconv"
	"strings"
)

// Op is one operation of an RFC 6902 patch.
type Op struct {
	Op    string // add, replace or remove
	Path  string
	Value *Node
}

// Diff returns the operations that turn before into after, the same ones each time.
// It is quick when after is an edit of before.
func Diff(before, after *Node) (ops []Op) {
	d := differ{path: make([]byte, 0, usualPathBytes), emit: func(op string, path []byte, value *Node) { ops = append(ops, Op{op, string(path), value}) }}
	d.value(before, after)
	return ops
}

// Patch is Diff as JSON, or nil when there is no operation. It lives as long as before does.
func Patch(before, after *Node) (patch []byte) {
	d := differ{path: make([]byte, 0, usualPathBytes), emit: func(op string, path []byte, value *Node) {
		if patch == nil {
			// A patch grows with the containers, and so with the object.
			patch = append(before.memory().bytes.take(min(before.Size()/2, patchRoom))[:0], '[')
		}
		patch = append(append(patch, `{"op":"`...), op...)
		patch = AppendQuoted(append(patch, `","path":`...), path)
		if value != nil {
			patch = value.Append(append(patch, `,"value":`...))
		}
		patch = append(patch, "},"...)
	}}
	if d.value(before, after); patch != nil {
		patch[len(patch)-1] = ']'
	}
	return patch
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// EscapeKey spells a key as a JSON pointer needs it.
func EscapeKey(key string) string { return string(appendEscaped(nil, key)) }

func appendEscaped(dst []byte, key string) []byte {
	for i := range len(key) {
		switch c := key[i]; c {
		case '~':
			dst = append(dst, "~0"...)
		case '/':
			dst = append(dst, "~1"...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// UnescapeKey undoes EscapeKey.
func UnescapeKey(token string) string { return pointerUnescaper.Replace(token) }

const usualPathBytes = 96

type differ struct {
	emit func(op string, path []byte, value *Node)
	path []byte
}

func (d *differ) value(before, after *Node) {
	switch {
	case before == after:
	case before.Kind() == Object && after.Kind() == Object:
		d.members(before.Members(), after.Members())
	case before.Kind() == Array && after.Kind() == Array && before.Base() == after.Base():
		d.items(before.Items(), after.Items())
	case !Equal(before, after):
		d.emit("replace", d.path, after)
	}
}

func (d *differ) members(before, after []Member) {
	parent := len(d.path)
	enter := func(key string) { d.path = appendEscaped(append(d.path[:parent], '/'), key) }
	index, kept := IndexOf(before), 0
	for at, member := range after {
		if at >= len(before) || before[at].Key != member.Key {
			at = index.Find(before, member.Key)
		}
		switch {
		case at < 0:
			enter(member.Key)
			d.emit("add", d.path, member.Value)
			continue
		case before[at].Value == member.Value:
		case before[at].Value.IsNull() && !member.Value.IsNull():
			enter(member.Key) // some patch libraries take a null for a missing key
			d.emit("add", d.path, member.Value)
		default:
			enter(member.Key)
			d.value(before[at].Value, member.Value)
		}
		kept++
	}
	if kept < len(before) {
		index = IndexOf(after)
		for _, member := range before {
			if index.Find(after, member.Key) < 0 {
				enter(member.Key)
				d.emit("remove", d.path, nil)
			}
		}
	}
	d.path = d.path[:parent]
}

// items pairs each item with the one it is an edit of, so an insertion is one operation.
func (d *differ) items(before, after []*Node) {
	parent := len(d.path)
	enter := func(at int) { d.path = strconv.AppendInt(append(d.path[:parent], '/'), int64(at), 10) }
	survives := survivors(before, after)
	next := 0 // the first item of before that is still to be dealt with
	for at := 0; at < len(after) || next < len(before); {
		gone := next < len(before) && !survives[next]
		paired := next < len(before) && at < len(after) && before[next].Base() == after[at].Base()
		switch {
		case paired && before[next] == after[at]:
			next, at = next+1, at+1
		case paired, gone && at < len(after) && isNew(after[at], before[next:], survives[next:]):
			enter(at)
			d.value(before[next], after[at])
			next, at = next+1, at+1
		case gone, at == len(after):
			enter(at)
			d.emit("remove", d.path, nil)
			next++
		default:
			enter(at)
			d.emit("add", d.path, after[at])
			at++
		}
	}
	d.path = d.path[:parent]
}

// isNew reports whether item is something other than the next survivor.
func isNew(item *Node, before []*Node, survives []bool) bool {
	const lookAhead = 16 // keeps the diff linear; past it, the patch is longer and still right
	for i := range min(len(before), lookAhead) {
		if survives[i] {
			return before[i].Base() != item.Base()
		}
	}
	return true
}

// survivors marks the items of before that after still holds.
func survivors(before, after []*Node) []bool {
	survives := make([]bool, len(before))
	next := 0
	for _, item := range after {
		if next < len(before) && before[next].Base() == item.Base() {
			survives[next] = true
			next++
		}
	}
	if next == len(before) {
		return survives
	}
	held := make(map[*Node]bool, len(after))
	for _, item := range after {
		held[item.Base()] = true
	}
	for i, item := range before {
		survives[i] = held[item.Base()]
	}
	return survives
}
