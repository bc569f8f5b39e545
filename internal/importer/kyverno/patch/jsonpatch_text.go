package patch

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// patchText is the text of a JSON patch. Kyverno replaces the variables first and parses the YAML
// afterwards. Here each variable that is not constant gives way to a placeholder, so that it can be parsed now.
type patchText struct {
	scope     expr.Scope
	variables []string
}

// The placeholders are numbers between two characters of private use, which no policy has a reason to hold.
const placeholderMarks = "\uE000\uE001"

var placeholder = regexp.MustCompile("\uE000(\\d+)\uE001")

// parse returns the operations, with placeholders in their strings.
func (t *patchText) parse(text string, where []string) (*jsontree.Node, error) {
	if strings.ContainsAny(text, placeholderMarks) {
		return nil, errors.New("its JSON patch holds a character of private use")
	}
	var parsable strings.Builder
	for text != "" {
		before, variable, after := cutVariable(text)
		parsable.WriteString(strings.ReplaceAll(before, `\{{`, "{{"))
		if text = after; variable == "" {
			break
		}
		replacement, err := t.replacementOf(variable)
		if err != nil {
			return nil, err
		}
		parsable.WriteString(replacement)
	}
	data, err := yaml.YAMLToJSON([]byte(parsable.String()))
	var operations *jsontree.Node
	if err == nil {
		operations, err = jsontree.Parse(data)
	}
	switch {
	case err == nil && operations.Kind() == jsontree.Array:
		return operations, nil
	case len(t.variables) > 0:
		return nil, errors.New("its JSON patch is a list of operations only once its variables have values")
	case err != nil:
		return nil, &MalformedError{where, fmt.Sprintf("patchesJson6902 is not YAML: %v", err)}
	}
	return nil, &MalformedError{where, "patchesJson6902 must hold a list of operations"}
}

func (t *patchText) replacementOf(variable string) (string, error) {
	translated, err := t.scope.Substitute(variable, nil)
	if err != nil {
		return "", err
	}
	switch constant := translated.Constant(); {
	case constant == nil:
		t.variables = append(t.variables, variable)
		return "\uE000" + strconv.Itoa(len(t.variables)-1) + "\uE001", nil
	case constant.Kind() == jsontree.String:
		return constant.Text(), nil
	default:
		return constant.String(), nil
	}
}

// cutVariable cuts the text around its first variable, which may have others inside.
func cutVariable(text string) (before, variable, after string) {
	for start := 0; start < len(text); start++ {
		// In {{{, the first brace opens a map.
		if !strings.HasPrefix(text[start:], "{{") || strings.HasPrefix(text[start:], "{{{") || start > 0 && text[start-1] == '\\' {
			continue
		}
		depth := 0
		for end := start; end < len(text); end++ {
			switch text[end] {
			case '{':
				depth++
			case '}':
				if depth--; depth == 0 {
					return text[:start], text[start : end+1], text[end+1:]
				}
			}
		}
		break
	}
	return text, "", ""
}

// restore returns a parsed string with the variables back in their places.
func (t *patchText) restore(text string) string {
	return placeholder.ReplaceAllStringFunc(strings.ReplaceAll(text, "{{", `\{{`), func(mark string) string {
		// An escape in the YAML can spell a placeholder too.
		if at, err := strconv.Atoi(strings.Trim(mark, placeholderMarks)); err == nil && at < len(t.variables) {
			return t.variables[at]
		}
		return mark
	})
}
