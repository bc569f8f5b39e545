package compute

import "errors"

// preparer looks at a call's arguments before Sprig does, and may replace them. It reports whether
// the call gives nothing, and need not be made.
type preparer func(args []any) (givesNothing bool, err error)

// preparers cover Sprig's functions that panic on a missing value.
var preparers = map[string]preparer{
	"concat": func(args []any) (bool, error) {
		for i := range args {
			emptyIfMissing(args, i)
		}
		return false, nil
	},
	"append": listAt(0), "push": listAt(0), "prepend": listAt(0), "without": listAt(0), "chunk": listAt(1),
	"first": listAt(0), "last": listAt(0), "rest": listAt(0), "initial": listAt(0),
	"reverse": listAt(0), "uniq": listAt(0), "compact": listAt(0),
	"slice": nothingWithout(0), "substr": nothingWithout(2), "deepCopy": nothingWithout(0),
	"div": divides, "divf": divides, "mod": divides,
}

func emptyIfMissing(args []any, at int) {
	if at < len(args) && args[at] == nil {
		args[at] = []any{}
	}
}

// listAt takes a missing list at this position for an empty one.
func listAt(at int) preparer {
	return func(args []any) (bool, error) {
		emptyIfMissing(args, at)
		return false, nil
	}
}

// nothingWithout makes the result missing if the argument at this position is.
func nothingWithout(at int) preparer {
	return func(args []any) (bool, error) { return at < len(args) && args[at] == nil, nil }
}

func divides(args []any) (bool, error) {
	for i, arg := range args {
		if text, isScalar := scalarText(arg); i > 0 && isScalar && (text == "" || text == "0") {
			return false, errors.New("the divisor is 0 or missing: give it a default, or test it with if")
		}
	}
	return false, nil
}

var errArguments = errors.New("an argument is missing, out of range or of the wrong type: give it a default, or test it with if")
