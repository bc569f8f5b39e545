package gatekeeper

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/schema"
)

// spec has the fields of all four kinds, except the values, which are read as trees to keep their order and digits.
type spec struct {
	ApplyTo    []struct{ Groups, Versions, Kinds, Operations []string }
	Match      match
	Location   string
	Parameters struct {
		PathTests []struct{ SubPath, Condition string }
		Assign    struct {
			FromMetadata *struct{ Field string }
			ExternalData *struct{}
		}
		AssignDomain, AssignPath, AssignTag string
		Operation                           string
	}
}

type match struct {
	Source, Scope, Name              string
	Kinds                            []kindFilter
	Namespaces, ExcludedNamespaces   []string
	LabelSelector, NamespaceSelector *metav1.LabelSelector
}

type kindFilter struct{ APIGroups, Kinds []string }

type fields = map[string]*schema.Schema

func object(fields fields) *schema.Schema { return &schema.Schema{Type: schema.Object, Fields: fields} }
func list(item *schema.Schema) *schema.Schema {
	return &schema.Schema{Type: schema.Array, Items: item}
}
func oneOf(values ...string) *schema.Schema { return &schema.Schema{Type: schema.String, Enum: values} }

// specSchema returns the fields that the spec of a kind of mutator may have.
func specSchema(kind string) *schema.Schema {
	text, anything := &schema.Schema{Type: schema.String}, &schema.Schema{}
	texts, selector := list(text), schema.Named("meta/v1.LabelSelector")
	parameters := fields{}
	spec := fields{
		"location":   text,
		"parameters": object(parameters),
		"match": object(fields{
			"source": oneOf("All", "Generated", "Original"), "scope": oneOf("*", "Cluster", "Namespaced"), "name": text,
			"kinds":      list(object(fields{"apiGroups": texts, "kinds": texts})),
			"namespaces": texts, "excludedNamespaces": texts, "labelSelector": selector, "namespaceSelector": selector,
		}),
	}
	if kind != assignMetadata {
		spec["applyTo"] = list(object(fields{"groups": texts, "versions": texts, "kinds": texts, "operations": list(oneOf("CREATE", "UPDATE", "*"))}))
		parameters["pathTests"] = list(object(fields{"subPath": text, "condition": text}))
	}
	switch kind {
	case assignImage:
		parameters["assignDomain"], parameters["assignPath"], parameters["assignTag"] = text, text, text
	case modifySet:
		parameters["operation"], parameters["values"] = oneOf("merge", "prune"), object(fields{"fromList": list(anything)})
	default:
		parameters["assign"] = object(fields{"value": anything, "fromMetadata": object(fields{"field": text}), "externalData": {Type: schema.Object, Open: true}})
	}
	return object(spec)
}
