package kyverno

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// change is what a template does to the objects that it selects.
type change struct {
	template   *jsontree.Node
	overrides  []v1alpha1.Override
	goTemplate bool
	configMaps []expr.ConfigMap
}

func (c change) equals(other change) bool { return reflect.DeepEqual(c.spec(), other.spec()) }

func (c change) spec() v1alpha1.TemplateSpec {
	spec := v1alpha1.TemplateSpec{Overrides: c.overrides, GoTemplate: c.goTemplate}
	if c.template != nil {
		spec.Template = &runtime.RawExtension{Raw: c.template.Append(nil)}
	}
	for _, source := range c.configMaps {
		spec.Generators = append(spec.Generators, v1alpha1.Generator{ConfigMap: &v1alpha1.ConfigMapGenerator{Namespace: source.Namespace, Name: source.Name}})
	}
	return spec
}

// isUnconditional reports whether the change only sets constants, whatever the object holds.
func (c change) isUnconditional() bool {
	hasCondition := func(op v1alpha1.Operation) bool {
		return op.Where != "" || op.Op == "test" || op.Op == "remove" || strings.Contains(op.Path, "/[")
	}
	return c.template == nil && !c.goTemplate && !slices.ContainsFunc(c.overrides, func(entry v1alpha1.Override) bool {
		return entry.Where != "" || slices.ContainsFunc(entry.Patch, hasCondition)
	})
}

// testsOldObject reports whether a where reads the stored object, for which an update replays the create.
func (c change) testsOldObject() bool {
	reads := func(op v1alpha1.Operation) bool { return strings.Contains(op.Where, "oldObject") }
	return slices.ContainsFunc(c.overrides, func(entry v1alpha1.Override) bool {
		return strings.Contains(entry.Where, "oldObject") || slices.ContainsFunc(entry.Patch, reads)
	})
}

// then returns the change that does c and then next. Their templates underneath must set different fields.
func (c change) then(next change) change {
	if c.goTemplate || next.goTemplate {
		c, next = c.asGoTemplate(), next.asGoTemplate()
	}
	c.template, c.overrides = union(c.template, next.template), slices.Concat(c.overrides, next.overrides)
	c.configMaps = appendNew(c.configMaps, next.configMaps...)
	return c
}

// asGoTemplate escapes the strings of a change that has none computed, so that they stay text beside some that are.
func (c change) asGoTemplate() change {
	if c.goTemplate {
		return c
	}
	escaped := func(data []byte) []byte { return draft.Literals(jsontree.MustParse(string(data))).Append(nil) }
	c.goTemplate, c.template = true, draft.Literals(c.template)
	c.overrides = mapped(c.overrides, func(entry v1alpha1.Override) v1alpha1.Override {
		entry = *entry.DeepCopy()
		if entry.Template != nil {
			entry.Template.Raw = escaped(entry.Template.Raw)
		}
		for i, op := range entry.Patch {
			if len(op.Value) > 0 {
				entry.Patch[i].Value = escaped(op.Value)
			}
		}
		return entry
	})
	return c
}

// onlyWhere returns a change that has only overrides, limited to a selection.
func (c change) onlyWhere(selected selection) change {
	c.overrides = mapped(c.overrides, func(entry v1alpha1.Override) v1alpha1.Override {
		where := selected
		if entry.Where != "" {
			where = allOf(selected, expression("", entry.Where))
		}
		entry.Where = where.cel()
		return entry
	})
	return c
}

// union joins two partial objects that agree wherever both have a value.
func union(a, b *jsontree.Node) *jsontree.Node {
	switch {
	case a == nil:
		return b
	case a.Kind() == jsontree.Object:
		for _, member := range b.Members() {
			a = a.With(member.Key, union(a.Get(member.Key), member.Value))
		}
	case a.Kind() == jsontree.Array:
		items := slices.Clone(a.Items())
		for _, item := range b.Items() {
			at := slices.IndexFunc(items, func(other *jsontree.Node) bool {
				return jsontree.Equal(item, other) || isForEveryItem(item) && isForEveryItem(other)
			})
			if at >= 0 {
				items[at] = union(items[at], item)
			} else {
				items = append(items, item)
			}
		}
		return jsontree.NewArray(items...)
	}
	return a
}
