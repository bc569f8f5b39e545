package templates

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

var errNoSets = errors.New("its generators leave no parameter set for this object: check their selectors, or name another template")

func (a *admission) choice() (generator.Choice, error) {
	choice, err := generator.ParseChoice(a.object.At("metadata", "annotations", v1alpha1.ParamsAnnotation).Text())
	if err != nil {
		return nil, fmt.Errorf("the annotation %s %w", v1alpha1.ParamsAnnotation, err)
	}
	return choice, nil
}

// table returns a unit's parameter sets for this object.
func (p *pass) table(u *unit) (*generator.Table, error) {
	if table := p.tables[u.generators]; table != nil {
		return table, nil
	}
	table, err := u.generators.Table(p.session().Budget, compute.Scope{Object: p.asSeen(p.object), Other: p.surroundings})
	if err != nil {
		return nil, blameOn(u, fmt.Errorf("spec.generators: %w", err))
	}
	if p.tables == nil {
		p.tables = map[*generator.Generators]*generator.Table{}
	}
	p.tables[u.generators] = table
	return table, nil
}

// hasSets reports whether every generator list in the template leaves a set.
func (p *pass) hasSets(t *template) (bool, error) {
	for _, u := range t.merges {
		if u.generators != nil && (!u.audit || !t.changes()) {
			if table, err := p.table(u.unit); err == nil && len(table.Sets) == 0 {
				return false, nil
			} else if compute.IsFinal(err) && !t.match.ignoresFailure() && t.changes() {
				return false, err
			}
		}
	}
	return true, nil // any other error comes again when a set is picked
}

// pick returns the unit's parameter set, or an empty one if it has no generators.
func (p *pass) pick(u *unit) (*generator.Set, error) {
	if u.generators == nil {
		return &generator.Set{}, nil
	}
	table, err := p.table(u)
	if err != nil {
		return nil, err
	}
	if len(table.Sets) == 0 {
		return nil, blameOn(u, errNoSets)
	}
	choice, err := p.choice()
	if err != nil {
		return nil, err
	}
	set, err := table.Pick(choice)
	if err != nil {
		return nil, blameOn(u, err)
	}
	return set, nil
}

// checkChoice refuses a key that none of the object's templates knows, which is likely a typo.
func (p *pass) checkChoice() error {
	if p.object.At("metadata", "annotations", v1alpha1.ParamsAnnotation) == nil {
		return nil
	}
	if _, owned := kube.ControllerOf(p.object); owned && (p.kind != kube.Pod || p.excused) {
		return nil // its controller copied the annotation
	}
	choice, err := p.choice()
	if err != nil {
		return err
	}
	// A template that was skipped, or that matched only on an earlier pass, is one of its templates too.
	all := p.appliedEarlier()
	for _, t := range p.inForce() {
		all = append(all, t.template)
	}
	for t := range p.skipped {
		all = append(all, t)
	}
	var tables []*generator.Table
	for _, t := range all {
		for _, u := range slices.Concat(t.merges, t.patches) {
			if u.generators == nil {
				continue
			}
			if table, err := p.table(u.unit); err == nil {
				tables = append(tables, table)
			}
		}
	}
	for _, pair := range choice {
		if !slices.ContainsFunc(tables, func(t *generator.Table) bool { return t.Knows(pair.Key) }) {
			return unknownKey(pair.Key, tables)
		}
	}
	return nil
}

func unknownKey(key string, tables []*generator.Table) error {
	const most = 20
	var keys []string
	for _, table := range tables {
		keys = append(keys, table.Keys()...)
	}
	slices.Sort(keys)
	cure := "they take no parameters, so delete the annotation"
	if keys = slices.Compact(keys); len(keys) > 0 {
		cure = "choose by " + strings.Join(keys[:min(most, len(keys))], ", ")
	}
	return fmt.Errorf("the annotation %s has the key %.60q, which none of the object's templates knows: %s", v1alpha1.ParamsAnnotation, key, cure)
}

// surroundings returns .cluster, .namespace or .user.
func (a *admission) surroundings(root string) (*jsontree.Node, error) {
	switch root {
	case "cluster":
		return a.catalog.settings.cluster, nil
	case "user":
		user := a.admissionRequest().Get("userInfo")
		return jsontree.NewObject().With("name", user.Get("username")).With("groups", user.Get("groups")), nil
	}
	home, err := a.namespaceMeta()
	if err != nil {
		return nil, err
	}
	if home.node == nil {
		home.node = jsontree.NewObject(
			jsontree.Member{Key: "name", Value: jsontree.NewString(a.homeNamespace())},
			jsontree.Member{Key: "labels", Value: jsontree.FromStringMap(home.labels)},
			jsontree.Member{Key: "annotations", Value: jsontree.FromStringMap(home.annotations).With(kube.LastAppliedAnnotation, nil)})
	}
	return home.node, nil
}
