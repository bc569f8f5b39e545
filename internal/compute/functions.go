package compute

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/Masterminds/sprig/v3"

	"github.com/undercoat-dev/undercoat/internal/suggest"
)

// fromSprig is a list of what is allowed, so that a new release of Sprig adds nothing unseen.
// It has nothing that reads the environment, the network, the clock or randomness, and nothing for
// keys and passwords. Each name brings its must variant along.
var fromSprig = strings.Fields(`
	abbrev abbrevboth trunc trim upper lower title untitle substr repeat trimall trimAll trimSuffix trimPrefix nospace initials
	swapcase snakecase camelcase kebabcase wrap wrapWith contains hasPrefix hasSuffix quote squote cat indent nindent replace plural
	sha1sum sha256sum sha512sum adler32sum toString atoi int64 int float64 seq toDecimal split splitList splitn toStrings until untilStep
	add1 add sub div mod mul add1f addf subf divf mulf biggest max min maxf minf ceil floor round join sortAlpha duration
	default empty coalesce all any compact fromJson toJson toPrettyJson toRawJson ternary deepCopy typeOf typeIs typeIsLike kindOf kindIs
	deepEqual base dir clean ext isAbs b64enc b64dec b32enc b32dec tuple list dict get set unset hasKey pluck pick omit merge mergeOverwrite
	append push prepend first rest last initial reverse uniq without has slice concat dig chunk semverCompare fail
	regexMatch regexFindAll regexFind regexReplaceAll regexReplaceAllLiteral regexSplit regexQuoteMeta urlParse urlJoin`)

// lazy are the template package's own, which must not evaluate all of their arguments.
var lazy = []string{"and", "or", "not"}

// shallow functions take the same time whatever their arguments hold, and make nothing new.
var shallow = strings.Fields(`default empty coalesce all any ternary get hasKey dig unset first last index len typeOf typeIs typeIsLike kindOf kindIs`)

type function struct {
	value    reflect.Value
	shallow  bool
	estimate estimator
	// stores reports that the function puts its later arguments into its first, as set and merge do.
	stores bool
	merges bool
	// prepare, if set, deals with the missing arguments that the function itself cannot take.
	prepare preparer
	// failure, if set, takes the place of the function's own errors, which may quote its arguments.
	failure error
}

var standard = sync.OnceValue(func() map[string]*function {
	all, available := map[string]*function{}, sprig.GenericFuncMap()
	add := func(name, like string, f any, failure error) {
		if f != nil {
			merges := strings.HasPrefix(like, "merge")
			all[name] = &function{
				value: reflect.ValueOf(f), shallow: slices.Contains(shallow, like), estimate: estimators[like],
				stores: like == "set" || merges, merges: merges, prepare: preparers[like], failure: failure,
			}
		}
	}
	for _, name := range fromSprig {
		must := "must" + strings.ToUpper(name[:1]) + name[1:]
		add(name, name, available[name], sprigFailure(name))
		add(must, name, available[must], sprigFailure(name))
	}
	for name, f := range own {
		add(name, name, f, nil)
	}
	return all
})

// Functions are the standard functions and a program's own. Nil has only the standard ones.
type Functions struct{ extra map[string]*function }

var functionName = regexp.MustCompile(`^[a-zA-Z]\w*$`)

// NewFunctions takes functions that return one value, or a value and an error.
func NewFunctions(extra map[string]any) (*Functions, error) {
	f := &Functions{extra: map[string]*function{}}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		value := reflect.ValueOf(extra[name])
		if !functionName.MatchString(name) || !isTemplateFunction(value) {
			return nil, fmt.Errorf("template function %q: give it a name of letters and digits, and return a value, or a value and an error", name)
		}
		f.extra[name] = &function{value: value}
	}
	return f, nil
}

func isTemplateFunction(value reflect.Value) bool {
	if value.Kind() != reflect.Func || value.IsNil() {
		return false
	}
	t := value.Type()
	return t.NumOut() == 1 || t.NumOut() == 2 && t.Out(1) == reflect.TypeFor[error]()
}

func (f *Functions) lookup(name string) *function {
	if f != nil && f.extra[name] != nil {
		return f.extra[name]
	}
	return standard()[name]
}

func (f *Functions) has(name string) bool {
	return f.lookup(name) != nil || slices.Contains(lazy, name)
}

// fixFor says why a function cannot be called, and what to write instead.
func (f *Functions) fixFor(name string) string {
	if _, inSprig := sprig.GenericFuncMap()[name]; inSprig {
		return fmt.Sprintf("the function %q is not available: none may read the environment, network, clock or randomness, or make keys", name)
	}
	if near := suggest.Nearest(name, slices.Sorted(maps.Keys(standard()))); len(near) > 0 {
		return fmt.Sprintf("the function %q does not exist: did you mean %s?", name, strings.Join(near, " or "))
	}
	return fmt.Sprintf("the function %q does not exist: use Sprig's or the quantity functions", name)
}

// call runs the function. It pays first, so that a call that is over the budget takes no memory.
func (f *function) call(budget *Budget, args []any) (any, error) {
	if f.prepare != nil {
		if givesNothing, err := f.prepare(args); givesNothing || err != nil {
			return nil, err
		}
	}
	in, err := f.convert(make([]reflect.Value, 0, 4), args)
	if err != nil {
		return nil, err
	}
	if err := f.pay(budget, args); err != nil {
		return nil, err
	}
	if f.merges {
		// If the target held one map under two keys, the result would depend on the order of the keys.
		for key, child := range args[0].(map[string]any) {
			args[0].(map[string]any)[key] = deepCopy(child)
		}
	}
	if f.stores {
		// The function stores copies, so that no map can come to hold itself.
		for i := 1; i < len(in); i++ {
			if args[i] != nil {
				in[i] = reflect.ValueOf(deepCopy(args[i]))
			}
		}
	}
	result, err := f.invoke(in, args)
	if err != nil && f.failure != nil {
		return nil, f.failure
	}
	if err != nil || f.shallow || f.stores {
		return result, err
	}
	made, err := measure(result)
	if err != nil {
		return nil, err
	}
	return result, budget.spendOn(made.weight())
}

// invoke takes the converted arguments in both forms, and spares the commonest signatures a slow
// call through reflection.
func (f *function) invoke(in []reflect.Value, args []any) (_ any, err error) {
	defer func() {
		// Sprig reports bad arguments this way, and the panic's value may quote them.
		if recover() != nil {
			err = errArguments
		}
	}()
	switch call := f.value.Interface().(type) {
	case func(string) string:
		return call(in[0].String()), nil
	case func(string, string) string:
		return call(in[0].String(), in[1].String()), nil
	case func(string, ...any) string:
		return call(in[0].String(), args[1:]...), nil
	case func(any, ...any) any:
		return call(args[0], args[1:]...), nil
	case func(any, ...any) (any, error):
		return call(args[0], args[1:]...)
	case func(any, any, ...any) bool:
		return call(args[0], args[1], args[2:]...), nil
	}
	out := f.value.Call(in)
	if len(out) == 2 && !out[1].IsNil() {
		return nil, out[1].Interface().(error)
	}
	return out[0].Interface(), nil
}

func (f *function) pay(budget *Budget, args []any) error {
	if f.shallow {
		// A shallow function may still have to hash a long key.
		bytes := 0
		for _, arg := range args {
			text, _ := arg.(string)
			bytes += len(text)
		}
		return budget.Spend(bytes / (8 * bytesPerStep))
	}
	sizes := make([]size, len(args))
	for i, arg := range args {
		if i == 0 && f.stores && !f.merges {
			continue // The function is set, which does not read the map that it adds to.
		}
		measured, err := measure(arg)
		if err != nil {
			return err
		}
		if err := budget.spendOn(measured.weight()); err != nil {
			return err
		}
		sizes[i] = measured
	}
	if f.estimate == nil {
		return nil
	}
	return f.estimate(budget, args, sizes)
}

// convert fits the arguments to the function's types. It returns them as reflect values, and also
// replaces them in args. A missing value becomes the zero of its type.
func (f *function) convert(in []reflect.Value, args []any) ([]reflect.Value, error) {
	t := f.value.Type()
	fixed := t.NumIn()
	if t.IsVariadic() {
		fixed--
	}
	if len(args) < fixed || len(args) > fixed && !t.IsVariadic() {
		return nil, fmt.Errorf("it takes %d arguments, and got %d", fixed, len(args))
	}
	in = slices.Grow(in, len(args))[:len(args)]
	for i, arg := range args {
		want := t.In(min(i, t.NumIn()-1))
		if i >= fixed {
			want = want.Elem()
		}
		var ok bool
		if in[i], ok = convert(arg, want); !ok {
			return nil, fmt.Errorf("argument %d must be of type %s, and is of type %T", i+1, want, arg)
		}
		args[i] = in[i].Interface()
	}
	return in, nil
}

func convert(arg any, want reflect.Type) (reflect.Value, bool) {
	value, converted := reflect.ValueOf(arg), reflect.New(want).Elem()
	switch {
	case arg == nil && want.Kind() == reflect.Map:
		return reflect.MakeMap(want), true
	case arg == nil:
		return converted, true
	case value.Type().AssignableTo(want):
		return value, true
	}
	text, scalar := scalarText(arg)
	switch {
	case scalar && want.Kind() == reflect.String:
		converted.SetString(text)
	case scalar && converted.CanInt():
		number, err := strconv.ParseInt(text, 10, want.Bits())
		converted.SetInt(number)
		return converted, err == nil
	case scalar && converted.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		converted.SetFloat(number)
		return converted, err == nil
	default:
		return converted, false
	}
	return converted, true
}

// deepCopy copies a value that has been measured. Only these types can hold a map that set takes.
func deepCopy(value any) any {
	switch v := value.(type) {
	case map[string]any:
		clone := make(map[string]any, len(v))
		for key, child := range v {
			clone[key] = deepCopy(child)
		}
		return clone
	case []any:
		clone := make([]any, len(v))
		for i, child := range v {
			clone[i] = deepCopy(child)
		}
		return clone
	case [][]any:
		clone := make([]any, len(v))
		for i, child := range v {
			clone[i] = deepCopy(child)
		}
		return clone
	}
	return value
}
