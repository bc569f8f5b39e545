package override

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// token is one step of a path. In a map it is always a key; what it means in a list is in pick.
type token struct {
	key   string
	pick  pick
	index int    // for byPosition
	field string // for byValue, where it may have dots; empty compares the item itself
	value string
}

// pick is what a token means in a list.
type pick uint8

const (
	notAnItem  pick = iota // a plain key
	byPosition             // 0
	theEnd                 // -
	every                  // *
	byValue                // [name=app] or [=ALL]
)

// listOnly reports whether nobody would mean the token as a key.
func (t token) listOnly() bool { return t.pick == theEnd || t.pick == every || t.pick == byValue }

// picks reports whether the token picks the item at position i of a list.
func (t token) picks(i int, item *jsontree.Node, shape kube.Shape) bool {
	switch t.pick {
	case every:
		return true
	case byPosition:
		return i == t.index
	}
	compared := item
	if t.field != "" {
		// TextOf spares a long list the memory of taking each item apart.
		if text := item.TextOf(t.field); text != "" {
			return text == t.value
		}
		compared = cmp.Or(kube.Key{Field: t.field}.In(item), shape.Field(t.field).DefaultIn(item))
	}
	return !compared.IsNull() && compared.IsScalar() && compared.Text() == t.value
}

func parsePath(path string) ([]token, error) {
	if path == "" {
		return nil, nil
	}
	if path[0] != '/' {
		return nil, errors.New("must start with a slash, as in /spec/nodeSelector/pool")
	}
	var tokens []token
	for rest, more := path[1:], true; more; {
		var text string
		text, rest, more = cutToken(rest)
		if strings.Count(text, "~") != strings.Count(text, "~0")+strings.Count(text, "~1") {
			return nil, errors.New("has a lone ~: write ~0 for a tilde and ~1 for a slash")
		}
		tokens = append(tokens, parseToken(jsontree.UnescapeKey(text)))
	}
	if len(tokens) > jsontree.MaxDepth {
		return nil, jsontree.ErrTooDeep
	}
	return tokens, nil
}

// cutToken keeps the slashes inside a selector, as in [mountPath=/tmp].
func cutToken(path string) (text, rest string, more bool) {
	text, rest, more = strings.Cut(path, "/")
	if strings.HasPrefix(text, "[") && strings.Contains(text, "=") && !strings.HasSuffix(text, "]") {
		if selector, after, found := strings.Cut(path, "]/"); found {
			return selector + "]", after, true
		}
		if strings.HasSuffix(path, "]") {
			return path, "", false
		}
	}
	return text, rest, more
}

func parseToken(key string) token {
	t := token{key: key}
	index, err := strconv.Atoi(key)
	switch {
	case key == "-":
		t.pick = theEnd
	case key == kube.Star:
		t.pick = every
	case err == nil && index >= 0 && strconv.Itoa(index) == key:
		t.pick, t.index = byPosition, index
	case strings.HasPrefix(key, "[") && strings.HasSuffix(key, "]") && strings.Contains(key, "="):
		t.pick = byValue
		t.field, t.value, _ = strings.Cut(key[1:len(key)-1], "=")
	}
	return t
}
