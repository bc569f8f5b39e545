package kyverno

import (
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
)

func hasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?") }

// patternOf returns the regular expression for a glob, in which * is any text and ? any one character.
func patternOf(glob string) string {
	return "(?s)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".", `\\`, `\\`).Replace(regexp.QuoteMeta(strings.ToValidUTF8(glob, "\uFFFD"))) + "$"
}

func matches(glob, value string) bool {
	if !hasWildcard(glob) {
		return glob == value
	}
	return glob == "*" || regexp.MustCompile(patternOf(glob)).MatchString(value)
}

func matchesAny(globs []string, value string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, value) })
}

// globsInCEL returns the test that a CEL string matches one of the globs. It can stand beside && as it is.
func globsInCEL(value string, globs ...string) string {
	var exact, tests []string
	for _, glob := range globs {
		prefix, suffix := strings.TrimSuffix(glob, "*"), strings.TrimPrefix(glob, "*")
		switch {
		case !hasWildcard(glob):
			exact = append(exact, draft.Quote(glob))
		case glob == "?*":
			tests = append(tests, value+` != ""`)
		case !hasWildcard(prefix):
			tests = append(tests, value+".startsWith("+draft.Quote(prefix)+")")
		case !hasWildcard(suffix):
			tests = append(tests, value+".endsWith("+draft.Quote(suffix)+")")
		default:
			tests = append(tests, value+".matches("+draft.Quote(patternOf(glob))+")")
		}
	}
	if len(exact) == 1 {
		tests = append(tests, value+" == "+exact[0])
	} else if len(exact) > 1 {
		tests = append(tests, value+" in ["+strings.Join(exact, ", ")+"]")
	}
	if len(tests) == 1 {
		return tests[0]
	}
	return "(" + strings.Join(tests, " || ") + ")"
}
