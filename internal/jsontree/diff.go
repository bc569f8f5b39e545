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
func Diff(before, after *Node) []Op {
	d := differ{path: make([]byte, 0, 128)}
	d.value(before, after)
	return d.ops
}

// AppendPatch adds the operations to dst as JSON.
func AppendPatch(dst []byte, ops []Op) []byte {
	dst = append(dst, '[')
	for i, op := range ops {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(dst, `{"op":"`...), op.Op...)
		dst = AppendQuoted(append(dst, `","path":`...), op.Path)
		if op.Value != nil {
			dst = op.Value.Append(append(dst, `,"value":`...))
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// EscapeKey spells a key as a JSON pointer needs it.
func EscapeKey(key string) string { return pointerEscaper.Replace(key) }

// UnescapeKey undoes EscapeKey.
func UnescapeKey(token string) string { return pointerUnescaper.Replace(token) }

type differ struct {
	ops  []Op
	path []byte
}

func (d *differ) emit(op string, value *Node) {
	d.ops = append(d.ops, Op{op, string(d.path), value})
}

func (d *differ) value(before, after *Node) {
	switch {
	case before == after:
	case before.Kind() == Object && after.Kind() == Object:
		d.members(before.Members(), after.Members())
	case before.Kind() == Array && after.Kind() == Array && before.Base() == after.Base():
		d.items(before.Items(), after.Items())
	case !Equal(before, after):
		d.emit("replace", after)
	}
}

func (d *differ) members(before, after []Member) {
	parent := len(d.path)
	enter := func(key string) { d.path = append(append(d.path[:parent], '/'), EscapeKey(key)...) }
	index, kept := IndexOf(before), 0
	for at, member := range after {
		if at >= len(before) || before[at].Key != member.Key {
			at = index.Find(before, member.Key)
		}
		switch {
		case at < 0:
			enter(member.Key)
			d.emit("add", member.Value)
			continue
		case before[at].Value == member.Value:
		case before[at].Value.IsNull() && !member.Value.IsNull():
			enter(member.Key) // some patch libraries take a null for a missing key
			d.emit("add", member.Value)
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
				d.emit("remove", nil)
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
			d.emit("remove", nil)
			next++
		default:
			enter(at)
			d.emit("add", after[at])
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
