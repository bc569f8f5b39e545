package compute

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Compiler compiles the expressions of one base template, and counts them against that template's
// limits. It belongs to one goroutine, and nothing that it returns refers to it.
type Compiler struct {
	// Functions are what an expression may call. Nil stands for the standard functions.
	Functions *Functions
	// MissingKeyFails makes it an error to read a key that is not there.
	MissingKeyFails bool

	expressions int // how many expressions were offered, including those that failed
	codeBytes   int // how many bytes of code they held
	failures    int // how many of them did not parse

	readsDefaults bool
}

// Expression is one compiled Go template. It does not change once compiled, and is safe for
// concurrent use.
type Expression struct {
	functions       *Functions
	missingKeyFails bool
	// parsed is nil if text is set.
	parsed  *template.Template
	text    string
	outline outline
	// machines holds idle machines. They keep nothing from the runs that they served.
	machines sync.Pool
}

const templateName = "text"

// IsExpression reports whether text holds anything to compute.
func IsExpression(text string) bool { return strings.Contains(text, "{{") }

// Compile checks the syntax, the functions and the names of the inputs.
func (c *Compiler) Compile(text string) (*Expression, error) {
	if err := c.admit(text); err != nil {
		return nil, err
	}
	e := &Expression{functions: c.Functions, missingKeyFails: c.MissingKeyFails, parsed: template.New(templateName)}
	if err := e.parse(text, maxSuggestions-c.failures); err != nil {
		c.failures++
		return nil, err
	}
	c.readsDefaults = c.readsDefaults || slices.ContainsFunc(e.outline.paths, inputPath.needsDefaults)
	if len(text) <= maxReparsedBytes {
		e.parsed, e.text = nil, text
	}
	return e, nil
}

// maxReparsedBytes is the longest text that each machine parses for itself. Parsed, even the shortest
// takes 2 KB, and most of a large cluster's expressions are idle.
const maxReparsedBytes = 512

// copyOfTemplate returns a template to which a machine may bind its functions.
func (e *Expression) copyOfTemplate() (*template.Template, error) {
	if e.parsed != nil {
		return e.parsed.Clone()
	}
	again := &Expression{functions: e.functions, parsed: template.New(templateName)}
	return again.parsed, again.parse(e.text, 0)
}

// machine is a copy of the template whose functions are bound to one run at a time. Everything that
// a run writes is here, and not in the Expression.
type machine struct {
	template *template.Template
	budget   *Budget
	depth    int
	out      strings.Builder
	parents  spareMaps
	// hold, if set, keeps a printed value and returns what stands for it in the output.
	hold func(printed) string
}

func (e *Expression) machine() (*machine, error) {
	if m, ok := e.machines.Get().(*machine); ok {
		return m, nil
	}
	m := &machine{}
	clone, err := e.copyOfTemplate()
	if err != nil {
		return nil, err
	}
	functions := template.FuncMap{printName: m.print, rangeName: m.ranging, spendName: m.spend, enterName: m.enter}
	for name := range e.outline.functions {
		f := e.functions.lookup(name)
		if f == standard()["fail"] {
			f = &function{value: reflect.ValueOf(e.fail)}
		}
		if f != nil {
			functions[name] = func(args ...any) (any, error) { return f.call(m.budget, args) }
		}
	}
	m.template = clone.Funcs(functions)
	if e.missingKeyFails {
		m.template.Option("missingkey=error")
	}
	return m, nil
}

// run gives the template its own copy of the inputs, so that no function can change anything that
// outlives the run.
func (e *Expression) run(inputs []input, budget *Budget, hold func(printed) string) (string, error) {
	if err := budget.Spend(e.outline.steps); err != nil {
		return "", err
	}
	if e.outline.onlyPrints && hold == nil && inputs[0].value.Kind() == jsontree.String {
		text := inputs[0].value.Text() // A string prints as itself, so the template need not run.
		return text, budget.print(len(text))
	}
	m, err := e.machine()
	if err != nil {
		return "", err
	}
	defer e.putAway(m)
	data, err := dataOf(e.outline, inputs, budget, &m.parents)
	if err != nil {
		return "", err
	}
	m.budget, m.hold, m.depth = budget, hold, 0
	err = m.template.Execute(m, data)
	if limit, ok := errors.AsType[*LimitError](err); ok {
		return "", limit
	}
	if err != nil {
		return "", executionError(err)
	}
	return m.out.String(), nil
}

func (e *Expression) putAway(m *machine) {
	m.budget, m.hold = nil, nil
	m.out.Reset()
	m.parents.reset()
	e.machines.Put(m)
}

func (m *machine) Write(text []byte) (int, error) {
	if err := m.budget.print(len(text)); err != nil {
		return 0, err
	}
	if m.hold != nil && closesEmptyValue(m.out.String(), text) {
		m.out.WriteString(emptyMarker)
	}
	return m.out.Write(text)
}

// print is the last command of every action that prints, and lets only scalars through.
func (m *machine) print(quoted bool, value any) (string, error) {
	text, ok := scalarText(value)
	if !ok {
		return "", errors.New("a map or a list cannot be printed: range over it, or use toJson or join")
	}
	if m.hold == nil {
		return text, nil
	}
	return m.hold(printed{text: text, quoted: quoted}), m.budget.print(len(text))
}

// ranging sees the value of every range action. It pays for sorting a map's keys, and refuses at once
// a count that the budget could never pay for.
func (m *machine) ranging(value any) (any, error) {
	switch v := value.(type) {
	case string:
		return nil, errors.New("cannot range over a string: split it with splitList")
	case float64, bool:
		return nil, errors.New("cannot range over a fraction or a boolean: give it a list, a map or a count")
	case int, int64:
		if count, _ := toFloat(v); count > float64(m.budget.Left()) {
			return nil, m.budget.exhaust()
		}
	case map[string]any:
		return value, m.budget.Spend(stepsToSort(v))
	case map[string]string:
		return value, m.budget.Spend(stepsToSort(v))
	}
	return value, nil
}

func stepsToSort[V any](members map[string]V) (steps int) {
	for key := range members {
		steps += 1 + len(key)/bytesPerStep
	}
	return steps
}

func (m *machine) spend(steps int) (string, error) { return "", m.budget.Spend(steps) }

// enter is called as a named template starts, and with the negative as it ends.
func (m *machine) enter(levels int) (string, error) {
	m.depth += levels
	if m.depth > maxCallDepth {
		return "", errDepth
	}
	return "", nil
}

var framing = regexp.MustCompile(`^template: \w+:(\d+)(?::\d+)?: (?:executing "[^"]*" )?|at <_\w+[^>]*>: error calling _\w+: `)

// withoutFraming takes the template package's framing out of an error, and keeps it short.
func withoutFraming(err error) error {
	const longest = 300
	text := framing.ReplaceAllStringFunc(err.Error(), func(frame string) string {
		if line := framing.FindStringSubmatch(frame)[1]; line != "" && line != "1" {
			return "line " + line + ": "
		}
		return ""
	})
	text = strings.Replace(text, "nil pointer evaluating interface {}.", "a missing value has no field ", 1)
	text = excerpt.Of(text, longest)
	return errors.New(text)
}

// scalarText returns a value as it prints, or false for a map or a list.
func scalarText(value any) (string, bool) {
	switch v := value.(type) {
	case nil:
		return "", true
	case string:
		return v, true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case fmt.Stringer:
		return v.String(), true
	}
	if _, number := toFloat(value); number || value == true || value == false {
		return fmt.Sprint(value), true
	}
	return "", false
}

// ReadsOnly reports whether an expression reads no inputs but these.
func ReadsOnly(text string, allowed ...string) bool {
	if new(Compiler).admit(text) != nil {
		return false
	}
	e := &Expression{parsed: template.New(templateName)}
	_ = e.parse(text, 0) // The paths are found whatever else is wrong.
	return !slices.ContainsFunc(e.outline.paths, func(path inputPath) bool { return !slices.Contains(allowed, path.keys[0]) })
}

// KeysRead returns the keys that an expression reads at the top of one input, or that it may read all.
func KeysRead(text, root string) (keys []string, all bool) {
	if new(Compiler).admit(text) != nil {
		return nil, true
	}
	e := &Expression{parsed: template.New(templateName)}
	_ = e.parse(text, 0) // The paths are found whatever else is wrong.
	for _, path := range e.outline.paths {
		switch {
		case path.keys[0] != root:
		case len(path.keys) == 1:
			return nil, true
		default:
			keys = append(keys, path.keys[1])
		}
	}
	return keys, false
}
