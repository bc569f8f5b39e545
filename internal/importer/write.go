package importer

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

const commentWidth = 100

// WriteTemplates writes the templates as a stream of YAML documents, each under a comment that names
// its source and lists its differences.
func WriteTemplates(w io.Writer, conversions []draft.Conversion) error {
	var out strings.Builder
	for _, conversion := range conversions {
		for _, template := range conversion.Templates {
			text, err := template.YAML()
			if err != nil {
				return err
			}
			out.WriteString("---\n")
			for _, rule := range conversion.Rules {
				writeComment(&out, "Imported from "+rule.Name+".")
			}
			for _, difference := range template.Differences {
				writeComment(&out, "Difference: "+difference)
			}
			out.Write(text)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// writeComment escapes line breaks, since a policy's text after one would be read as YAML.
func writeComment(out *strings.Builder, text string) {
	line, isFirstWord := "#", true
	for word := range strings.FieldsSeq(printable.Line(text)) {
		if !isFirstWord && len(line)+1+len(word) > commentWidth {
			out.WriteString(line + "\n")
			line = "#  "
		}
		line, isFirstWord = line+" "+word, false
	}
	out.WriteString(line + "\n")
}

// WriteVerdicts writes a line for each rule, and then the counts.
func WriteVerdicts(w io.Writer, conversions []draft.Conversion) error {
	var lines []string
	for _, conversion := range conversions {
		for _, rule := range conversion.Rules {
			lines = append(lines, printable.Linef("%s:%d: %s: %s", rule.File, rule.Line, rule.Name, verdict(conversion)))
		}
		for at, hint := range conversion.Hints {
			if !slices.Contains(conversion.Hints[:at], hint) {
				lines = append(lines, "  hint: "+printable.Line(hint))
			}
		}
	}
	lines = append(lines, fmt.Sprintf("%d converted, %d declined, %d left behind",
		Count(conversions, draft.Converted), Count(conversions, draft.Declined), Count(conversions, draft.LeftBehind)))
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func verdict(conversion draft.Conversion) string {
	if conversion.Outcome != draft.Converted {
		return fmt.Sprintf("%s: %s", conversion.Outcome, conversion.Reason)
	}
	var names []string
	for _, template := range conversion.Templates {
		names = append(names, strings.TrimPrefix(template.Namespace+"/"+template.Name, "/"))
	}
	return "converted to " + strings.Join(names, ", ")
}

// Count returns how many rules have an outcome.
func Count(conversions []draft.Conversion, outcome draft.Outcome) int {
	count := 0
	for _, conversion := range conversions {
		if conversion.Outcome == outcome {
			count += len(conversion.Rules)
		}
	}
	return count
}
