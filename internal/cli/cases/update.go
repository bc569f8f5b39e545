package cases

import (
	"os"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// recordedIn brings the whole result and the warnings up to date. The other expectations state
// what the author intends, so they stay.
func (o *outcome) recordedIn(expect *jsontree.Node) *jsontree.Node {
	switch old := expect.Get("result"); {
	case expectsNothing(expect):
		expect = jsontree.NewObject().With("result", o.object)
	case old.Len() > 0:
		expect = expect.With("result", inOrderOf(old, o.resultFor(old)))
	case old != nil:
		expect = expect.With("result", o.object)
	}
	if len(o.compareWarnings(textsOf(expect.Get("warnings")))) == 0 {
		return expect
	}
	if len(o.warnings) == 0 && expect.Len() > 1 {
		return expect.With("warnings", nil)
	}
	var warnings []*jsontree.Node
	for _, warning := range o.warnings {
		warnings = append(warnings, jsontree.NewString(warning))
	}
	return expect.With("warnings", jsontree.NewArray(warnings...))
}

// rewrite replaces the case's expect block in its file, and leaves every other line as it is.
func (c *Case) rewrite(expect *jsontree.Node) error {
	// An earlier update may have moved the case, so the file is read again.
	data, err := os.ReadFile(c.File)
	if err != nil {
		return err
	}
	before, err := manifest.Parse(c.File, data)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(before, func(d *manifest.Document) bool { return jsontree.Equal(d.Root, c.document.Root) })
	if at >= 0 {
		edited := []byte(spliceExpect(string(data), before[at], expect))
		before[at].Root = before[at].Root.WithAt([]string{"spec", "expect"}, expect)
		after, err := manifest.Parse(c.File, edited)
		if err == nil && slices.EqualFunc(before, after, func(a, b *manifest.Document) bool { return jsontree.Equal(a.Root, b.Root) }) {
			return os.WriteFile(c.File, edited, 0o644)
		}
	}
	return c.fault("cannot be updated in place: save the case as its own YAML document in UTF-8, with each key of spec on its own line", "spec", "expect")
}

func spliceExpect(text string, document *manifest.Document, expect *jsontree.Node) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	lines := strings.Split(text, newline)
	members := document.Root.Get("spec").Members()
	key, exists := "expect", document.Root.At("spec", "expect") != nil
	if !exists {
		key = members[len(members)-1].Key
	}
	start := document.LineOf("spec", key) - 1
	if start >= len(lines) {
		return text
	}
	depth, end := manifest.IndentOf(lines[start]), start+1
	for i := end; i < len(lines); i++ {
		content, indent := strings.TrimSpace(lines[i]), manifest.IndentOf(lines[i])
		if content == "" || indent <= depth && strings.HasPrefix(content, "#") {
			continue
		}
		if indent < depth || indent == depth && !strings.HasPrefix(content, "- ") {
			break
		}
		end = i + 1
	}
	if !exists {
		start = end
	}
	block := yamlLines(jsontree.NewObject().With("expect", expect))
	for i, line := range block {
		if line != "" {
			block[i] = strings.Repeat(" ", depth) + line
		}
	}
	return strings.Join(slices.Replace(lines, start, end, block...), newline)
}
