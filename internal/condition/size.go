package condition

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
)

// These are bytes of heap, rounded up from what BenchmarkSize in templates/internal/compile measures.
const (
	bytesPerProgram  = 16 << 10
	bytesPerTextByte = 160
	// Parsing and checking take far more than the program keeps. That is freed again, so it counts only
	// in an expression which is long enough for it to matter.
	bytesPerOperator = 3 << 10
	freeOperators    = 500
	// bytesPerDoubledByte is also for the checker.
	bytesPerDoubledByte = 64
	// An instruction of a regular expression has a second form if the expression can run in one pass,
	// and that form has its own copy of a character class.
	bytesPerInstruction = 160
	bytesPerRangeEnd    = 8
	// bytesPerNamedClass covers the largest class that a name such as \pL stands for.
	bytesPerNamedClass = 16 << 10
)

// tooLarge is beyond any budget, and small enough that sums of it do not overflow.
const tooLarge = 1 << 30

// patternFunctions have a regular expression among their arguments, which is compiled with the program if it is constant.
var patternFunctions = []string{"matches", "find", "findAll"}

// Size returns how many bytes an expression takes once compiled, without compiling it. The same text
// always has the same size. Counting may stop once the size is over the limit.
func Size(text string, limit int) int {
	size := bytesPerProgram + len(text)*bytesPerTextByte + max(0, operatorsIn(text)-freeOperators)*bytesPerOperator
	mayGrow := slices.ContainsFunc([]string{"matches", "find", "{", "transformMap"}, func(word string) bool { return strings.Contains(text, word) })
	if size > limit || !mayGrow {
		return size
	}
	parsed, issues := parser().Parse(text)
	if issues.Err() != nil {
		return size // Compile reports it.
	}
	// The type of a map holds two others, so each map with a computed key can double the types that the
	// checker writes out, as in a chain of .map(x, {x: x}).
	const mostDoublings = 20
	doublings := 0
	ast.PreOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if hasComputedKeys(e) {
			doublings++
		}
		if e.Kind() == ast.CallKind && slices.Contains(patternFunctions, e.AsCall().FunctionName()) {
			for _, argument := range e.AsCall().Args() {
				if size <= limit {
					size += patternSize(constantText(argument), limit)
				}
			}
		}
	}))
	return min(tooLarge, size+len(text)*bytesPerDoubledByte*(1<<min(doublings, mostDoublings)-1))
}

// operatorsIn does not parse the text, so it also counts the punctuation in strings.
func operatorsIn(text string) int {
	count := strings.Count(text, "in")
	for _, char := range text {
		if strings.ContainsRune(",.+-*/%<>=!&|?([{", char) {
			count++
		}
	}
	return count
}

func hasComputedKeys(e ast.Expr) bool {
	if e.Kind() == ast.CallKind {
		return e.AsCall().FunctionName() == "cel.@mapInsert" // This is what transformMap expands to.
	}
	return e.Kind() == ast.MapKind && slices.ContainsFunc(e.AsMap().Entries(), func(entry ast.EntryExpr) bool {
		return entry.AsMapEntry().Key().Kind() != ast.LiteralKind
	})
}

// constantText returns the text of a literal, also through conversions such as string(b'a'), which CEL
// works out when it compiles. Anything else gives "".
func constantText(e ast.Expr) string {
	for e.Kind() == ast.CallKind && len(e.AsCall().Args()) == 1 {
		e = e.AsCall().Args()[0]
	}
	switch literal := e.AsLiteral().(type) {
	case types.String:
		return string(literal)
	case types.Bytes:
		return string(literal)
	}
	return ""
}

func patternSize(pattern string, limit int) int {
	// Parsing alone writes out every named class.
	size := (strings.Count(pattern, `\p`) + strings.Count(pattern, `\P`)) * bytesPerNamedClass
	if size > limit {
		return size
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return size
	}
	return size + programSize(parsed)
}

// programSize counts a repeated part each time, because a{1000} compiles to a thousand instructions.
func programSize(re *syntax.Regexp) int {
	size := bytesPerInstruction + len(re.Rune)*bytesPerRangeEnd
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune) * bytesPerInstruction
	}
	for _, sub := range re.Sub {
		size += programSize(sub)
	}
	if re.Op == syntax.OpRepeat {
		size *= max(1, re.Min, re.Max)
	}
	return min(size, tooLarge)
}
