package compute

import (
	"errors"
	"strconv"
	"strings"
)

// Parsing takes time, memory and stack that grow faster than the text, so these are checked first.
const (
	// These two limits are for a whole base template.
	maxExpressions  = 10_000
	maxAllCodeBytes = 256 << 10

	// These three are for one expression.
	maxCodeBytes = 64 << 10
	maxBrackets  = 10_000
	maxVariables = 5000
)

// admit counts an expression toward the template's limits, and refuses one that is over any of them.
func (c *Compiler) admit(text string) error {
	code := codeOf(text)
	c.expressions++
	c.codeBytes += len(code)
	switch {
	case c.expressions > maxExpressions:
		return errors.New("is over the limit of 10,000 computed strings in a template: use a range in templateText")
	case len(code) > maxCodeBytes || c.codeBytes > maxAllCodeBytes:
		return errors.New("is over the limit of 64 KiB inside {{ }}, or of 256 KiB in a whole template: shorten it")
	case strings.Count(text, "{{")+strings.Count(code, "(") > maxBrackets || strings.Count(code, "$") > maxVariables:
		return errors.New("is over the limit of 10,000 actions and parentheses, or of 5,000 uses of variables: split it")
	}
	return nil
}

// codeOf returns what stands inside the actions, less comments and the content of strings.
// It stops at a fault at which the parser stops too.
func codeOf(text string) string {
	var code strings.Builder
	for {
		var found bool
		if _, text, found = strings.Cut(text, "{{"); !found {
			return code.String()
		}
		if comment, ok := strings.CutPrefix(strings.TrimLeft(text, "- \t\r\n"), "/*"); ok {
			_, text, _ = strings.Cut(comment, "*/")
		}
		for text != "" && !strings.HasPrefix(text, "}}") {
			length := 1
			if strings.IndexByte("\"'`", text[0]) >= 0 {
				literal, err := strconv.QuotedPrefix(text)
				if err != nil {
					return code.String()
				}
				length = len(literal)
			}
			code.WriteByte(text[0])
			text = text[length:]
		}
	}
}

// Size returns how many bytes an expression takes once compiled, without compiling it. The figures are
// rounded up from what BenchmarkSize in templates/internal/compile measures.
func Size(text string) int {
	const bytesPerExpression, bytesPerAction, bytesPerCodeByte = 1536, 768, 80
	return bytesPerExpression + 2*len(text) + strings.Count(text, "{{")*bytesPerAction + len(codeOf(text))*bytesPerCodeByte
}
