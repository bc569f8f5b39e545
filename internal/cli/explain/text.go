package explain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

const (
	widestAligned = 56 // a longer line does not push the other comments out
	longestQuoted = 80 // of a value inside a comment
)

// ANSI styles.
const (
	bold    = "1"
	faint   = "2"
	red     = "31"
	green   = "32"
	yellow  = "33"
	magenta = "35"
)

var styles = map[Origin]string{
	FromTemplate: green, FromOverride: magenta, FromUnknown: yellow, FromDefault: faint, FromServer: faint, FromUndercoat: faint, FromStored: yellow,
}

// Text is the object as YAML. All that explains it is in comments, so that it still parses.
func (r *Report) Text(colour bool) string {
	p := printer{colour: colour, fields: map[string]Field{}}
	for _, f := range r.Fields {
		p.fields[f.Path] = f
	}
	title := fmt.Sprintf("%s %q", r.Kind, r.Name)
	if r.Source != "" {
		title += " from " + r.Source
	} else if r.Namespace != "" {
		title += " stored in the namespace " + r.Namespace
	}
	p.comment(bold, title)
	const unmarked = "Unmarked fields are the object's own."
	if r.inherited != "" {
		p.comment("", "Inherited from its pod template: "+r.inherited+".")
	}
	switch {
	case r.isRefused:
		p.comment("", "Its templates cannot be traced: see the notes.")
	case len(r.Templates) > 0:
		p.comment("", "Templates, lowest first: "+strings.Join(r.Templates, ", ")+". "+unmarked)
	case r.inherited != "":
		p.comment("", unmarked)
	default:
		p.comment("", "No template applies.")
	}
	p.node(r.Object, "", "", "")
	p.flush()

	same := func(text string) string { return text }
	section(&p, "Removed", red, r.Removed, func(x Removal) string { return x.Path + ": was " + brief(x.Value) })
	section(&p, "Left out", yellow, r.LeftOut, func(x Omission) string { return fmt.Sprintf("%s of template %s: %s", x.Path, x.Template, x.Reason) })
	section(&p, "Lost", yellow, r.Lost, Loss.text)
	section(&p, "Did not match", "", r.Unmatched, func(x Omission) string { return x.Template + ": " + x.Reason })
	section(&p, "Would change if created now", yellow, r.Pending, func(x Pending) string {
		if x.Removed {
			return x.Path + ": removed"
		}
		return x.Path + ": " + x.label()
	})
	section(&p, "Warnings", yellow, r.Warnings, same)
	section(&p, "Notes", "", r.Notes, same)
	return p.out.String()
}

type printer struct {
	out    strings.Builder
	colour bool
	fields map[string]Field
	lines  []line
}

type line struct {
	yaml  string
	field Field
}

func section[T any](p *printer, title, style string, entries []T, spell func(T) string) {
	if len(entries) > 0 {
		p.out.WriteByte('\n')
		p.comment(bold, title+":")
	}
	for _, entry := range entries {
		p.comment(style, "  "+spell(entry))
	}
}

// comment ends a line. What users wrote can neither leave the comment nor steer the terminal.
func (p *printer) comment(style, text string) {
	text = "# " + printable.Line(text)
	if p.colour && style != "" {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	p.out.WriteString(text + "\n")
}

// node lays out a value. Its first line starts with lead, and the others with indent.
func (p *printer) node(value *jsontree.Node, pointer, lead, indent string) {
	if value.Len() == 0 {
		p.lines = append(p.lines, line{lead + scalar(value), p.fields[pointer]})
	}
	for _, member := range value.Members() {
		key, at := lead+scalar(jsontree.NewString(member.Key))+":", keyPointer(pointer, member.Key)
		if member.Value.Len() == 0 {
			p.node(member.Value, at, key+" ", "")
		} else {
			inner := indent
			if member.Value.Kind() == jsontree.Object {
				inner += "  "
			}
			p.lines = append(p.lines, line{yaml: key})
			p.node(member.Value, at, inner, inner)
		}
		lead = indent
	}
	for i, item := range value.Items() {
		p.node(item, itemPointer(pointer, i), lead+"- ", indent+"  ")
		lead = indent
	}
}

func (p *printer) flush() {
	column := 0
	for _, l := range p.lines {
		if width := utf8.RuneCountInString(l.yaml); styles[l.field.Origin] != "" && width <= widestAligned {
			column = max(column, width)
		}
	}
	for _, l := range p.lines {
		if style := styles[l.field.Origin]; style == "" {
			p.out.WriteString(l.yaml + "\n")
		} else {
			fmt.Fprintf(&p.out, "%-*s  ", column, l.yaml)
			p.comment(style, l.field.remark())
		}
	}
}

// scalar spells a value on one line, so that a comment can follow it.
func scalar(value *jsontree.Node) string {
	if value.Kind() != jsontree.String {
		return value.String()
	}
	text := strings.TrimSuffix(string(manifest.ToYAML(value)), "\n")
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(value.Text())
	}
	return text
}

func brief(value *jsontree.Node) string {
	text := []rune(scalar(value))
	if len(text) > longestQuoted {
		return string(text[:longestQuoted]) + "..."
	}
	return string(text)
}

func (f Field) remark() string {
	switch {
	case f.Replaces != nil:
		return f.label() + ", replaces " + brief(f.Replaces)
	case f.ReplacesDefault != nil:
		return f.label() + ", replaces the server default " + brief(f.ReplacesDefault)
	}
	return f.label()
}

var labels = map[Origin]string{
	FromTemplate: "template", FromOverride: "override of", FromDefault: "server default",
	FromServer: "API server", FromUndercoat: "Undercoat", FromUnknown: "unknown", FromStored: "kept from the stored object",
}

func (w Writer) label() string {
	text := labels[w.Origin]
	if w.isTemplate() {
		text += " " + w.Template
	}
	if w.File != "" {
		text += fmt.Sprintf(" (%s:%d)", w.File, w.Line)
	}
	return text
}
