package expr

import (
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func stringFunctions() map[string]function {
	one, two := []Type{String}, []Type{String, String}
	return map[string]function{
		"starts_with":   direct(startsWith, two),
		"ends_with":     direct(endsWith, two),
		"to_upper":      direct(upper, one),
		"to_lower":      direct(lower, one),
		"trim":          direct(trimmed, two),
		"trim_prefix":   direct(withoutPrefix, two),
		"split":         direct(split, two),
		"replace_all":   direct(replaced, []Type{String, String, String}),
		"base64_encode": direct(base64Encoded, one),
		"sha1":          direct(sha1Sum, one),
		"sha256":        direct(sha256Sum, one),

		"regex_match":               withRegex(direct(matches, []Type{String, Scalar}, 1, 0)),
		"regex_replace_all":         withRegex(direct(regexReplaced, []Type{String, Scalar, Scalar}, 1, 0, 2)),
		"regex_replace_all_literal": withRegex(direct(regexLiteral, []Type{String, Scalar, Scalar}, 1, 0, 2)),

		"pattern_match":  pure(func(args []*term) *term { return glob(args[0], args[1]) }, String, Scalar),
		"equal_fold":     pure(func(args []*term) *term { return equals.of(lower.of(args[0]), lower.of(args[1])) }, two...),
		"to_string":      pure(func(args []*term) *term { return asText(args[0]) }, Unknown),
		"parse_json":     pure(func(args []*term) *term { return parseJSON(args[0]) }, String),
		"parse_yaml":     pure(parseYAML, String),
		"compare":        pure(compareStrings, two...),
		"replace":        pure(replaceSome, String, String, String, Number),
		"truncate":       pure(truncate, String, Number),
		"to_boolean":     pure(toBoolean, String),
		"base64_decode":  pure(base64Decode, String),
		"semver_compare": pure(semverCompare, two...),
		"path_canonicalize": pure(func(args []*term) *term {
			return choose(truthy.of(args[0]), cleanPath.of(args[0]), emptyText)
		}, String),
		"image_normalize": {takes: one, translate: func(_ translator, args []*term) *term {
			return at(imageInfo(args[0]), "reference")
		}},
	}
}

// withRegex checks a function's first argument, if that is constant.
func withRegex(f function) function {
	translate := f.translate
	f.translate = func(tr translator, args []*term) *term {
		if _, err := regexp.Compile(args[0].constant.Text()); err != nil {
			return refuse("a regular expression is not valid: %v", err)
		}
		return translate(tr, args)
	}
	return f
}

func parseJSON(text *term) *term {
	if text.primitive == jsonText {
		return text.args[0]
	}
	parsed := parsedJSON.of(text)
	return choose(isType(parsed, Null), failure, parsed)
}

func parseYAML(args []*term) *term {
	text, isFixed := args[0].text()
	if !isFixed {
		return whyNot("parse_yaml")
	}
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return failure
	}
	parsed, err := jsontree.Parse(converted)
	if err != nil {
		return failure
	}
	return constant(parsed)
}

var sortsBefore = &primitive{name: "compare()", result: aTest, cel: "#0 < #1", template: "lt (print #0) (print #1)", loose: true}

func compareStrings(args []*term) *term {
	return choose(equals.of(args[0], args[1]), numberOf(0), choose(sortsBefore.of(args[0], args[1]), numberOf(-1), numberOf(1)))
}

func replaceSome(args []*term) *term {
	count, isFixed := args[3].number()
	switch {
	case isFixed && count <= -1:
		return replaced.of(args[:3]...)
	case !isFixed || !args[1].isConstant() || args[1].isZero():
		return refuse("replace() has a counterpart only for a fixed count and a fixed text to replace")
	}
	return joined.of(splitUp.of(args[0], args[1], numberOf(float64(int(count)+1))), args[2])
}

var firstBytes = &primitive{name: "truncate()", result: aString, cel: "size(#0) > #1 ? #0.substring(0, #1) : #0", template: "trunc #1 #0", loose: true}

func truncate(args []*term) *term {
	// A regular expression repeats at most this often.
	const maxRepeat = 1000
	length, isFixed := args[1].number()
	count := max(0, int(length))
	switch {
	case !isFixed:
		return refuse("truncate() has a counterpart only for a fixed length")
	case isASCII(args[0]):
		return firstBytes.of(args[0], numberOf(float64(count)))
	case count > maxRepeat:
		return refuse("truncate() has a counterpart only up to 1,000 characters")
	}
	return firstMatch.of(args[0], textOf("(?s)^.{0,"+strconv.Itoa(count)+"}"))
}

// isASCII reports whether a string has as many characters as bytes.
func isASCII(t *term) bool { return t.alphabet != anyText }

func toBoolean(args []*term) *term {
	text := lower.of(args[0])
	isTrue := equals.of(text, textOf("true"))
	return choose(or(isTrue, equals.of(text, textOf("false"))), isTrue, failure)
}

// base64Decode tests its argument, since b64dec gives its error as the result.
func base64Decode(args []*term) *term {
	const valid = `^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?\s*$`
	return choose(matches.of(args[0], textOf(valid)), base64Decoded.of(args[0]), failure)
}

var versionBound = regexp.MustCompile(`^(>=|<=|==|!=|[<>=!]|)(.*)$`)

// semverCompare takes a range such as >=1.2.0 <2.0.0 || 3.0.0. Kyverno takes an invalid version for 0.0.0.
func semverCompare(args []*term) *term {
	written, isFixed := args[1].text()
	if !isFixed {
		return refuse("semver_compare() has a counterpart only for a fixed range")
	}
	for _, sign := range []string{"<", ">", "="} {
		written = strings.ReplaceAll(written, sign+" ", sign)
	}
	version := choose(isVersion(args[0]), args[0], textOf("0.0.0"))
	return or(mapped(strings.Split(written, "||"), func(alternative string) *term {
		if strings.TrimSpace(alternative) == "" {
			return refuse("semver_compare() has an empty range")
		}
		return and(mapped(strings.Fields(alternative), func(bound string) *term { return withinBound(version, bound) })...)
	})...)
}

func withinBound(version *term, bound string) *term {
	parts := versionBound.FindStringSubmatch(bound)
	if parts == nil || !isVersion(textOf(parts[2])).is(always) {
		return refuse("semver_compare() has a counterpart only for whole versions, and not for %q", bound)
	}
	order := versionOrder.of(version, textOf(parts[2]))
	if comparison := map[string]*primitive{">": above, ">=": atLeast, "<": below, "<=": atMost}[parts[1]]; comparison != nil {
		return comparison.of(order, numberOf(0))
	}
	if strings.HasPrefix(parts[1], "!") {
		return not(equals.of(order, numberOf(0)))
	}
	return equals.of(order, numberOf(0))
}
