package manifest

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

const byteOrderMark = "\ufeff"

// Parse returns the objects in a stream of YAML documents or JSON values, less the empty ones.
// The error joins an *Error for each fault; the sound documents are returned with it.
func Parse(file string, data []byte) ([]*Document, error) {
	return (&reader{file: file}).parse(data)
}

// ParseObjects is [Parse] for objects that are on their way to a cluster. As in kubectl and Helm, a
// repeated key is no fault, and its last value counts. [Document.RepeatedKeys] tells of each.
func ParseObjects(file string, data []byte) ([]*Document, error) {
	return (&reader{file: file, allowsRepeats: true}).parse(data)
}

func (r *reader) parse(data []byte) ([]*Document, error) {
	text, err := decodeText(r.file, data)
	if err != nil {
		return nil, err
	}
	r.aliasBudget = maxAliasBytesPerFile
	var skipped strings.Builder
	for _, s := range splitSections(text) {
		first := len(r.documents)
		if r.read(s); len(r.documents) == first {
			skipped.WriteString(s.text)
			continue
		}
		if r.documents[first].Text == "" {
			skipped.WriteString(strings.TrimSuffix(s.text, s.content().text))
		}
		if strings.Contains(skipped.String(), "#") {
			r.documents[first].Before = strings.TrimRight(skipped.String(), " \t")
		}
		skipped.Reset()
	}
	if len(r.documents) > 0 && strings.Contains(skipped.String(), "#") {
		r.documents[len(r.documents)-1].After = skipped.String()
	}
	return r.documents, errors.Join(r.faults...)
}

func decodeText(file string, data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), bytes.TrimPrefix(data, []byte(byteOrderMark)))
	if err != nil {
		return "", errorAt(file, 1, "the text cannot be decoded (%v); save the file as UTF-8", err)
	}
	text := string(data)
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		number := 0
		for line := range strings.Lines(text) {
			if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
				break
			}
		}
		return "", errorAt(file, number, "this is not UTF-8 text; save the file as UTF-8")
	}
	// Joining files leaves their byte-order marks at the start of lines.
	text = strings.ReplaceAll(text, "\n"+byteOrderMark, "\n")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	// kubectl ends the last line too, which shows in a block scalar.
	return strings.TrimSuffix(text, "\n") + "\n", nil
}

// section is the text from one "---" to the next. Each is parsed alone, as kubectl does, so that
// one may be JSON and a fault in one does not hide those in the others.
type section struct {
	text string
	line int
}

func splitSections(text string) []section {
	var sections []section
	start, startLine, offset, number := 0, 1, 0, 0
	inDirectives, hasContent := false, false
	for line := range strings.Lines(text) {
		number++
		switch trimmed := strings.TrimSpace(line); {
		case StartsWithMarker(line):
			if offset > start && !inDirectives {
				sections = append(sections, section{text[start:offset], startLine})
				start, startLine = offset, number
			}
			inDirectives, hasContent = false, true
		case line[0] == '%' && !hasContent:
			inDirectives = true
		case trimmed != "" && trimmed[0] != '#':
			inDirectives, hasContent = false, true
		}
		offset += len(line)
	}
	return append(sections, section{text[start:], startLine})
}

// StartsWithMarker reports whether text opens with the "---" that starts a YAML document.
func StartsWithMarker(text string) bool {
	rest, found := strings.CutPrefix(text, "---")
	return found && (rest == "" || rest[0] == '\n' || rest[0] == ' ' || rest[0] == '\t')
}

// content returns the section from its first character that is no marker, comment or space.
func (s section) content() section {
	rest := s.text
	if StartsWithMarker(rest) {
		rest = rest[len("---"):]
	}
	for rest = strings.TrimLeft(rest, " \t\n"); strings.HasPrefix(rest, "#"); rest = strings.TrimLeft(rest, " \t\n") {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return section{rest, s.line + strings.Count(s.text[:len(s.text)-len(rest)], "\n")}
}

// reader gathers the documents and faults of one file.
type reader struct {
	file        string
	documents   []*Document
	faults      []error
	aliasBudget int

	allowsRepeats bool
	// repeatedKeys are those of the document that is being read.
	repeatedKeys []error
}

// repeat is a key that one map has twice.
type repeat struct {
	key         string
	line, first int
}

func (r *reader) repeated(at repeat) {
	if r.allowsRepeats {
		r.repeatedKeys = append(r.repeatedKeys, errorAt(r.file, at.line, toleratedKey, at.key, at.first))
	} else {
		r.fail(at.line, duplicateKey, at.key, at.first)
	}
}

func (r *reader) fail(line int, format string, args ...any) {
	r.faults = append(r.faults, errorAt(r.file, line, format, args...))
}

func (r *reader) read(s section) {
	content := s.content()
	if content.text == "" {
		return
	}
	var jsonErr error
	if content.text[0] == '{' {
		var values []jsonValue
		if values, jsonErr = parseJSON(r.file, content); jsonErr == nil {
			for _, value := range values {
				r.addJSON(value)
			}
			return
		}
	}
	nodes, err := parseYAML(s.text)
	switch {
	case err != nil && jsonErr != nil && strings.HasPrefix(strings.TrimSpace(content.text[1:]), `"`):
		r.faults = append(r.faults, jsonErr)
	case err != nil:
		r.faults = append(r.faults, explainSyntax(r.file, s, err))
	default:
		for _, node := range nodes {
			// Text with a directive cannot be copied into the middle of another stream.
			r.addYAML(node, s, len(nodes) == 1 && content.text[0] != '%')
		}
	}
}

// add keeps a document, given as JSON, if it is an object and holds only objects as items.
func (r *reader) add(data []byte, at position, text string) {
	root, err := jsontree.Parse(data)
	switch {
	case err != nil:
		r.fail(at.line, "%v", err)
		return
	case root.IsNull():
		return
	}
	document := &Document{File: r.file, Line: at.line, Root: jsontree.Freeze(root), Text: text, RepeatedKeys: r.repeatedKeys, position: &at}
	before := len(r.faults)
	for _, item := range document.Items() {
		if kind := item.Root.Kind(); kind != jsontree.Object {
			r.fail(item.Line, "the document is %s, not an object; write a map of fields, such as \"kind: Pod\"", kind)
		}
	}
	if len(r.faults) == before {
		r.documents = append(r.documents, document)
	}
}

const (
	duplicateKey = "duplicate key %q, first written on line %d; remove one of them, or put \"---\" between two objects"
	toleratedKey = "duplicate key %q, first written on line %d; the last one counts, so remove the other, or put \"---\" between two objects"
	tooDeep      = "nested deeper than the limit of 1,000 levels; flatten the document"
)
