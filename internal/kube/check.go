package kube

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Check compares a partial value with the schema at this position, passing over the scalars that
// skip picks.
func (s Shape) Check(value *jsontree.Node, skip func(*jsontree.Node) bool) []schema.Problem {
	rules := s.served
	if rules == nil {
		rules = s.rules
	}
	if rules == nil {
		rules = &schema.Schema{}
	}
	return rules.Check(value, schema.CheckOptions{Skip: skip, FreeForm: func(n *jsontree.Node) *schema.Schema {
		if holdsContainers(n) && mostlyPodFields(n) {
			return podSpecSchema()
		}
		return nil
	}})
}

// mostlyPodFields spares a schemaless map that has containers among many fields of its own.
func mostlyPodFields(value *jsontree.Node) bool {
	shared := 0
	for _, member := range value.Members() {
		if podSpecSchema().Fields[member.Key] != nil {
			shared++
		}
	}
	return shared*2 >= value.Len()
}
