package generator

import (
	"errors"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// matrix pairs each set of the first generator, a row, with each set that the second gives for it, a
// column. The second runs once for all rows, unless it reads their values.
func matrix(first, second generator, readsRows bool) generator {
	return func(r run) (sequence, error) {
		rows, err := first(r)
		switch {
		case err != nil:
			// The second runs too, so that its errors are reported along with those of the first.
			_, secondErr := second(r)
			return nil, errors.Join(err, secondErr)
		case rows.len() == 0:
			return rows, nil
		case readsRows:
			return pairEachRow(r, rows, second)
		}
		columns, err := columnsFor(r, rows.at(0), second)
		if err != nil || columns.len() == 0 {
			return columns, err
		}
		return multiply(r, rows, columns)
	}
}

func columnsFor(r run, row Set, second generator) (columns sequence, err error) {
	if r.scope.Params, err = overlay(r.scope.Params, row.Values, false, r.budget); err != nil {
		return nil, err
	}
	return second(r)
}

func multiply(r run, rows, columns sequence) (sequence, error) {
	p := &product{rows: rows, columns: columns, rowCount: rows.len(), columnCount: columns.len()}
	rowKeys, lookedInRows := topKeysOf(rows)
	columnKeys, lookedInColumns := topKeysOf(columns)
	shareAKey := false
	for key := range rowKeys {
		shareAKey = shareAKey || columnKeys[key]
	}
	// Sides with no key in common cannot disagree.
	if shareAKey {
		for i := range min(p.rowCount, maxSets/p.columnCount) {
			if err := checkAgreement(rows.at(i), columns, r.budget); err != nil {
				return nil, err
			}
		}
	}
	if p.len() > maxSets {
		return nil, errTooMany
	}
	if shareAKey {
		return p, r.size.add(bytesPerSequence)
	}
	// No set is made, but a selector or a choice that fits none looks through them all.
	keysInAllSets := totalWidth(rows)*p.columnCount + totalWidth(columns)*p.rowCount
	if err := r.budget.Spend(1 + max(keysInAllSets/16, (lookedInRows+lookedInColumns)/8)); err != nil {
		return nil, err
	}
	return p, r.size.add(bytesPerSequence)
}

func totalWidth(sets sequence) (width int) {
	if l, isList := sets.(*list); isList && l.index != nil {
		return l.index.width
	}
	for i := range sets.len() {
		width += sets.width(i)
	}
	return width
}

func pairEachRow(r run, rows sequence, second generator) (sequence, error) {
	all, ends := make([]sequence, rows.len()), make([]int, rows.len())
	for i := range all {
		row := rows.at(i)
		columns, err := columnsFor(r, row, second)
		if err != nil {
			return nil, err
		}
		if all[i], ends[i] = columns, startOf(ends, i)+columns.len(); ends[i] > maxSets {
			return nil, errTooMany
		}
		if err := checkAgreement(row, columns, r.budget); err != nil {
			return nil, err
		}
	}
	return &pairs{rows: rows, columns: asOneList(all), ends: ends}, r.size.add(bytesPerSequence + len(all)*bytesPerMember)
}

// asOneList joins the lists that were computed for the rows, so that one index can cover them all.
// Any other sequences are chained.
func asOneList(parts []sequence) sequence {
	var values [][]*jsontree.Node
	for _, part := range parts {
		l, isList := part.(*list)
		if !isList || l.index != nil {
			return chainOf(parts)
		}
		values = append(values, l.values)
	}
	return &list{values: slices.Concat(values...)}
}

// checkAgreement fails if a column gives a key of the row another value.
func checkAgreement(row Set, columns sequence, budget *compute.Budget) error {
	for i := range columns.len() {
		column := columns.at(i)
		var err error
		if areApart(row.Values, column.Values) {
			err = budget.Spend(stepsToOverlay(row.Values, column.Values))
		} else {
			_, err = overlay(row.Values, column.Values, true, budget)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// areApart reports whether it is quick to see that two maps have no key in common.
func areApart(a, b *jsontree.Node) bool {
	const mostComparisons = 1024
	return a.Len()*b.Len() <= mostComparisons && !slices.ContainsFunc(b.Members(), func(m jsontree.Member) bool { return a.Get(m.Key) != nil })
}
