package mutate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

var (
	paramsPath = []string{"metadata", "annotations", v1alpha1.ParamsAnnotation}
	errNoSets  = errors.New("its generators leave no parameter set for this object: check their selectors, or name another template")
	// noParameters is the set of a template without generators. It is only ever read.
	noParameters = &generator.Set{}
)

// parameterPaths returns the annotations that pick the object's parameter sets, nearest first.
func (a *admission) parameterPaths() [][]string {
	switch {
	case a.paramsPaths != nil:
		return a.paramsPaths
	case a.kind == kube.Pod:
		return [][]string{paramsPath, sandboxParamsPath}
	case a.podTemplateAt == nil:
		return [][]string{paramsPath}
	case kube.FollowsSandboxTemplate(a.object):
		return [][]string{paramsPath, a.inPodTemplate(paramsPath), a.inPodTemplate(sandboxParamsPath)}
	}
	return [][]string{paramsPath, a.inPodTemplate(paramsPath)}
}

// parameterChoice returns what the object asks for. Each key has the value of the nearest annotation that gives it.
func (a *admission) parameterChoice() (generator.Choice, error) {
	var choice generator.Choice
	for _, path := range a.parameterPaths() {
		more, err := a.choiceAt(path)
		if err != nil {
			return nil, err
		}
		choice = withMissingKeys(choice, more)
	}
	return choice, nil
}

func (a *admission) choiceAt(path []string) (generator.Choice, error) {
	choice, err := generator.ParseChoice(a.object.At(path...).Text())
	if err != nil && path[len(path)-1] == v1alpha1.SandboxParamsAnnotation {
		// This is Undercoat's copy, so the fault is in the original.
		return nil, fmt.Errorf("the sandbox's annotation %s %w", v1alpha1.ParamsAnnotation, err)
	}
	if err != nil {
		return nil, fmt.Errorf("the annotation %s %w", path[len(path)-1], err)
	}
	return choice, nil
}

// withMissingKeys returns the first choice, with the pairs of the second whose keys it lacks.
func withMissingKeys(first, second generator.Choice) generator.Choice {
	choice := slices.Clip(first)
	for _, pair := range second {
		if !slices.ContainsFunc(first, func(own generator.Pair) bool { return own.Key == pair.Key }) {
			choice = append(choice, pair)
		}
	}
	return choice
}

// parameterTable returns a template's parameter sets for this object.
func (p *pass) parameterTable(template *compile.Template) (*generator.Table, error) {
	if table := p.tables[template.Generators]; table != nil {
		return table, nil
	}
	scope := compute.Scope{Object: p.admission.objectForValues(p.object, template), Other: p.admission.input}
	table, err := template.Generators.Table(p.computeSession().Budget, scope)
	if err != nil {
		return nil, failureOf(template, fmt.Errorf("spec.generators: %w", err))
	}
	if p.tables == nil {
		p.tables = map[*generator.Generators]*generator.Table{}
	}
	p.tables[template.Generators] = table
	return table, nil
}

// pickParameters returns the template's parameter set that the object asks for.
func (p *pass) pickParameters(template *compile.Template) (*generator.Set, error) {
	if template.Generators == nil {
		return noParameters, nil
	}
	table, err := p.parameterTable(template)
	if err != nil {
		return nil, err
	}
	if table.Len() == 0 {
		return nil, failureOf(template, errNoSets)
	}
	choice, err := p.admission.parameterChoice()
	if err != nil {
		return nil, err
	}
	set, err := table.Pick(choice)
	if err != nil {
		return nil, failureOf(template, err)
	}
	return set, nil
}

// checkParams refuses a key in the annotation that none of the object's templates knows, which is
// likely a typo.
func (p *pass) checkParams() error {
	a := p.admission
	if a.podTemplateAt != nil {
		return p.checkSandboxParams()
	}
	if p.object.At(paramsPath...) == nil || len(p.entriesInForce()) == 0 {
		return nil
	}
	// A controller may have copied the annotation from an owner, whose templates do know the key.
	mayBeForOwner := a.kind != kube.Pod || a.ignoredAName || a.stampOf(p.object) != nil
	if _, hasController := kube.ControllerOf(p.object); hasController && mayBeForOwner {
		return nil
	}
	choice, err := a.choiceAt(paramsPath)
	if err != nil {
		return err
	}
	return checkKeys(choice, p.allParameterTables())
}

func checkKeys(choice generator.Choice, tables []*generator.Table) error {
	for _, pair := range choice {
		if !slices.ContainsFunc(tables, func(table *generator.Table) bool { return table.Knows(pair.Key) }) {
			return unknownParameter(pair.Key, tables)
		}
	}
	return nil
}

// allParameterTables also covers the policies that were skipped, or that matched only on an earlier call.
func (p *pass) allParameterTables() []*generator.Table {
	entries := p.admission.appliedEarlier()
	for _, placed := range p.inForce() {
		entries = append(entries, placed.entry)
	}
	tables, _ := p.tablesOf(slices.AppendSeq(entries, maps.Keys(p.admission.skipped)))
	return tables
}

// tablesOf returns the parameter sets of the entries' parts, and whether all could be worked out.
func (p *pass) tablesOf(entries []*catalog.Entry) (tables []*generator.Table, isComplete bool) {
	isComplete = true
	for _, entry := range entries {
		for _, part := range slices.Concat(entry.Merges, entry.Overrides) {
			if part.Template.Generators == nil {
				continue
			}
			if table, err := p.parameterTable(part.Template); err == nil {
				tables = append(tables, table)
			} else {
				isComplete = false
			}
		}
	}
	return tables, isComplete
}

func unknownParameter(key string, tables []*generator.Table) error {
	const most = 20
	var keys []string
	for _, table := range tables {
		keys = append(keys, table.Keys()...)
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	fix := "they take no parameters, so delete the annotation"
	if len(keys) > 0 {
		fix = "choose by " + strings.Join(keys[:min(most, len(keys))], ", ")
	}
	return fmt.Errorf("the annotation %s has the key %.60q, which none of the object's templates knows: %s", v1alpha1.ParamsAnnotation, key, fix)
}
