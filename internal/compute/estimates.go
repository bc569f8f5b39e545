package compute

import (
	"errors"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
)

// estimator pays for a call that can make or do far more than its arguments hold.
// The arguments already have the function's types.
type estimator func(budget *Budget, args []any, sizes []size) error

var estimators = map[string]estimator{
	"repeat":  makesText(func(a []any, s []size) float64 { return number(a[0]) * float64(s[1].bytes) }),
	"indent":  makesText(indented),
	"nindent": makesText(indented),
	"replace": makesText(func(a []any, s []size) float64 {
		return float64(strings.Count(a[2].(string), a[0].(string))) * float64(s[1].bytes)
	}),
	"wrapWith": makesText(func(a []any, s []size) float64 {
		return float64(s[2].bytes) / max(1, number(a[0])/2) * float64(s[1].bytes)
	}),
	"join":         makesText(func(_ []any, s []size) float64 { return float64(s[0].bytes) * float64(s[1].elements) }),
	"toPrettyJson": makesText(func(_ []any, s []size) float64 { return float64(s[0].elements * s[0].depth * 2) }),
	"printf":       estimatePrintf,
	"print":        makesText(together),
	"println":      makesText(together),
	"cat":          makesText(together),
	"quote":        makesText(together),
	"squote":       makesText(together),
	"js":           makesText(together),
	"html":         makesText(together),
	"urlquery":     makesText(together),

	"until":     func(b *Budget, a []any, _ []size) error { return counts(b, 0, number(a[0]), 1) },
	"untilStep": func(b *Budget, a []any, _ []size) error { return counts(b, number(a[0]), number(a[1]), number(a[2])) },
	"seq":       estimateSeq,

	"split":     works(pieces(8)),
	"splitn":    works(pieces(8)),
	"splitList": works(pieces(1)),
	"fromJson":  works(func(_ []any, s []size) float64 { return float64(s[0].bytes) * bytesPerElement }),
	"deepCopy":  works(func(_ []any, s []size) float64 { return 8 * s[0].weight() }),

	"uniq":    works(func(_ []any, s []size) float64 { return float64(s[0].elements) * s[0].weight() }),
	"without": works(func(a []any, s []size) float64 { return float64(len(a)) * s[0].weight() }),
	"pluck":   works(func(a []any, s []size) float64 { return float64(len(a)) * s[0].weight() }),
	"trimAll": works(product),
	"trimall": works(product),
	"mulf":    works(digits),
	"divf":    works(digits),
	"addf":    works(digits),
	"subf":    works(digits),

	"image":         works(func(_ []any, s []size) float64 { return float64(min(s[0].bytes, maxImageBytes)) * bytesPerStep / 8 }),
	"semver":        works(func(_ []any, s []size) float64 { return float64(s[0].bytes) * bytesPerStep }),
	"semverCompare": works(func(_ []any, s []size) float64 { return float64((s[0].bytes+16)*(s[0].bytes+s[1].bytes)) * 16 }),

	"regexMatch":             searches(false),
	"regexFind":              searches(false),
	"regexFindAll":           searches(true),
	"regexSplit":             searches(true),
	"regexReplaceAll":        replaces,
	"regexReplaceAllLiteral": replaces,
}

func number(arg any) float64 {
	value, _ := toFloat(arg)
	return value
}

// makesText refuses a call whose result alone would be over the limit of text.
func makesText(bytes func([]any, []size) float64) estimator {
	return func(_ *Budget, args []any, sizes []size) error {
		if bytes(args, sizes) > MaxText {
			return errText
		}
		return nil
	}
}

// works pays for a call's work, which is given as the number of bytes that would cost as much to make.
func works(bytes func([]any, []size) float64) estimator {
	return func(budget *Budget, args []any, sizes []size) error { return budget.spendOn(bytes(args, sizes)) }
}

func together(_ []any, sizes []size) (bytes float64) {
	for _, s := range sizes {
		bytes += float64(s.bytes)
	}
	return bytes
}

func indented(args []any, _ []size) float64 {
	return number(args[0]) * float64(1+strings.Count(args[1].(string), "\n"))
}

func product(_ []any, sizes []size) float64 {
	return float64(sizes[0].bytes) * float64(sizes[1].bytes) / 16
}

// digits allows for exact decimals, which grow with every operand.
func digits(args []any, _ []size) float64 { return float64(len(args)*(16+len(args))) * bytesPerStep }

// pieces estimates a split by the number of separators in the text.
func pieces(weight float64) func([]any, []size) float64 {
	return func(args []any, _ []size) float64 {
		return weight * bytesPerElement * float64(strings.Count(args[len(args)-1].(string), args[0].(string)))
	}
}

// counts pays for a list of the numbers from start to stop.
func counts(budget *Budget, start, stop, step float64) error {
	// Beyond this size the estimate is wrong, and Sprig's loop can overflow and never end.
	const exact = 1 << 53
	count := math.Abs(stop-start) / max(1, math.Abs(step))
	if count <= MaxSteps && max(math.Abs(start), math.Abs(stop), math.Abs(step)) < exact {
		return budget.spendOn(count * bytesPerElement)
	}
	return budget.exhaust()
}

func estimateSeq(budget *Budget, args []any, _ []size) error {
	switch len(args) {
	case 1:
		return counts(budget, 1, number(args[0]), 1)
	case 2:
		return counts(budget, number(args[0]), number(args[1]), 1)
	case 3:
		return counts(budget, number(args[0]), number(args[2]), number(args[1]))
	}
	return nil
}

var (
	// Every % may start a verb: after a malformed one, fmt pairs them up in its own way.
	verbs       = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z]?`)
	addressVerb = regexp.MustCompile(`%[^a-zA-Z%]*p`)
	numbers     = regexp.MustCompile(`\d+|\*`)
)

// estimatePrintf supposes that every verb takes the largest argument, and pads each of its elements.
func estimatePrintf(budget *Budget, args []any, sizes []size) error {
	var largest size
	var widest, total float64
	for i, s := range sizes[1:] {
		largest = size{bytes: max(largest.bytes, s.bytes), elements: max(largest.elements, s.elements)}
		widest = max(widest, math.Abs(number(args[i+1])))
	}
	format := args[0].(string)
	if err := budget.Spend(strings.Count(format, "%")); err != nil {
		return err
	}
	for _, verb := range verbs.FindAllString(format, -1) {
		var width float64
		for _, digits := range numbers.FindAllString(verb, -1) {
			written, _ := strconv.ParseFloat(digits, 64)
			width += written
			if digits == "*" {
				width += widest
			}
		}
		total += width*float64(2*largest.elements+1) + largest.weight()
	}
	if total > 2*MaxText {
		return errText
	}
	if slices.ContainsFunc(args, hasAddress) && addressVerb.MatchString(format) {
		return errors.New("%p prints an address, which differs from run to run")
	}
	return nil
}

func hasAddress(value any) bool {
	_, scalar := scalarText(value)
	return !scalar
}

const maxPatternBytes = 1024

// searches pays for compiling and for the worst case of matching. To find every match can take
// time that grows with the square of the text.
func searches(all bool) estimator {
	return func(budget *Budget, args []any, sizes []size) error {
		pattern, text := args[0].(string), float64(sizes[1].bytes)
		if len(pattern) > maxPatternBytes {
			return &LimitError{"a regular expression is over the limit of 1,024 bytes, which would take too many steps: shorten it"}
		}
		parsing := len(pattern) + 100*strings.Count(strings.ToLower(pattern), `\p`)
		if strings.Contains(pattern, "(?") && (strings.Contains(pattern, `\x`) || len([]rune(pattern)) != len(pattern)) {
			parsing += 4000 * strings.Count(pattern, "-") // It is slow to fold the case of a wide range.
		}
		if err := budget.Spend(parsing); err != nil {
			return err
		}
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			return errPattern
		}
		work := bytesPerStep + 2*text*float64(1+parsed.MaxCap()/4)
		if all {
			work += text * text / 16
		}
		return budget.spendOn(instructions(parsed) * work)
	}
}

// instructions estimates the size of the program that a regular expression compiles to.
func instructions(re *syntax.Regexp) float64 {
	count := 1.0
	switch re.Op {
	case syntax.OpLiteral:
		count = float64(len(re.Rune))
	case syntax.OpCharClass:
		count += float64(len(re.Rune)) / 32
	}
	for _, sub := range re.Sub {
		count += instructions(sub)
	}
	if re.Op == syntax.OpRepeat {
		count *= float64(max(1, re.Min, re.Max))
	}
	return count
}

// replaces supposes a match at every byte. Each $1 copies a part of its own match.
func replaces(budget *Budget, args []any, sizes []size) error {
	if float64(sizes[1].bytes+1)*float64(sizes[2].bytes) > MaxText {
		return errText
	}
	return searches(true)(budget, args, sizes)
}
