package kyverno

import "github.com/undercoat-dev/undercoat/internal/jsontree"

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
	fields := c.readsOfValue(nil, c.template)
	for _, entry := range c.overrides {
		fields = append(fields, readsOfCEL(entry.Where, nil)...)
		fields = append(fields, readsOfGoTemplate(entry.TemplateText, nil)...)
		if entry.Template != nil {
			fields = append(fields, c.readsOfValue(nil, jsontree.MustParse(string(entry.Template.Raw)))...)
		}
		for _, op := range entry.Patch {
			path := fieldOfPointer(op.Path)
			if fields = append(fields, readsOfCEL(op.Where, path.item())...); op.Op == "test" {
				fields = append(fields, path)
			}
			if len(op.Value) > 0 {
				fields = append(fields, c.readsOfValue(path, jsontree.MustParse(string(op.Value)))...)
			}
		}
	}
	return fields
}

func (c change) readsOfValue(at field, value *jsontree.Node) []field {
	if !c.goTemplate {
		return nil
	}
	if value.Kind() == jsontree.String {
		return readsOfGoTemplate(value.Text(), at.item())
	}
	var fields []field
	for _, member := range value.Members() {
		fields = append(fields, c.readsOfValue(at.child(member.Key), member.Value)...)
	}
	for _, item := range value.Items() {
		if isForEveryItem(item) {
			fields = append(fields, c.readsOfValue(at.child(eachItem), item)...)
		} else {
			fields = append(fields, c.readsOfValue(at, item)...)
		}
	}
	return fields
}
