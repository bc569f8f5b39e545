package condition

import (
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// A meter's name cannot be written in an expression.
const (
	textMeter     = "@text"
	lengthMeter   = "@length"
	contentMeter  = "@content"
	quantityMeter = "@quantity"

	substringMeter  = "@substring"
	patternMeter    = "@pattern"
	allMatchesMeter = "@allMatches"
)

// These make a unit of a meter take about as long as one of CEL's own.
const (
	squaresPerUnit = 100
	bytesPerUnit   = 64
	// A search takes a step for each pair of a byte in the text and a byte, or an instruction, of what it seeks.
	substringStepsPerUnit = 256
	patternStepsPerUnit   = 32
)

// overLimit is a cost that ends the evaluation.
const overLimit = TenantCostLimit + 1

// operandMeters cost by one operand.
var operandMeters = map[string]func(operand ref.Val) uint64{
	textMeter:     textCost,
	lengthMeter:   lengthCost,
	contentMeter:  func(operand ref.Val) uint64 { return contentCost(operand, 0) },
	quantityMeter: quantityCost,
}

// searchMeters cost by a text and by what is sought in it. They return the text.
var searchMeters = map[string]func(text, sought ref.Val) uint64{
	substringMeter: func(text, sought ref.Val) uint64 { return bytesIn(text) * bytesIn(sought) / substringStepsPerUnit },
	patternMeter:   func(text, pattern ref.Val) uint64 { return patternCost(bytesIn(text), pattern) },
	// Each match can read on to the end of the text.
	allMatchesMeter: func(text, pattern ref.Val) uint64 { return patternCost(bytesIn(text)*bytesIn(text)/2, pattern) },
}

// bytesIn is 0 for anything but a string or bytes.
func bytesIn(operand ref.Val) uint64 {
	switch value := operand.(type) {
	case types.String:
		return uint64(len(value))
	case types.Bytes:
		return uint64(len(value))
	}
	return 0
}

func textCost(operand ref.Val) uint64 { return bytesIn(operand) / bytesPerUnit }

// squareCost bounds the number first, which keeps its square from overflowing.
func squareCost(n uint64) uint64 {
	n = min(n, TenantCostLimit)
	return n * n / squaresPerUnit
}

func lengthCost(operand ref.Val) uint64 { return squareCost(lengthOf(operand)) }

// quantityCost counts the digits of a quantity with its exponent written out, as arithmetic on it does.
func quantityCost(operand ref.Val) uint64 {
	text, _ := operand.(types.String)
	_, suffix, _ := strings.Cut(strings.ToLower(string(text)), "e")
	exponent, _ := strconv.ParseUint(strings.TrimLeft(suffix, "+-"), 10, 32) // What is too large gives the largest.
	return squareCost(bytesIn(operand) + exponent)
}

// patternCost takes a constant pattern as its number of instructions. Any other also pays for being compiled.
func patternCost(bytesRead uint64, pattern ref.Val) (cost uint64) {
	var instructions uint64
	switch value := pattern.(type) {
	case types.Int:
		instructions = uint64(max(0, value))
	case types.String:
		if cost = squareCost(bytesIn(value)); cost > TenantCostLimit {
			return cost
		}
		instructions = uint64(instructionsOf(string(value)))
		cost += instructions
	}
	// The bounds keep the product from overflowing.
	return cost + min(instructions, overLimit*patternStepsPerUnit)*min(bytesRead, overLimit*patternStepsPerUnit)/patternStepsPerUnit
}

func instructionsOf(pattern string) int {
	return patternSize(pattern, int(TenantCostLimit)*bytesPerInstruction) / bytesPerInstruction
}

func lengthOf(operand ref.Val) uint64 {
	sized, ok := operand.(traits.Sizer)
	if !ok {
		return 0
	}
	size, _ := sized.Size().(types.Int)
	return uint64(size)
}

// contentCost adds to cost a unit for each value inside the operand. It stops once the limit is passed,
// because a list can hold another many times over.
func contentCost(operand ref.Val, cost uint64) uint64 {
	switch value := operand.(type) {
	case types.String, types.Bytes:
		cost += textCost(operand)
	case *types.Optional:
		if value.HasValue() {
			cost = contentCost(value.GetValue(), cost)
		}
	case traits.Iterable:
		if lengthOf(operand) > TenantCostLimit {
			return overLimit
		}
		members, isMap := operand.(traits.Mapper)
		for items := value.Iterator(); cost <= TenantCostLimit && items.HasNext() == types.True; {
			item := items.Next()
			if isMap {
				item = members.Get(item)
			}
			cost = contentCost(item, cost+1)
		}
	}
	// A map's order is random, and the cost must not depend on where the walk stopped.
	return min(cost, overLimit)
}
