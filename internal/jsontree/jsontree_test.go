package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestParseRefuses(t *testing.T) {
	for name, text := range map[string]string{
		"nothing":        " ",
		"a cut-off map":  `{"a": [1`,
		"a second value": `{} {}`,
		"a bare word":    `{"password": hunter2}`,
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse([]byte(text))
			if err == nil || strings.Contains(err.Error(), "hunter") {
				t.Errorf("got %v, want an error that does not quote the input", err)
			}
		})
	}
}

func TestDepthLimit(t *testing.T) {
	for depth, want := range map[int]error{MaxDepth: nil, MaxDepth + 1: ErrTooDeep, 100_000: ErrTooDeep} {
		if _, err := Parse([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))); !errors.Is(err, want) {
			t.Errorf("depth %d: got %v, want %v", depth, err, want)
		}
	}
}

func TestAnEditLeavesTheOriginalAndTheRestAlone(t *testing.T) {
	const text = `{"big":9223372036854775807,"spec":{"keep":[1.50, 1.50]}}`
	before, _ := Parse([]byte(text))
	after := before.WithAt([]string{"spec", "a/b"}, NewInt(1))
	if got := string(before.Append(nil)); got != text {
		t.Errorf("the original became %s", got)
	}
	if got, want := string(after.Append(nil)), `{"big":9223372036854775807,"spec":{"keep":[1.50, 1.50],"a/b":1}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := string(Patch(before, after)), `[{"op":"add","path":"/spec/a~1b","value":1}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnInsertionIsOneOperation(t *testing.T) {
	before := MustParse(`[{"n":1},{"n":2}]`)
	after := before.WithItems(append([]*Node{MustParse(`{"n":0}`)}, before.Items()...))
	if got, want := string(Patch(before, after)), `[{"op":"add","path":"/0","value":{"n":0}}]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEqualNeverRoundsIntegers(t *testing.T) {
	if Equal(MustParse("9007199254740993"), MustParse("9007199254740992")) || !Equal(MustParse("1.0"), MustParse("1")) {
		t.Error("numbers compare wrongly")
	}
}

// Strings are read eight bytes at a time, so each special byte is tried at every offset.
func TestAStringEndsWhereItsQuoteIs(t *testing.T) {
	for _, special := range []string{"", `\"`, `\\`, `\u0022`, "é", "\xff", "!", "#", "]", "\x7f"} {
		for before := range 18 {
			for after := range 18 {
				quoted := `"` + strings.Repeat("a", before) + special + strings.Repeat("b", after) + `"`
				var want string
				if err := json.Unmarshal([]byte(quoted), &want); err != nil {
					t.Fatal(err)
				}
				tree, err := Parse([]byte(`[{` + quoted + `:` + quoted + `},` + quoted + `]`))
				if err != nil {
					t.Fatal(err)
				}
				for _, n := range []*Node{tree, Freeze(tree)} {
					if items := n.Items(); len(items) != 2 || items[0].TextOf(want) != want || items[0].Get(want).Text() != want || items[1].Text() != want {
						t.Fatalf("%s was read as %s", quoted, n)
					}
				}
				if got := NewString(want).Text(); got != want {
					t.Fatalf("%q came back as %q", want, got)
				}
			}
		}
	}
}

// FuzzParse holds our reading of any text against encoding/json's.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a":1,"a":[true,null]}`, ` [ "\ud83d\ude00\"" , -1e3 , {} ] `, "{\"\xff\":\"\\ud800\"}", `{"a":}`, `"\\"`, "\v1",
	} {
		f.Add([]byte(seed))
	}
	decode := func(data []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		_ = decoder.Decode(&value)
		return value
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := Parse(data)
		if errors.Is(err, ErrTooDeep) {
			return
		}
		if json.Valid(data) != (err == nil) {
			t.Fatalf("encoding/json says valid=%v, we say %v", json.Valid(data), err)
		}
		if err == nil && !reflect.DeepEqual(decode(data), walk(tree)) {
			t.Fatalf("encoding/json reads %#v, we read %#v", decode(data), walk(tree))
		}
		if err == nil && !reflect.DeepEqual(decode(data), decode([]byte(tree.String()))) {
			t.Fatalf("encoding changed the value: %s", tree)
		}
	})
}

func walk(n *Node) any {
	switch n.Kind() {
	case Number:
		return json.Number(n.Text())
	case Array:
		items := []any{}
		for _, item := range n.Items() {
			items = append(items, walk(item))
		}
		return items
	case Object:
		members, unsplit := map[string]any{}, *n
		for _, member := range n.Members() {
			if unsplit.TextOf(member.Key) != member.Value.Text() {
				return "TextOf disagrees with Get on " + member.Key
			}
			members[member.Key] = walk(n.Get(member.Key))
		}
		return members
	default:
		return n.Value()
	}
}
