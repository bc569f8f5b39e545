package kube

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/internal/suggest"
)

// Check compares a partial value with the schema at this position, except for the scalars that
// skip picks.
func (s Shape) Check(value *jsontree.Node, skip func(*jsontree.Node) bool) []schema.Problem {
	rules := s.served
	if rules == nil {
		rules = s.rules
	}
	if rules == nil {
		rules = &schema.Schema{}
	}
	problems := rules.Check(value, schema.CheckOptions{Skip: skip, FreeForm: func(n *jsontree.Node) *schema.Schema {
		if holdsContainers(n) && mostlyPodFields(n) {
			return s.server.podSpecSchema()
		}
		return nil
	}})
	s.walk(value, nil, func(at Shape, path []string, node *jsontree.Node) {
		if check := fieldChecks[at.field]; check != nil && len(problems) < schema.MaxProblems {
			for _, problem := range check(at, node, skip) {
				problem.Path = slices.Concat(path, problem.Path)
				problems = append(problems, problem)
			}
		}
	})
	return problems
}

func (s Shape) walk(value *jsontree.Node, path []string, visit func(Shape, []string, *jsontree.Node)) {
	s = s.Seeing(value)
	visit(s, path, value)
	for _, member := range value.Members() {
		s.Field(member.Key).walk(member.Value, append(path, member.Key), visit)
	}
	for i, item := range value.Items() {
		s.Item().walk(item, append(path, strconv.Itoa(i)), visit)
	}
}

type fieldCheck func(at Shape, value *jsontree.Node, skip func(*jsontree.Node) bool) []schema.Problem

// fieldChecks catch values that pass the schema and that the API server refuses on every object.
var fieldChecks = map[FieldID]fieldCheck{
	{"meta/v1.ObjectMeta", "labels"}: checkLabels,
	{PodSpecType, "nodeSelector"}:    checkLabels,
	{"meta/v1.ObjectMeta", "annotations"}: func(_ Shape, annotations *jsontree.Node, _ func(*jsontree.Node) bool) (problems []schema.Problem) {
		for _, member := range annotations.Members() {
			problems = appendInvalidText(problems, member.Key, "key", content.IsLabelKey(strings.ToLower(member.Key)))
		}
		return problems
	},
	{PodSpecType, "ephemeralContainers"}: checkDebugContainers,
}

func checkLabels(_ Shape, labels *jsontree.Node, skip func(*jsontree.Node) bool) (problems []schema.Problem) {
	for _, member := range labels.Members() {
		problems = appendInvalidText(problems, member.Key, "key", content.IsLabelKey(member.Key))
		if member.Value.Kind() == jsontree.String && (skip == nil || !skip(member.Value)) {
			problems = appendInvalidText(problems, member.Key, "value", content.IsLabelValue(member.Value.Text()))
		}
	}
	return problems
}

func appendInvalidText(problems []schema.Problem, key, part string, faults []string) []schema.Problem {
	if len(faults) == 0 || len(problems) >= schema.MaxProblems {
		return problems
	}
	fault, _, _ := strings.Cut(faults[0], " (e.g.")
	return append(problems, schema.Problem{Path: []string{key}, Message: "has an invalid " + part + ": " + fault, Cause: schema.InvalidText})
}

// MeantAsPodSpec reports whether every key of a map is a field of a pod spec, or a misspelling of one.
func MeantAsPodSpec(value *jsontree.Node) bool {
	fields := podSpecSchema().Fields
	return value.Len() > 0 && !slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool {
		return fields[m.Key] == nil && !slices.ContainsFunc(suggest.Nearest(m.Key, slices.Sorted(maps.Keys(fields))), func(name string) bool {
			return max(len(name)-len(m.Key), len(m.Key)-len(name)) <= 1
		})
	})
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

// Convert turns computed text into a value that is valid at this position.
func (s Shape) Convert(text string) (*jsontree.Node, error) {
	if s.isLabel && len(content.IsLabelValue(text)) > 0 {
		return nil, errors.New("is no label value: give at most 63 letters, digits, dashes, underscores and dots, or use an annotation")
	}
	if s.onlyText {
		return jsontree.NewString(text), nil
	}
	return s.rules.Convert(text)
}

// TextShape has no schema, and keeps every computed value a string.
func TextShape() Shape { return Shape{onlyText: true} }
