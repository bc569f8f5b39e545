package manifest

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseYAML returns the root of each document. Their line numbers are one too high: a blank line
// goes first, because the library words an error on the first line unlike any other.
func parseYAML(text string) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(io.MultiReader(strings.NewReader("\n"), strings.NewReader(text)))
	var roots []*yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

var libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// noBreakSpace matches one where YAML needs a space: in the indentation, or after a dash or a key.
var noBreakSpace = regexp.MustCompile(`^[ -]*([^\s:#]+:)?\x{a0}`)

var cures = []struct{ symptom, cure string }{
	{"unknown anchor", `define the anchor earlier in the same document, or quote a value that starts with "*"`},
	{"alphabetic or numeric character", `quote a value that starts with "*" or "&", as in name: "*"`},
	{"mapping values are not allowed", `check the indentation, and quote a value that holds ": "`},
	{"cannot start any token", "quote the value"},
	{"end of stream", "close the quote"},
	{"document indicator", "close the quote"},
	{"',' or", "close the bracket or brace, and put commas between its items"},
	{"expected ':'", `write a field as "key: value"`},
	{"escape", "double the backslash, or use single quotes"},
	{"control characters", "remove the character"},
}

// explainSyntax finds the line at fault. The library names the line where the enclosing block
// starts, or none, so this looks for the shortest start of the text that fails in the same way.
func explainSyntax(file string, s section, err error) error {
	lines := slices.Collect(strings.Lines(s.text))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, early := parseYAML(strings.Join(lines[:i+1], ""))
		return early != nil && early.Error() == err.Error()
	})
	cause := libraryPrefix.ReplaceAllString(err.Error(), "")
	indentation := lines[at][:len(lines[at])-len(strings.TrimLeft(lines[at], " \t-"))]
	switch {
	case strings.Contains(indentation, "\t"):
		return errorAt(file, s.line+at, "a tab in the indentation, which YAML forbids; indent with spaces")
	case strings.Contains(cause, "max depth"):
		return errorAt(file, s.line+at, tooDeep)
	case strings.HasPrefix(lines[at], "```"):
		return errorAt(file, s.line+at, "a Markdown code fence; remove the lines that start with ```")
	}
	// Such a space joins its line to the next, which is where the parser stops.
	for i := max(at-1, 0); i <= at; i++ {
		if noBreakSpace.MatchString(lines[i]) {
			return errorAt(file, s.line+i, "a no-break space (U+00A0), as copied from a web page; type a plain space in its place")
		}
	}
	cure := "check the indentation and the quotes"
	for _, known := range cures {
		if strings.Contains(cause, known.symptom) {
			cure = known.cure
			break
		}
	}
	return errorAt(file, s.line+at, "invalid YAML: %s; %s", cause, cure)
}
