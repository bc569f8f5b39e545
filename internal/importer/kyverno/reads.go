package kyverno

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// variables holds the fields that each variable of an expression can stand for.
type variables map[string][]field

// reads returns the fields of the object on which a selection depends.
func (s selection) reads() []field {
	var fields []field
	for _, test := range s.tests() {
		switch test.form {
		case labelForm:
			fields = append(fields, field{"metadata", "labels", test.key})
		case expressionForm:
			fields = append(fields, readsOfCEL(test.text, nil)...)
		}
	}
	return fields
}

// reads returns the fields on which a change's conditions and computed values depend.
func (c change) reads() []field {
	var fields []field
	for _, value := range c.computedValues() {
		fields = append(fields, value.reads...)
	}
	for _, entry := range c.overrides {
		fields = slices.Concat(fields, readsOfCEL(entry.Where, nil), readsOfGoTemplate(entry.TemplateText, nil))
		for _, op := range entry.Patch {
			path := fieldOfPointer(op.Path)
			if fields = append(fields, readsOfCEL(op.Where, path.item())...); op.Op == "test" {
				fields = append(fields, path)
			}
		}
	}
	return fields
}

// readsOwnResult reports whether one of a change's computed values reads another field that the change writes.
func (c change) readsOwnResult() bool {
	written := c.writes().fields
	return slices.ContainsFunc(c.computedValues(), func(value computedValue) bool {
		return overlap(value.reads, slices.DeleteFunc(slices.Clone(written), value.at.overlaps))
	})
}

// computedValue is one string of a change that has goTemplate.
type computedValue struct {
	at    field
	reads []field
}

func (c change) computedValues() []computedValue {
	if !c.goTemplate {
		return nil
	}
	values := computedValuesIn(nil, c.template)
	for _, entry := range c.overrides {
		if entry.Template != nil {
			values = append(values, computedValuesIn(nil, jsontree.MustParse(string(entry.Template.Raw)))...)
		}
		for _, op := range entry.Patch {
			if len(op.Value) > 0 {
				values = append(values, computedValuesIn(fieldOfPointer(op.Path), jsontree.MustParse(string(op.Value)))...)
			}
		}
	}
	return values
}

func computedValuesIn(at field, value *jsontree.Node) []computedValue {
	if value.Kind() == jsontree.String {
		return []computedValue{{at, readsOfGoTemplate(value.Text(), at.item())}}
	}
	var values []computedValue
	for _, member := range value.Members() {
		values = append(values, computedValuesIn(at.child(member.Key), member.Value)...)
	}
	for _, item := range value.Items() {
		if isForEveryItem(item) {
			values = append(values, computedValuesIn(at.child(eachItem), item)...)
		} else {
			values = append(values, computedValuesIn(at, item)...)
		}
	}
	return values
}
