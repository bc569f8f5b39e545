package kyverno

import (
	"errors"
	"fmt"
	"slices"
)

// Kyverno runs a policy's rules once, in order, and each sees what the earlier ones did. Undercoat selects templates
// on the object as it arrives, merges all of them underneath, runs their overrides in order, and repeats that until
// nothing changes. Steps that touch different fields cannot tell the two apart. The others form a sequence, in which:
//
//   - a step that follows another becomes overrides, since only those run in order;
//   - a test of a field that the sequence writes moves from match to where, which sees the earlier overrides;
//   - a step whose outcome a later step would change in the next round is declined.

// plan is a template before it has a name.
type plan struct {
	rules     []*rule
	kinds     []kind
	operation string
	selection selection
	change    change
	// place counts from 1 among the plans of a sequence that needs several templates, and is otherwise 0.
	place       int
	differences []string
}

// planInOrder returns the plans for a policy's steps, or else the first rule whose place cannot be kept.
func planInOrder(steps []step) ([]plan, *ruleError) {
	var plans []plan
	for _, sequence := range connected(steps, orderMatters) {
		planned, fault := planSequence(sequence)
		if fault != nil {
			return nil, fault
		}
		plans = append(plans, planned...)
	}
	return plans, nil
}

// connected divides a list into the groups that a relation links, and keeps the order within and among them.
func connected[T any](items []T, linked func(earlier, later T) bool) [][]T {
	// Each item has the index of the first item of its group.
	first := make([]int, len(items))
	for later := range items {
		first[later] = later
		for earlier := range later {
			a, b := first[earlier], first[later]
			if a == b || !linked(items[earlier], items[later]) {
				continue
			}
			for i := range later + 1 {
				if first[i] == max(a, b) {
					first[i] = min(a, b)
				}
			}
		}
	}
	groups := make([][]T, len(items))
	for i, item := range items {
		groups[first[i]] = append(groups[first[i]], item)
	}
	return slices.DeleteFunc(groups, func(group []T) bool { return len(group) == 0 })
}

func orderMatters(earlier, later step) bool {
	if !earlier.canMeet(later) || earlier.change.equals(later.change) ||
		earlier.excludesStably(earlier.selection, later.selection) && later.excludesStably(later.selection, earlier.selection) {
		return false
	}
	first, second := earlier.change.writes().fields, later.change.writes().fields
	return overlap(first, second) || later.dependsOn(first) || earlier.dependsOn(second)
}

// dependsOn reports whether the step's conditions or computed values read one of the fields.
func (s step) dependsOn(fields []field) bool {
	return overlap(slices.Concat(s.selection.reads(), s.change.reads()), fields)
}

func planSequence(steps []step) ([]plan, *ruleError) {
	if len(steps) == 1 {
		planned, err := steps[0].planAfter(false, steps[0].holdsBeforeDebugging)
		if err != nil {
			return nil, &ruleError{steps[0].rule, err}
		}
		return []plan{planned}, nil
	}
	var written []field
	for i := range steps {
		written = append(written, steps[i].change.writes().fields...)
		if steps[i].changesDebugContainers() {
			written = append(written, debugContainers)
		}
		if err := steps[i].checkAgainstLater(steps[i+1:]); err != nil {
			return nil, &ruleError{steps[i].rule, err}
		}
	}
	isStable := func(part selection) bool { return !overlap(part.reads(), written) }
	common, _ := commonTo(mapped(steps, func(s step) selection { return s.selection })).filter(isStable)
	shareTemplate := canShareTemplate(steps, common)

	var plans []plan
	for i, s := range steps {
		follows := slices.ContainsFunc(steps[:i], func(earlier step) bool { return orderMatters(earlier, s) })
		inMatch := common.requires
		if !shareTemplate {
			inMatch = func(part selection) bool { return !follows && s.holdsBeforeDebugging(part) || isStable(part) }
		}
		next, err := s.planAfter(follows, inMatch)
		if err != nil {
			return nil, &ruleError{s.rule, fmt.Errorf("it must keep its place among rules that change the same fields, but %w", err)}
		}
		switch {
		case !shareTemplate:
			next.place = i + 1
			plans = append(plans, next)
		case i == 0:
			plans = append(plans, next)
		default:
			plans[0] = plans[0].then(next)
		}
	}
	return plans, nil
}

// canShareTemplate reports whether the steps differ only in what a where can say.
func canShareTemplate(steps []step, common selection) bool {
	return !slices.ContainsFunc(steps, func(s step) bool {
		_, own := s.selection.filter(common.requires)
		return s.operation != steps[0].operation || own.readsNamespaceLabels() || !slices.Equal(s.change.configMaps, steps[0].change.configMaps)
	})
}

// checkAgainstLater declines a step that would act on a later step's result in the next round. Rules that take
// turns on one field, such as two that rewrite images, get a difference instead, since they mostly exclude each other.
func (s *step) checkAgainstLater(steps []step) error {
	own := s.change.writes().fields
	for _, later := range steps {
		// A later rule that sets a marker or removes a label ends this one's part, so there is no next round for it.
		if !orderMatters(*s, later) || later.change.switchesOff(s.selection) {
			continue
		}
		writes := later.change.writes()
		others := slices.DeleteFunc(slices.Clone(writes.fields), func(f field) bool { return overlap([]field{f}, own) })
		fillsNewItems := slices.ContainsFunc(writes.grown, func(list field) bool {
			return slices.ContainsFunc(own, func(f field) bool { return f.isBeneath(list) })
		})
		writesMore := slices.ContainsFunc(own, func(f field) bool { return !overlap([]field{f}, s.selection.reads()) })
		if fillsNewItems || s.dependsOn(others) || writesMore && overlap(s.selection.reads(), writes.fields) {
			return fmt.Errorf("it would also act on what the later rule %s writes, since templates repeat until nothing changes: put that rule first if this is wanted", later.rule.Name)
		}
		if s.dependsOn(writes.fields) {
			s.differences = appendNew(s.differences, fmt.Sprintf(
				"Templates repeat until nothing changes, so rule %s also sees what rule %s has written. In Kyverno it does only on the object's next update.", s.rule.Name, later.rule.Name))
		}
	}
	return nil
}

// planAfter plans a step of a sequence. The conjuncts of its selection that are not in the match go to where.
func (s step) planAfter(follows bool, inMatch func(selection) bool) (plan, error) {
	if _, where := s.selection.filter(inMatch); s.change.template != nil && (follows || !where.equals(always)) {
		s.input.OnTop = true
		if err := s.translate(); err != nil {
			return plan{}, err
		}
	}
	match, where := s.selection.filter(inMatch)
	planned := s.plan()
	if where.equals(always) {
		return planned, nil
	}
	if where.readsNamespaceLabels() {
		return plan{}, errors.New("its match mixes those fields with the namespace's labels: split the rule")
	}
	// Each entry tests its where anew, so one must not switch off the next.
	allButLast := change{overrides: s.change.overrides[:len(s.change.overrides)-1]}
	if overlap(where.reads(), allButLast.writes().fields) {
		return plan{}, errors.New("it changes a field that its own conditions read, in more than one step: move it to a policy of its own")
	}
	planned.selection, planned.change = match, s.change.onlyWhere(where)
	return planned, nil
}

func (s step) plan() plan {
	return plan{rules: []*rule{s.rule}, kinds: []kind{s.kind}, operation: s.operation, selection: s.selection, change: s.change, differences: s.differences}
}

// then returns the plan that also does what another of the same selection does.
func (p plan) then(next plan) plan {
	if !p.change.equals(next.change) {
		p.change = p.change.then(next.change)
	}
	p.rules, p.kinds = appendNew(p.rules, next.rules...), appendNew(p.kinds, next.kinds...)
	p.differences = appendNew(p.differences, next.differences...)
	return p
}
