package compute

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// Text is a whole YAML document as one Go template.
//
// What it prints never meets the YAML parser. A marker stands in for each value, and the values
// go into the scalars after parsing, so the structure is only ever what the author wrote.
type Text struct {
	Expression *Expression
	Shape      kube.Shape
	Field      string
	Origin     *jsontree.Origin
	// Check finds what a document may not hold. Requests call it concurrently. Its error must not
	// quote a key or a value for which isPrinted holds.
	Check func(document *jsontree.Node, isPrinted func(text string) bool) error
}

// A marker is a number between two characters for private use.
const markerStart, markerEnd = "\uE000", "\uE001"

var markers = regexp.MustCompile(markerStart + `\d*` + markerEnd)

// HoldsMarker reports whether an author's text could be taken for a printed value.
func HoldsMarker(text string) bool { return strings.Contains(text, markerStart) }

// Render returns the latest document that was not empty, or nil.
func (e *Evaluation) Render(t *Text) *jsontree.Node { return e.document(t).value }

// RenderOnTop returns the document for an override, or nil if it comes out empty this time.
func (e *Evaluation) RenderOnTop(t *Text) *jsontree.Node {
	if known := e.document(t); !known.empty {
		return known.value
	}
	return nil
}

func (e *Evaluation) document(t *Text) *result {
	known := e.Session.evaluate(slot{t.Expression, e.Place}, e.Scope, func(inputs []input) (*jsontree.Node, error) {
		return t.render(inputs, e.Session.Budget)
	})
	if known.err != nil {
		e.fail(t.Field, known.err)
	}
	return known
}

func (t *Text) render(inputs []input, budget *Budget) (*jsontree.Node, error) {
	f := filler{budget: budget}
	skeleton, err := t.Expression.run(inputs, budget, func(value printed) string {
		f.values = append(f.values, value)
		return markerStart + strconv.Itoa(len(f.values)-1) + markerEnd
	})
	if err != nil {
		return nil, err
	}
	// The YAML parser takes about 1 KiB for each node, so the most nodes that the text could hold are
	// paid for first.
	nodes := 0
	for _, mark := range "\n,:-?[{*" {
		nodes += strings.Count(skeleton, string(mark))
	}
	if err := budget.Spend(2 * nodes); err != nil {
		return nil, err
	}
	documents, err := manifest.Parse("", []byte(skeleton))
	switch {
	case err != nil:
		return nil, yamlError(err, skeleton)
	case len(documents) == 0:
		return nil, nil
	case len(documents) > 1:
		return nil, errors.New("gives more than one YAML document: take out the ---")
	}
	root := f.fill(documents[0].Root, t.Shape, nil, notAKey)
	if f.err == nil && root != nil {
		f.err = t.Check(root, func(text string) bool { return slices.Contains(f.expanded, text) })
	}
	if f.err != nil {
		return nil, f.err
	}
	root = t.Shape.Normalize(root.With("apiVersion", nil).With("kind", nil))
	return jsontree.Stamp(root, func([]string) *jsontree.Origin { return t.Origin }), nil
}

// yamlError shows the lines around the fault, without the printed values, which may be secrets.
func yamlError(err error, skeleton string) error {
	fault, ok := errors.AsType[*manifest.Error](err)
	if !ok {
		return err
	}
	const around, widest = 3, 100
	listing := printable.Listing{fmt.Sprintf("gives bad YAML at line %d: %s", fault.Line, withoutValues(fault.Message))}
	lines := strings.Split(skeleton, "\n")
	for i := max(0, fault.Line-1-around); i < min(len(lines), fault.Line+around); i++ {
		listing = append(listing, fmt.Sprintf("%4d | %.*s", i+1, widest, withoutValues(lines[i])))
	}
	return listing
}

// HiddenValue stands for a printed value in a message.
const HiddenValue = "<value>"

func withoutValues(text string) string { return markers.ReplaceAllString(text, HiddenValue) }

// printed is a value that a marker stands for.
type printed struct {
	text string
	// quoted reports that the action ended in quote or squote.
	quoted bool
	// used reports that the value is in the document already.
	used bool
}

// alone returns the value for use as a whole scalar. Quoting it there is a habit from Helm, and is undone.
func (p printed) alone() string {
	if !p.quoted {
		return p.text
	}
	if unquoted, err := strconv.Unquote(p.text); err == nil && strings.HasPrefix(p.text, `"`) {
		return unquoted
	}
	return strings.TrimSuffix(strings.TrimPrefix(p.text, "'"), "'")
}

// filler puts the printed values in place of their markers. It stops at its first error.
type filler struct {
	budget *Budget
	values []printed
	// expanded are the keys and scalars that hold a printed value.
	expanded []string
	err      error
}

// expand replaces the markers in a scalar or a key, and reports whether there were any.
func (f *filler) expand(text string) (expanded string, computed bool) {
	if !strings.Contains(text, markerStart) {
		return text, false
	}
	expanded = markers.ReplaceAllStringFunc(text, func(marker string) string {
		i, err := strconv.Atoi(marker[len(markerStart) : len(marker)-len(markerEnd)])
		if err != nil || i >= len(f.values) || f.err != nil {
			return ""
		}
		// An alias can repeat a marker, so each use is paid for.
		value := &f.values[i]
		if value.used {
			f.err = f.budget.print(len(value.text))
		}
		value.used = true
		if marker == text {
			return value.alone()
		}
		return value.text
	})
	f.expanded = append(f.expanded, expanded)
	return expanded, true
}

// fill returns the node with its values filled in, or nil if it comes out empty.
func (f *filler) fill(node *jsontree.Node, shape kube.Shape, path []string, role keyRole) *jsontree.Node {
	if f.err == nil {
		f.err = f.budget.Spend(1)
	}
	var filled *jsontree.Node
	switch {
	case f.err != nil, node.IsNull():
		return nil
	case node.Kind() == jsontree.Object:
		filled = f.members(node, shape.Seeing(node), path, kube.ListRule{})
	case node.Kind() == jsontree.Array:
		filled = node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			at := append(path, strconv.Itoa(i))
			if item.Kind() == jsontree.Object && item.Len() > 0 {
				return f.members(item, shape.Item().Seeing(item), at, shape.List())
			}
			return f.fill(item, shape.Item(), at, notAKey)
		})
	case node.Text() == emptyMarker:
		return jsontree.NewString("")
	default:
		text, computed := f.expand(node.Text())
		if !computed {
			return node
		}
		if text == "" || f.err != nil {
			return nil
		}
		value, err := typed(text, shape, role)
		if err != nil {
			f.err = &ConversionError{fmt.Errorf("%s: %w", withoutValues(strings.Join(path, ".")), err)}
		}
		return value
	}
	if filled.Len() == 0 && node.Len() > 0 {
		return nil
	}
	return filled
}

// members fills a map. If the map is an item of a list, rule is that list's.
func (f *filler) members(node *jsontree.Node, shape kube.Shape, path []string, rule kube.ListRule) *jsontree.Node {
	if node.Len() == 0 {
		return node
	}
	var members []jsontree.Member
	index := jsontree.NewIndex(node.Len())
	for _, member := range node.Members() {
		key, _ := f.expand(member.Key)
		role := roleOf(key, rule)
		var value *jsontree.Node
		switch inside := rule.Inside(key); {
		case member.Value.Text() == emptyMarker && shape.IsVariable():
			// The variable's value came out empty.
		case member.Value.Kind() == jsontree.Object && len(inside.Keys) > 0:
			value = f.members(member.Value, shape.Field(key), append(path, member.Key), inside)
		default:
			value = f.fill(member.Value, shape.Field(key), append(path, member.Key), role)
		}
		if value == nil && (role == requiredKey || namesTheSource(shape.Field(key))) {
			return nil
		}
		if value == nil || key == "" {
			continue
		}
		// Two printed keys can come out equal, and then the later one wins.
		if at := index.Find(members, key); at >= 0 {
			members[at].Value = value
			continue
		}
		index.Add(key, len(members))
		members = append(members, jsontree.Member{Key: key, Value: value})
	}
	filled := jsontree.NewObject(members...)
	if len(members) == 0 || shape.IsVariable() && HasLostItsValue(node, filled) {
		return nil
	}
	return filled
}
