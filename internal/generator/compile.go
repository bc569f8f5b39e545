package generator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const (
	maxNesting = 8
	// compileSteps is for the sets that are worked out once, when the template changes.
	compileSteps = 4 * compute.MaxSteps
)

// ConfigMap is a source of one parameter set.
type ConfigMap struct {
	Labels map[string]string
	Data   *jsontree.Node
}

// Compiler checks generators, and works out the sets that do not depend on the request.
type Compiler struct {
	// Expressions is nil for a template without goTemplate.
	Expressions *compute.Compiler
	// Schema is one generator's.
	Schema     *schema.Schema
	Cluster    *jsontree.Node
	ConfigMaps []ConfigMap // by name
	ForTenant  bool
	Custom     func(name string, config *jsontree.Node) ([]*jsontree.Node, error)
	// Overlay compiles a generator's own template, and returns its number.
	Overlay func(path []string, template *jsontree.Node) int

	problems []schema.Problem
	outside  []*jsontree.Node
	budget   *compute.Budget
}

// Generators are a template's compiled generators.
type Generators struct {
	// Outside are the sets that came from outside the template, which its revision must follow.
	Outside []*jsontree.Node

	table *Table // if no request can change it
	parts []generator
}

// Compile takes the list of generators, at which the problems' paths start.
func (c Compiler) Compile(written *jsontree.Node) (*Generators, []schema.Problem) {
	c.budget = compute.NewBudget(context.Background(), compileSteps)
	g := &Generators{}
	fixed := true
	for i, item := range written.Items() {
		part, varies := c.generator(item, []string{strconv.Itoa(i)}, false)
		g.parts, fixed = append(g.parts, part), fixed && !varies
	}
	if g.Outside = c.outside; fixed && len(c.problems) == 0 {
		table, err := g.Table(c.budget, compute.Scope{})
		if err != nil {
			c.report(nil, "%v", err)
			return g, c.problems
		}
		g.table, g.parts = indexed(table.Sets), nil
	}
	return g, c.problems
}

// Table returns the sets for one request.
func (g *Generators) Table(budget *compute.Budget, scope compute.Scope) (*Table, error) {
	if g.table != nil {
		return g.table, nil
	}
	all, err := each(g.parts, run{budget, scope})
	sets := slices.Concat(all...)
	if err == nil && len(sets) > maxSets {
		err = errTooMany
	}
	return &Table{Sets: sets}, err
}

func (c *Compiler) report(path []string, format string, args ...any) {
	c.problems = append(c.problems, schema.Problem{Path: slices.Clone(path), Message: fmt.Sprintf(format, args...)})
}

func nothing(run) ([]Set, error) { return nil, nil }

var kinds = []string{"list", "configMaps", "cluster", "namespace", "matrix", "merge", "custom"}

// generator's second says that a matrix's values are in scope. It reports whether the sets can
// vary: with the request, or with those values.
func (c *Compiler) generator(written *jsontree.Node, path []string, second bool) (generate generator, varies bool) {
	before := len(c.problems)
	if len(path) > 1 { // the API server does not look inside nested ones
		for _, problem := range c.Schema.Check(written, schema.CheckOptions{}) {
			c.report(slices.Concat(path, problem.Path), "%s", problem.Message)
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return written.Get(kind).IsNull() })
	switch {
	case len(c.problems) > before:
		return nothing, false
	case len(path) > 3*maxNesting:
		c.report(path, "is over the limit of %d nested generators: flatten them", maxNesting)
		return nothing, false
	case len(chosen) != 1:
		c.report(path, "must have exactly one of %s", strings.Join(kinds, ", "))
		return nothing, false
	}
	generate, varies = c.source(chosen[0], written.Get(chosen[0]), append(slices.Clip(path), chosen[0]), second)
	if selector := written.Get("selector"); !selector.IsNull() {
		compiled := c.selector(selector, append(slices.Clip(path), "selector"), second)
		generate, varies = selecting(generate, compiled), varies || compiled.partial != nil
	}
	if template := written.Get("template"); !template.IsNull() {
		generate = withOverlay(generate, c.Overlay(append(slices.Clip(path), "template"), template))
	}
	if varies || len(c.problems) > before {
		return generate, varies
	}
	sets, err := generate(run{c.budget, compute.Scope{Other: c.surroundings}})
	if err != nil {
		c.report(path, "%v", err)
	}
	return func(run) ([]Set, error) { return sets, nil }, false
}

func (c *Compiler) surroundings(root string) (*jsontree.Node, error) {
	if root != "cluster" {
		return nil, errors.New("." + root + " is not known yet")
	}
	return c.Cluster, nil
}

func (c *Compiler) source(kind string, written *jsontree.Node, path []string, second bool) (generator, bool) {
	switch kind {
	case "list":
		var elements []value
		for i, element := range written.Get("elements").Items() {
			elements = append(elements, c.value(element, append(path, "elements", strconv.Itoa(i)), second))
		}
		return list(elements), slices.ContainsFunc(elements, func(v value) bool { return v.partial != nil })
	case "cluster", "namespace":
		return surroundings(kind), kind == "namespace"
	case "configMaps":
		return c.configMaps(written.Get("selector"), path, second)
	case "custom":
		sets, err := c.Custom(written.Get("name").Text(), written.Get("config"))
		if err != nil {
			c.report(path, "%v", err)
		}
		elements := make([]value, len(sets))
		for i, set := range sets {
			elements[i].node = set
		}
		c.outside = append(c.outside, sets...)
		return list(elements), false
	}
	return c.combination(kind, written, path, second)
}

func (c *Compiler) combination(kind string, written *jsontree.Node, path []string, second bool) (generator, bool) {
	var parts []generator
	var variations []bool
	for i, item := range written.Get("generators").Items() {
		part, varies := c.generator(item, slices.Concat(path, []string{"generators", strconv.Itoa(i)}), second || kind == "matrix" && i > 0)
		parts, variations = append(parts, part), append(variations, varies)
	}
	var keys []string
	for _, key := range written.Get("mergeKeys").Items() {
		keys = append(keys, key.Text())
	}
	varies := slices.Contains(variations, true)
	switch {
	case kind == "matrix" && len(parts) != 2:
		c.report(path, "takes exactly two generators, and has %d: nest a matrix for more", len(parts))
	case kind == "matrix":
		// The second may vary with the first's values alone, which are fixed.
		return matrix(parts[0], parts[1]), variations[0] || variations[1] && (second || readsRequest(written.Get("generators").Items()[1]))
	case len(parts) < 2 || len(keys) == 0:
		c.report(path, "takes mergeKeys and at least two generators")
	default:
		return merge(keys, parts), varies
	}
	return nothing, false
}

// readsRequest errs toward true, which only means that the sets are worked out for each request.
func readsRequest(written *jsontree.Node) bool {
	if compute.IsComputed(written) {
		return !compute.ReadsOnly(written.Text(), "params", "cluster")
	}
	for _, member := range written.Members() {
		if member.Key == "namespace" && member.Value.Kind() == jsontree.Object || member.Key != "template" && readsRequest(member.Value) {
			return true
		}
	}
	return slices.ContainsFunc(written.Items(), readsRequest)
}

func (c *Compiler) configMaps(written *jsontree.Node, path []string, second bool) (generator, bool) {
	if c.ForTenant {
		c.report(path, "is for cluster templates only, since the ConfigMaps are Undercoat's: use a list")
		return nothing, false
	}
	selector, all := c.selector(written, append(slices.Clip(path), "selector"), second), c.ConfigMaps
	pick := func(computed *jsontree.Node, every bool) (sets []Set) {
		terms := termsOf(written, computed)
		for _, configMap := range all {
			if every || terms.hold(func(key string) (string, bool) {
				value, found := configMap.Labels[key]
				return value, found
			}) {
				sets = append(sets, Set{Values: configMap.Data})
			}
		}
		return sets
	}
	for _, set := range pick(written, selector.partial != nil) {
		c.outside = append(c.outside, set.Values)
	}
	return func(r run) ([]Set, error) {
		computed, err := selector.in(r)
		return pick(computed, false), errors.Join(err, r.budget.Spend(len(all)/8))
	}, selector.partial != nil
}

func (c *Compiler) selector(written *jsontree.Node, path []string, second bool) value {
	for i, term := range written.Get("matchExpressions").Items() {
		operator, values := term.Get("operator").Text(), term.Get("values").Len()
		if (operator != "In" && operator != "NotIn" || values == 0) && (operator != "Exists" && operator != "DoesNotExist" || values > 0) {
			c.report(slices.Concat(path, []string{"matchExpressions", strconv.Itoa(i)}), "needs In or NotIn with values, or Exists or DoesNotExist without")
		}
	}
	return c.value(written, path, second)
}

func (c *Compiler) value(written *jsontree.Node, path []string, second bool) value {
	if !second || c.Expressions == nil {
		return value{node: written}
	}
	partial, problems := c.Expressions.CompilePartial(written, kube.TextShape(), func(at []string) string { return strings.Join(slices.Concat(path, at), ".") })
	for _, problem := range problems {
		c.report(slices.Concat(path, problem.Path), "%s", problem.Message)
	}
	return value{written, partial}
}
