package manifest

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// jsonValue is one value of a JSON stream. JSON has its own parser because YAML's rejects some of
// it: surrogate pairs, long keys and tabs.
type jsonValue struct {
	text     string
	position position
	repeats  []repeat
}

type jsonParser struct {
	file    string
	text    string
	decoder *jsontext.Decoder
	offset  int // how far line has counted
	line    int
	repeats []repeat
}

func parseJSON(file string, s section) ([]jsonValue, error) {
	p := jsonParser{file: file, text: s.text, line: s.line}
	p.decoder = jsontext.NewDecoder(strings.NewReader(s.text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var values []jsonValue
	for start := 0; (section{text: s.text[start:]}).content().text != ""; start = p.offset {
		at, err := p.value()
		if err != nil {
			return nil, p.explain(err)
		}
		values = append(values, jsonValue{s.text[start:p.offset], at, p.repeats})
		p.repeats = nil
	}
	return values, nil
}

func (r *reader) addJSON(value jsonValue) {
	r.repeatedKeys = nil
	for _, at := range value.repeats {
		r.repeated(at)
	}
	data := []byte(value.text)
	if len(value.repeats) > 0 {
		if !r.allowsRepeats {
			return
		}
		// If the text does not parse, add reports that.
		if root, err := jsontree.Parse(data); err == nil {
			data = withoutRepeats(root).Append(nil)
		}
	}
	r.add(data, value.position, "")
}

// withoutRepeats rebuilds a tree, which would otherwise be encoded as the text that it was parsed from.
func withoutRepeats(n *jsontree.Node) *jsontree.Node {
	switch n.Kind() {
	case jsontree.Array:
		return jsontree.NewArray(n.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return withoutRepeats(item) }).Items()...)
	case jsontree.Object:
		return jsontree.NewObject(n.MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node { return withoutRepeats(value) }).Members()...)
	default:
		return n
	}
}

func (p *jsonParser) advance(offset int64) {
	if end := min(int(offset), len(p.text)); end > p.offset {
		p.line += strings.Count(p.text[p.offset:end], "\n")
		p.offset = end
	}
}

func (p *jsonParser) token() (jsontext.Token, error) {
	token, err := p.decoder.ReadToken()
	p.advance(p.decoder.InputOffset())
	return token, err
}

func (p *jsonParser) value() (position, error) {
	token, err := p.token()
	at := position{line: p.line}
	if err != nil {
		return at, err
	}
	if p.decoder.StackDepth() > jsontree.MaxDepth {
		return at, jsontree.ErrTooDeep
	}
	switch token.Kind() {
	case '{':
		err = p.members(&at)
	case '[':
		err = p.items(&at)
	default:
		return at, nil
	}
	if err == nil {
		_, err = p.token()
	}
	return at, err
}

func (p *jsonParser) items(list *position) error {
	for p.decoder.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return err
		}
		list.children = append(list.children, item)
	}
	return nil
}

func (p *jsonParser) members(object *position) error {
	places := map[string]int{}
	for p.decoder.PeekKind() != '}' {
		token, err := p.token()
		if err != nil {
			return err
		}
		key, line := token.String(), p.line
		value, err := p.value()
		if err != nil {
			return err
		}
		value.line = line
		if at, seen := places[key]; seen {
			p.repeats = append(p.repeats, repeat{key: key, line: line, first: object.children[at].line})
			object.children[at] = value
			continue
		}
		places[key] = len(object.children)
		object.children = append(object.children, value)
		object.members = append(object.members, jsontree.Member{Key: key})
	}
	object.index = jsontree.IndexOf(object.members)
	return nil
}

func (p *jsonParser) explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, jsontree.ErrTooDeep):
		return errorAt(p.file, p.line, tooDeep)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errorAt(p.file, p.line, "the JSON ends too soon; close every quote, bracket and brace")
	case errors.As(err, &syntax):
		p.advance(syntax.ByteOffset)
		err = syntax.Err
	}
	return errorAt(p.file, p.line, "invalid JSON: %v; check the commas, quotes and brackets", err)
}
