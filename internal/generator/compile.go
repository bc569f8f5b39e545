package generator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

const (
	maxNesting = 8
	// keysPerLevel is what one level of nesting adds to a path, as in matrix.generators.0.
	keysPerLevel = 3
	// compileSteps is for the sets that are worked out once, when the template changes.
	compileSteps = 4 * compute.MaxSteps
)

// ConfigMap is a source of one parameter set.
type ConfigMap struct {
	Labels map[string]string
	Data   *jsontree.Node
}

// Compiler checks generators, and works out the sets that do not depend on the request. What it
// returns refers neither to it nor to its callbacks.
//
// Requests share the trees that it is given, so those must be frozen or built, and not lazily parsed.
type Compiler struct {
	// Expressions is nil for a template without goTemplate.
	Expressions *compute.Compiler
	// Schema describes one generator.
	Schema *schema.Schema
	// Cluster is the value of .cluster.
	Cluster *jsontree.Node
	// ConfigMaps are those that the configMaps generator chooses from, in the order of their names.
	ConfigMaps []ConfigMap
	// ReadConfigMap returns the data for a configMap generator. If there is none, it has reported why.
	ReadConfigMap func(path []string, key types.NamespacedName) *jsontree.Node
	// ForTenant reports that the template is a tenant's, which may read no ConfigMap.
	ForTenant bool
	// MaxSize is the Size beyond which the work stops with a problem, or 0 for no limit.
	MaxSize int
	// Custom calls a program's own generator.
	Custom func(name string, config *jsontree.Node) ([]*jsontree.Node, error)
	// Overlay compiles a generator's own template, and returns its number.
	Overlay func(path []string, template *jsontree.Node) int

	problems []schema.Problem
	outside  []*jsontree.Node
	size     *size
	// spareBudget is for the sets that could as well be left to each request.
	budget, spareBudget *compute.Budget
}

// Generators are a template's compiled generators. They do not change once compiled, and are safe
// for concurrent use.
type Generators struct {
	// Outside are the sets that came from outside the template, which its revision must follow.
	Outside []*jsontree.Node
	// Size is how many bytes the sets and their indexes take, beside the JSON that they were written in.
	Size int

	// table holds the sets if no request can change them. Otherwise parts make them for each request.
	table *Table
	parts []generator
	// readsObject says that an expression in them reads the object.
	readsObject bool
}

// Compile compiles a list of generators. The paths of the problems start at the list.
func (c Compiler) Compile(written *jsontree.Node) (*Generators, []schema.Problem) {
	c.budget, c.spareBudget = compute.NewBudget(context.Background(), compileSteps), compute.NewBudget(context.Background(), compute.MaxSteps)
	c.size = &size{limit: c.MaxSize}
	g := &Generators{readsObject: readsObject(written)}
	anyVaries := false
	for i, item := range written.Items() {
		part, varies := c.generator(item, []string{strconv.Itoa(i)}, false)
		g.parts = append(g.parts, part)
		anyVaries = anyVaries || varies
	}
	g.Outside, g.Size = c.outside, c.size.bytes
	if anyVaries || len(c.problems) > 0 {
		return g, c.problems
	}
	table, err := g.Table(c.budget, compute.Scope{})
	if err != nil {
		c.report(nil, "%v", err)
		return g, c.problems
	}
	return &Generators{Outside: c.outside, Size: g.Size, table: table}, nil
}

// Table returns the sets for one request. Other requests may get the same table, so the caller must
// not change it.
func (g *Generators) Table(budget *compute.Budget, scope compute.Scope) (*Table, error) {
	if g.table != nil {
		return g.table, nil
	}
	all, err := each(g.parts, run{budget: budget, scope: scope})
	if err != nil {
		return nil, err
	}
	table := &Table{sets: chainOf(all), readsObject: g.readsObject}
	if table.Len() > maxSets {
		return nil, errTooMany
	}
	return table, nil
}

func (c *Compiler) report(path []string, format string, args ...any) {
	c.problems = append(c.problems, schema.Problem{Path: slices.Clone(path), Message: fmt.Sprintf(format, args...)})
}

var kinds = []string{"list", "configMaps", "configMap", "cluster", "namespace", "matrix", "merge", "custom"}

// generator compiles one generator with its selector and its template. hasParams says that it is
// within the second generator of a matrix, where .params holds the values of the first. The sets vary
// if they depend on the request or on those values. If they do not, they are worked out here, once.
func (c *Compiler) generator(written *jsontree.Node, path []string, hasParams bool) (generate generator, varies bool) {
	before := len(c.problems)
	if before >= schema.MaxProblems {
		return none, false
	}
	c.size.bytes += bytesPerGenerator
	if len(path) > 1 {
		// This generator is nested, and the API server checks only the outermost against the schema.
		for _, problem := range c.Schema.Check(written, schema.CheckOptions{}) {
			c.report(slices.Concat(path, problem.Path), "%s", problem.Message)
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return written.Get(kind).IsNull() })
	switch {
	case len(c.problems) > before:
		return none, false
	case len(path) > keysPerLevel*maxNesting:
		c.report(path, "is over the limit of %d nested generators: flatten them", maxNesting)
		return none, false
	case len(chosen) != 1:
		c.report(path, "must have exactly one of %s", strings.Join(kinds, ", "))
		return none, false
	}
	generate, varies = c.source(chosen[0], written.Get(chosen[0]), append(slices.Clip(path), chosen[0]), hasParams)
	if selector := written.Get("selector"); !selector.IsNull() {
		compiled := c.selector(selector, append(slices.Clip(path), "selector"), hasParams)
		generate = selecting(generate, compiled)
		varies = varies || compiled.isComputed()
	}
	if template := written.Get("template"); !template.IsNull() {
		generate = withOverlay(generate, c.Overlay(append(slices.Clip(path), "template"), template))
	}
	if varies || len(c.problems) > before {
		return generate, varies
	}
	once, err := c.workOut(generate, c.budget)
	if err != nil {
		c.report(path, "%v", err)
		return none, false
	}
	return once, false
}

// workOut runs a generator now, and returns one that gives the same sets, indexed, to every request.
func (c *Compiler) workOut(generate generator, budget *compute.Budget) (generator, error) {
	sets, err := generate(run{budget: budget, scope: compute.Scope{Other: c.clusterOnly}, size: c.size})
	if err != nil {
		return nil, err
	}
	return fixed(sets), addIndexes(sets, c.size)
}

// clusterOnly provides the inputs while a template is compiled, when only the cluster is known.
func (c *Compiler) clusterOnly(root string) (*jsontree.Node, error) {
	if root != "cluster" {
		return nil, errors.New("." + root + " is not known yet")
	}
	return c.Cluster, nil
}

// source compiles the part of a generator that makes its sets, and reports whether they vary.
func (c *Compiler) source(kind string, written *jsontree.Node, path []string, hasParams bool) (generator, bool) {
	switch kind {
	case "list":
		var elements []value
		for i, element := range written.Get("elements").Items() {
			elements = append(elements, c.value(element, append(path, "elements", strconv.Itoa(i)), hasParams))
		}
		return fromElements(elements), slices.ContainsFunc(elements, value.isComputed)
	case "cluster", "namespace":
		return fromInput(kind), kind == "namespace"
	case "configMaps":
		return c.configMaps(written.Get("selector"), path, hasParams)
	case "configMap":
		return c.configMap(written, path), false
	case "custom":
		return c.custom(written, path), false
	case "matrix":
		return c.matrix(written, path, hasParams)
	default:
		return c.merge(written, path, hasParams)
	}
}

// custom calls a program's generator now, so that no request has to.
func (c *Compiler) custom(written *jsontree.Node, path []string) generator {
	sets, err := c.Custom(written.Get("name").Text(), written.Get("config"))
	if err != nil {
		c.report(path, "%v", err)
	}
	elements := make([]value, len(sets))
	for i, set := range sets {
		elements[i].node = set
	}
	c.outside = append(c.outside, sets...)
	return fromElements(elements)
}

// nested compiles the generators within a matrix or a merge, and reports for each whether it varies.
func (c *Compiler) nested(kind string, written *jsontree.Node, path []string, hasParams bool) (parts []generator, varies []bool) {
	for i, item := range written.Get("generators").Items() {
		at := slices.Concat(path, []string{"generators", strconv.Itoa(i)})
		part, partVaries := c.generator(item, at, hasParams || kind == "matrix" && i > 0)
		parts = append(parts, part)
		varies = append(varies, partVaries)
	}
	return parts, varies
}

func (c *Compiler) matrix(written *jsontree.Node, path []string, hasParams bool) (generator, bool) {
	parts, varies := c.nested("matrix", written, path, hasParams)
	if len(parts) != 2 {
		c.report(path, "takes exactly two generators, and has %d: nest a matrix for more", len(parts))
		return none, false
	}
	first, second := written.Get("generators").Items()[0], written.Get("generators").Items()[1]
	// A second generator that varies only with the values of the first does not make the matrix vary.
	// It does if it reads the request, or if an outer matrix adds to those values.
	secondVaries := varies[1] && (hasParams || readsRequest(second))
	forEachRow := varies[1] && readsRows(first, second)
	if varies[0] && varies[1] && !secondVaries && !forEachRow && !anyExpression(second.With("template", nil), readsRequestInput) {
		// The second computes values, but from nothing that a request changes. If it fails, it is left
		// to fail in the requests that have a row for it.
		if once, err := c.workOut(parts[1], c.spareBudget); err == nil {
			parts[1] = once
		}
	}
	return matrix(parts[0], parts[1], forEachRow), varies[0] || secondVaries
}

func (c *Compiler) merge(written *jsontree.Node, path []string, hasParams bool) (generator, bool) {
	parts, varies := c.nested("merge", written, path, hasParams)
	var keys []string
	for _, key := range written.Get("mergeKeys").Items() {
		keys = append(keys, key.Text())
	}
	if len(parts) < 2 || len(keys) == 0 {
		c.report(path, "takes mergeKeys and at least two generators")
		return none, false
	}
	return merge(keys, parts), slices.Contains(varies, true)
}

func (c *Compiler) configMaps(written *jsontree.Node, path []string, hasParams bool) (generator, bool) {
	if c.ForTenant {
		c.report(path, "is for cluster templates only, since the ConfigMaps are Undercoat's: use a list")
		return none, false
	}
	selector := c.selector(written, append(slices.Clip(path), "selector"), hasParams)
	// The revision follows every ConfigMap that could be selected, and a computed selector could select any.
	var plainTerms terms
	if !selector.isComputed() {
		plainTerms = termsOf(written, written)
	}
	c.outside = append(c.outside, dataOf(c.ConfigMaps, plainTerms)...)
	return fromConfigMaps(c.ConfigMaps, selector), selector.isComputed()
}

func (c *Compiler) selector(written *jsontree.Node, path []string, hasParams bool) value {
	for i, term := range written.Get("matchExpressions").Items() {
		if !isValidTerm(term) {
			c.report(slices.Concat(path, []string{"matchExpressions", strconv.Itoa(i)}), "needs In or NotIn with values, or Exists or DoesNotExist without")
		}
	}
	return c.value(written, path, hasParams)
}

// value compiles the expressions in an element or a selector. Outside the second generator of a
// matrix, {{ }} is plain text.
func (c *Compiler) value(written *jsontree.Node, path []string, hasParams bool) value {
	if !hasParams || c.Expressions == nil {
		return value{node: written}
	}
	partial, problems := c.Expressions.CompilePartial(written, kube.TextShape(), func(at []string) string { return strings.Join(slices.Concat(path, at), ".") })
	for _, problem := range problems {
		c.report(slices.Concat(path, problem.Path), "%s", problem.Message)
	}
	return value{written, partial}
}
