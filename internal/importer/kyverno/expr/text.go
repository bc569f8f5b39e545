package expr

import (
	"regexp"
	"slices"
	"strings"
)

// join makes one string of several.
func join(pieces ...*term) *term {
	if refusal := refusalAmong(pieces...); refusal != nil {
		return refusal
	}
	var parts []*term
	for _, piece := range pieces {
		for _, part := range operands(piece, opJoin) {
			last := len(parts) - 1
			switch {
			case part.is(emptyText):
			case part.isConstant() && last >= 0 && parts[last].isConstant():
				parts[last] = textOf(parts[last].constant.Text() + part.constant.Text())
			default:
				parts = append(parts, part)
			}
		}
	}
	switch len(parts) {
	case 0:
		return emptyText
	case 1:
		return parts[0]
	}
	return build(term{op: opJoin, shape: aString, args: parts})
}

// asText returns a value as Kyverno writes it into a string: a string as it is, and anything else as JSON.
func asText(value *term) *term {
	return values(value, func(leaf *term) *term {
		switch {
		case leaf.typ == String:
			return leaf
		case leaf.isConstant() && !leaf.typ.isStructure():
			return textOf(leaf.constant.String())
		case leaf.typ.isStructure():
			return jsonText.of(leaf)
		case leaf.typ.isOpen():
			return openText.of(leaf)
		}
		return scalarText.of(leaf)
	})
}

// isPattern reports whether the policy's author may have put a wildcard into a string, in the policy or in a ConfigMap.
func isPattern(text *term) bool {
	switch text.op {
	case opConstant:
		return strings.ContainsAny(text.constant.Text(), "*?")
	case opJoin:
		return slices.ContainsFunc(text.args, isPattern)
	case opIf:
		return slices.ContainsFunc(text.args[1:], isPattern)
	}
	return text.fromPolicy
}

// glob tests a string against a pattern with * and ?.
func glob(pattern, text *term) *term {
	if text.op == opIf {
		return leaves(text, func(leaf *term) *term { return glob(pattern, leaf) })
	}
	parts := operands(pattern, opJoin)
	if slices.ContainsFunc(parts, func(part *term) bool { return !part.isConstant() && (isPattern(part) || len(parts) == 1) }) {
		return globByRegex(pattern, text)
	}
	if pattern.is(textOf("?*")) || pattern.is(textOf("*?")) {
		return truthy.of(text)
	}
	parts = slices.Clone(parts)
	opensLeft := trimStars(&parts[0], strings.TrimLeft)
	opensRight := trimStars(&parts[len(parts)-1], strings.TrimRight)
	switch core := join(parts...); {
	case isPattern(core):
		return globByRegex(pattern, text)
	case !opensLeft && !opensRight:
		return equals.of(text, core)
	case core.is(emptyText):
		return always
	case opensLeft && opensRight:
		return contains.of(text, core)
	case opensLeft:
		return endsWith.of(text, core)
	default:
		return startsWith.of(text, core)
	}
}

// trimStars takes the stars off one end of a constant, and reports whether there were any.
func trimStars(part **term, trim func(text, cutset string) string) bool {
	text, isConstant := (*part).text()
	if !isConstant {
		return false
	}
	*part = textOf(trim(text, "*"))
	return trim(text, "*") != text
}

func globByRegex(pattern, text *term) *term {
	wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")
	parts := mapped(operands(pattern, opJoin), func(part *term) *term {
		if fixed, isConstant := part.text(); isConstant {
			return textOf(wildcards.Replace(regexp.QuoteMeta(fixed)))
		}
		return replaced.of(replaced.of(regexQuoted.of(part), textOf(`\*`), textOf(".*")), textOf(`\?`), textOf("."))
	})
	start := "(?s)^"
	if text.alphabet != anyText {
		start = "^" // Such a text has no line break for a dot to match.
	}
	return matches.of(text, join(textOf(start), join(parts...), textOf("$")))
}
