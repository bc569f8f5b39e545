package gatekeeper

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// step is one part of a location: a field, or the items of a list that [key: value] picks.
type step struct {
	// name is the field, or the key of the items.
	name   string
	isItem bool
	// value is that of the item's key. It is nil for a field, and for the glob *.
	value *jsontree.Node
}

func (s step) isGlob() bool  { return s.isItem && s.value == nil }
func (s step) isKeyed() bool { return s.value != nil }

func (s step) equal(other step) bool {
	return s.name == other.name && s.isItem == other.isItem && s.value.String() == other.value.String()
}

// location is a path such as spec.containers[name: *].image.
type location []step

// word is a bare name, which cannot start with a digit, or any text in quotes.
const word = `[A-Za-z_-][\w-]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	// segment is what stands between two dots: a field, and perhaps [key: value] after it.
	segment = regexp.MustCompile(`(?s)^\s*(` + word + `)\s*(?:\[\s*(` + word + `)\s*:\s*(\*|\d+|` + word + `)\s*\]\s*)?`)
	escape  = regexp.MustCompile(`(?s)\\(.)`)
)

func parseLocation(text string) (location, error) {
	var steps location
	for rest := text; len(steps) < jsontree.MaxDepth; {
		found := segment.FindStringSubmatch(rest)
		if found == nil {
			return nil, fmt.Errorf("needs a field at character %d, as in spec.containers[name: *].image", len(text)-len(rest)+1)
		}
		steps = append(steps, step{name: unquote(found[1])})
		if found[2] != "" {
			value, err := parseKeyValue(found[3])
			if err != nil {
				return nil, err
			}
			steps = append(steps, step{name: unquote(found[2]), isItem: true, value: value})
		}
		if rest = rest[len(found[0]):]; rest == "" {
			return steps, nil
		}
		if rest[0] != '.' {
			return nil, fmt.Errorf("needs a dot or [key: value] at character %d: quote a name that has other characters than letters, digits, - and _", len(text)-len(rest)+1)
		}
		rest = rest[1:]
	}
	return nil, jsontree.ErrTooDeep
}

func parseKeyValue(text string) (*jsontree.Node, error) {
	if text == "*" {
		return nil, nil
	}
	if !strings.ContainsAny(text[:1], "0123456789") {
		return jsontree.NewString(unquote(text)), nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, errors.New("has a number that is too large: quote it if it is text")
	}
	return jsontree.NewInt(number), nil
}

func unquote(word string) string {
	if word[0] != '"' && word[0] != '\'' {
		return word
	}
	return escape.ReplaceAllString(word[1:len(word)-1], "$1")
}

func (l location) last() step { return l[len(l)-1] }

func (l location) hasPrefix(prefix location) bool {
	return len(prefix) <= len(l) && slices.EqualFunc(l[:len(prefix)], prefix, step.equal)
}

// overlaps reports whether one location can lead to the other, or to a value inside it.
func (l location) overlaps(other location) bool {
	for i := range min(len(l), len(other)) {
		a, b := l[i], other[i]
		isSameKey := a.name == b.name && a.isKeyed() && b.isKeyed()
		if (!a.isItem || isSameKey) && !a.equal(b) {
			return false
		}
	}
	return true
}

// afterLastItem returns the position of the first step beneath the innermost list item, or 0 with no list.
func (l location) afterLastItem() int {
	for i, s := range slices.Backward(l) {
		if s.isItem {
			return i + 1
		}
	}
	return 0
}

// shapeIn returns what is known of the position that the location leads to.
func (l location) shapeIn(shape kube.Shape) kube.Shape {
	for _, s := range l {
		if s.isItem {
			shape = shape.Item()
		} else {
			shape = shape.Field(s.name)
		}
	}
	return shape
}

// wrap returns what Gatekeeper creates at step i when nothing is there: the value inside the steps after i.
// A glob becomes a "*" item.
func (l location) wrap(i int, value *jsontree.Node) *jsontree.Node {
	for at := len(l) - 1; at >= 0 && at >= i; at-- {
		s := l[at]
		if s.isItem && value.Get(s.name) == nil {
			key := jsontree.Member{Key: s.name, Value: s.value}
			if s.isGlob() {
				key.Value = jsontree.NewString(kube.Star)
			}
			value = jsontree.NewObject(append([]jsontree.Member{key}, value.Members()...)...)
		}
		switch {
		case at == i:
		case s.isItem:
			value = jsontree.NewArray(value)
		default:
			value = jsontree.NewObject(jsontree.Member{Key: s.name, Value: value})
		}
	}
	return value
}

// pointer returns the location as an override's path.
func (l location) pointer() string {
	var path strings.Builder
	for _, s := range l {
		token := s.name
		if s.isGlob() {
			token = kube.Star
		} else if s.isKeyed() {
			token = "[" + s.name + "=" + s.value.Text() + "]"
		}
		path.WriteString("/" + jsontree.EscapeKey(token))
	}
	return path.String()
}
