package compute

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"text/template"
)

// own holds the quantity functions, and stand-ins for the template package's and Sprig's where those
// would escape the budget, fail on a missing key, or give a random order.
var own = map[string]any{
	"quantityAdd":     quantityAdd,
	"quantitySub":     quantitySub,
	"quantityMul":     quantityMul,
	"quantityCompare": quantityCompare,
	"quantityMin":     func(a string, others ...string) (string, error) { return quantityExtreme(-1, a, others) },
	"quantityMax":     func(a string, others ...string) (string, error) { return quantityExtreme(1, a, others) },

	"print":    func(args ...any) string { return fmt.Sprint(missingAsEmpty(args)...) },
	"println":  func(args ...any) string { return fmt.Sprintln(missingAsEmpty(args)...) },
	"printf":   func(format string, args ...any) string { return fmt.Sprintf(format, missingAsEmpty(args)...) },
	"toString": func(value any) string { return fmt.Sprint(missingAsEmpty([]any{value})...) },
	"html":     func(args ...any) string { return template.HTMLEscaper(missingAsEmpty(args)...) },
	"js":       func(args ...any) string { return template.JSEscaper(missingAsEmpty(args)...) },
	"urlquery": func(args ...any) string { return template.URLQueryEscaper(missingAsEmpty(args)...) },
	"index":    index,
	"dig":      dig,
	"len":      length,
	"semver":   parseVersion,
	"image":    parseImage,

	// With slashes on every system, so that render and the webhook agree.
	"osBase": path.Base, "osDir": path.Dir, "osClean": path.Clean, "osExt": path.Ext, "osIsAbs": path.IsAbs,

	"eq": func(a, b any, others ...any) bool {
		return equal(a, b) || slices.ContainsFunc(others, func(c any) bool { return equal(a, c) })
	},
	"ne": func(a, b any) bool { return !equal(a, b) },
	"lt": ordered(func(order int) bool { return order < 0 }),
	"le": ordered(func(order int) bool { return order <= 0 }),
	"gt": ordered(func(order int) bool { return order > 0 }),
	"ge": ordered(func(order int) bool { return order >= 0 }),

	"keys": func(dicts ...map[string]any) []string {
		var keys []string
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	},
	"values": func(dict map[string]any) []any {
		var values []any
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			values = append(values, dict[key])
		}
		return values
	},
}

func missingAsEmpty(args []any) []any {
	for i, arg := range args {
		if arg == nil {
			args[i] = ""
		}
	}
	return args
}

// index gives nothing for a key or a position that is missing.
func index(value any, keys ...any) (any, error) {
	for _, key := range keys {
		var found reflect.Value
		switch holder := reflect.ValueOf(value); holder.Kind() {
		case reflect.Invalid:
			return nil, nil // Whatever is looked up in a missing value is missing too.
		case reflect.Map:
			text, _ := scalarText(key)
			found = holder.MapIndex(reflect.ValueOf(text))
		case reflect.Slice:
			at, ok := toFloat(key)
			if !ok {
				return nil, errors.New("a list is indexed by a number")
			}
			if at >= 0 && at < float64(holder.Len()) {
				found = holder.Index(int(at))
			}
		default:
			return nil, errors.New("only a map or a list can be indexed")
		}
		value = nil
		if found.IsValid() {
			value = found.Interface()
		}
	}
	return value, nil
}

// dig takes keys, a fallback and a map. It gives the fallback wherever the way ends early.
func dig(args ...any) (any, error) {
	last := len(args) - 1
	if last < 2 {
		return nil, errors.New("it takes at least one key, a fallback and a map")
	}
	found, err := index(args[last], args[:last-1]...)
	if found == nil {
		return args[last-1], err
	}
	return found, err
}

func length(value any) (int, error) {
	switch holder := reflect.ValueOf(value); holder.Kind() {
	case reflect.Invalid:
		return 0, nil
	case reflect.Map, reflect.Slice, reflect.String:
		return holder.Len(), nil
	default:
		return 0, errors.New("only a map, a list or a string has a length")
	}
}

func toFloat(value any) (float64, bool) {
	switch number := reflect.ValueOf(value); {
	case number.CanInt():
		return float64(number.Int()), true
	case number.CanUint():
		return float64(number.Uint()), true
	case number.CanFloat():
		return number.Float(), true
	}
	return 0, false
}

// compare orders numbers, whatever their Go types, and strings. A missing value is 0 or "".
func compare(a, b any) (order int, ok bool) {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	if x.CanInt() && y.CanInt() {
		return cmp.Compare(x.Int(), y.Int()), true
	}
	numberA, isNumberA := toFloat(a)
	numberB, isNumberB := toFloat(b)
	if (isNumberA || a == nil) && (isNumberB || b == nil) {
		return cmp.Compare(numberA, numberB), true
	}
	textA, isTextA := a.(string)
	textB, isTextB := b.(string)
	return strings.Compare(textA, textB), (isTextA || a == nil) && (isTextB || b == nil)
}

// equal does not take a missing number for 0: an absent runAsUser is not root.
func equal(a, b any) bool {
	if a == nil || b == nil {
		return (a == nil || a == "") && (b == nil || b == "")
	}
	if order, ok := compare(a, b); ok {
		return order == 0
	}
	return reflect.DeepEqual(a, b)
}

func ordered(holds func(order int) bool) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		order, ok := compare(a, b)
		if !ok {
			return false, errors.New("it compares two numbers or two strings: convert with int, or use quantityCompare")
		}
		return holds(order), nil
	}
}
