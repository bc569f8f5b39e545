package condition

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/utils/lru"
)

// neverQuote are the functions whose errors name types at most. It is a list of what is known to be
// safe, so that a function of a later Kubernetes is not. A test runs each one on values that are marked.
var neverQuote = strings.Fields(`
	size contains startsWith endsWith lowerAscii upperAscii trim split replace
	bool bytes double dyn int string type uint
	hasValue value or orValue first last
	isSorted min max sum distinct reverse sort intersects equivalent
	isURL isQuantity isIP isCIDR isSemver`)

// quoteArguments are the functions whose errors can quote their arguments, but not their receiver.
var quoteArguments = strings.Fields(`matches find findAll charAt substring slice range`)

// quoting remembers answers by the hash of the text. Each new registration asks about every condition
// several times, and parsing is slow.
var quoting = lru.New(20_000)

// loop matches the calls whose cost grows quickly with the object: macros, regular expressions and set
// operations. A match inside a string or a comment does no harm.
var loop = regexp.MustCompile(`\b(all|exists|exists_one|existsOne|map|filter|transform\w+|sort|sortBy|distinct|matches|find|findAll|sets\s*\.\s*\w+)\s*\(`)

// CountLoops counts the calls in an expression whose cost grows quickly with the object.
func CountLoops(expression string) int { return len(loop.FindAllStringIndex(expression, -1)) }

// RunsTwice reports whether the API server is to run a condition twice under failurePolicy Fail, which
// replaces its error with a fixed one. One run cannot do that: only && and || drop an error, and each
// gives the same answer for an error as for one of true and false. A loop is spared the second run
// and its cost, unless its error could quote a value.
func RunsTwice(expression string) bool {
	return CountLoops(expression) == 0 || mayQuoteValues(expression)
}

// mayQuoteValues reports whether an error of the expression could quote a value from the object, when
// the API server runs it. It errs toward true.
func mayQuoteValues(expression string) bool {
	key := sha256.Sum256([]byte(expression))
	if answer, known := quoting.Get(key); known {
		return answer.(bool)
	}
	answer := hasPart(parse(expression), mayQuote)
	quoting.Add(key, answer)
	return answer
}

func mayQuote(e ast.Expr) bool {
	// An optional entry, as in [?x] or {?k: x}, quotes an x that turns out not to be an optional.
	switch e.Kind() {
	case ast.MapKind:
		return slices.ContainsFunc(e.AsMap().Entries(), func(entry ast.EntryExpr) bool {
			return isComputed(entry.AsMapEntry().Key()) || entry.AsMapEntry().IsOptional()
		})
	case ast.ListKind:
		return len(e.AsList().OptionalIndices()) > 0
	case ast.CallKind:
		return callMayQuote(e.AsCall())
	default:
		return false
	}
}

func callMayQuote(call ast.CallExpr) bool {
	name, args := call.FunctionName(), call.Args()
	_, isOperator := operators.FindReverse(name)
	switch {
	case name == operators.Index, name == operators.OptIndex:
		return isComputed(args[1])
	case isOperator, name == operators.Conditional, name == operators.NotStrictlyFalse, slices.Contains(neverQuote, name):
		return false
	case slices.Contains(quoteArguments, name):
		return slices.ContainsFunc(args, isComputed)
	case name == "indexOf", name == "lastIndexOf":
		return len(args) > 1 && isComputed(args[1])
	}
	return call.IsMemberFunction() || slices.ContainsFunc(args, isComputed)
}

func isComputed(e ast.Expr) bool { return e.Kind() != ast.LiteralKind }
