package kube

import (
	"maps"
	"slices"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// wantField returns a field's schema. A row for a field that does not exist would never apply.
func wantField(t *testing.T, id FieldID) *schema.Schema {
	t.Helper()
	field := schema.Named(id.Owner).Child(id.Name)
	if field == nil {
		t.Errorf("the schema has no field %s in %s", id.Name, id.Owner)
	}
	return field
}

func TestTheSchemaHasEveryRowOfTheTables(t *testing.T) {
	for _, id := range slices.Concat(slices.Collect(maps.Keys(wholeFields)), slices.Collect(maps.Keys(fieldChecks)), copiedTypes) {
		wantField(t, id)
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(wholeTypes)), slices.Collect(maps.Keys(spreadDefaults))) {
		if schema.Named(name) == nil {
			t.Errorf("the schema has no type %s", name)
		}
	}
	for _, name := range NotInDebugContainer {
		wantField(t, FieldID{"core/v1.EphemeralContainer", name})
	}
	for _, name := range NotInDebugMount {
		wantField(t, FieldID{"core/v1.VolumeMount", name})
	}
	for owner, names := range alternatives {
		for _, name := range names {
			wantField(t, FieldID{owner, name})
		}
	}
	for id, rule := range listRules {
		list := wantField(t, id)
		if list.Item() == nil {
			t.Errorf("%v is not a list", id)
			continue
		}
		for _, key := range rule.Keys {
			wantField(t, FieldID{list.Items.Name, key.Field})
		}
	}
	for id, rule := range defaults {
		if problems := wantField(t, id).Check(rule.value(jsontree.NewObject()), schema.CheckOptions{}); len(problems) > 0 {
			t.Errorf("the default of %v does not fit the schema: %v", id, problems)
		}
	}
	for _, workload := range Workloads {
		kind := schema.Builtin(workload.Group, workload.Kind)
		at := kind.Schema("")
		for _, key := range workload.Path {
			at = at.Child(key)
		}
		if at == nil || at.Name != "core/v1.PodTemplateSpec" || kind.Resource != workload.Resource {
			t.Errorf("the schema has no pod template where %v says", workload)
		}
	}
}

// wholeOnPurpose holds, by reason, the lists in a Pod that have no row in listRules and so come
// whole from one source. A list inside another's item needs no entry if that item is taken whole.
var wholeOnPurpose = map[string][]FieldID{
	"the items are one command line": {
		{"core/v1.Container", "command"}, {"core/v1.Container", "args"},
	},
	"it is part of a handler, which is one choice": {
		{"core/v1.ExecAction", "command"}, {"core/v1.HTTPGetAction", "httpHeaders"},
	},
	"the first rule that matches decides, so another rule changes what the author's do": {
		{"core/v1.Container", "restartPolicyRules"},
	},
	"the list is atomic in the schema, and is one policy for cpu and memory": {
		{"core/v1.Container", "resizePolicy"},
	},
	"the resolver tries them in order, and takes only a few": {
		{"core/v1.PodDNSConfig", "nameservers"}, {"core/v1.PodDNSConfig", "searches"},
	},
	"the terms are alternatives, so another would widen what the author allowed": {
		{"core/v1.NodeSelector", "nodeSelectorTerms"},
	},
	"the terms have no key, and weigh or hold against each other": {
		{"core/v1.NodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution"},
		{"core/v1.PodAffinity", "preferredDuringSchedulingIgnoredDuringExecution"},
		{"core/v1.PodAffinity", "requiredDuringSchedulingIgnoredDuringExecution"},
		{"core/v1.PodAntiAffinity", "preferredDuringSchedulingIgnoredDuringExecution"},
		{"core/v1.PodAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution"},
	},
	"the API server writes it": {
		{"meta/v1.ObjectMeta", "managedFields"},
	},
}

// listsInAPod returns every list of a pod template that the merge can reach.
func listsInAPod() map[FieldID]bool {
	lists, seen := map[FieldID]bool{}, map[string]bool{}
	var visit func(owner *schema.Schema)
	visit = func(owner *schema.Schema) {
		if owner == nil || seen[owner.Name] {
			return
		}
		seen[owner.Name] = true
		for name, field := range owner.Fields {
			id := FieldID{Shape{rules: owner}.TypeName(), name}
			switch {
			case field.Type == schema.Array:
				lists[id] = true
				if listRules[id].Join == ByField {
					visit(field.Items)
				}
			case field.Values != nil:
				visit(field.Values)
			default:
				visit(field)
			}
		}
	}
	visit(podTemplateSchema())
	return lists
}

func TestEveryListInAPodHasARowOrAReason(t *testing.T) {
	undecided := listsInAPod()
	for id := range listRules {
		delete(undecided, id)
	}
	for _, ids := range wholeOnPurpose {
		for _, id := range ids {
			if !undecided[id] {
				t.Errorf("%v has a row, or is no list in a Pod: delete it from wholeOnPurpose", id)
			}
			delete(undecided, id)
		}
	}
	for id := range undecided {
		t.Errorf("%v would be taken whole: give it a row in listRules, or a reason in wholeOnPurpose", id)
	}
}
