package kyverno

import "github.com/undercoat-dev/undercoat/internal/schema"

type fields = map[string]*schema.Schema

var (
	anything   = &schema.Schema{}
	anyMap     = &schema.Schema{Type: schema.Object, Open: true}
	text       = &schema.Schema{Type: schema.String}
	texts      = listOf(text)
	textMap    = &schema.Schema{Type: schema.Object, Values: text}
	conditions = listOf(object(fields{"name": text, "expression": text}))
)

func listOf(item *schema.Schema) *schema.Schema {
	return &schema.Schema{Type: schema.Array, Items: item}
}

func oneOf(values ...string) *schema.Schema { return &schema.Schema{Type: schema.String, Enum: values} }

// object returns the schema of a map with these fields, and with others whose values do not bear on mutation.
func object(known fields, ignored ...string) *schema.Schema {
	for _, name := range ignored {
		known[name] = anything
	}
	return &schema.Schema{Type: schema.Object, Fields: known}
}

func documentSchema(spec *schema.Schema) *schema.Schema {
	return object(fields{"metadata": anyMap, "spec": spec}, "apiVersion", "kind", "status")
}

func policySchema() *schema.Schema {
	target := object(fields{"apiVersion": text, "kind": text, "namespace": text, "name": text, "uid": text,
		"selector": selectorSchema(), "context": listOf(anyMap)}, "preconditions")
	mutate := object(fields{"patchStrategicMerge": anyMap, "patchesJson6902": text, "foreach": listOf(anyMap), "targets": listOf(target)},
		"mutateExistingOnPolicyUpdate")
	rule := object(fields{"name": text, "match": matchSchema(), "exclude": matchSchema(), "context": listOf(anyMap), "mutate": mutate},
		"preconditions", "celPreconditions", "validate", "generate", "verifyImages", "imageExtractors", "reportProperties", "skipBackgroundRequests")
	failurePolicy := oneOf("Fail", "Ignore")
	return documentSchema(object(fields{
		"rules": listOf(rule), "applyRules": oneOf("All", applyOne), "admission": {Type: schema.Boolean}, "failurePolicy": failurePolicy,
		"webhookConfiguration": object(fields{"failurePolicy": failurePolicy, "matchConditions": conditions}, "timeoutSeconds"),
	}, "background", "emitWarning", "generateExisting", "generateExistingOnPolicyUpdate", "mutateExistingOnPolicyUpdate", "schemaValidation",
		"useServerSideApply", "validationFailureAction", "validationFailureActionOverrides", "webhookTimeoutSeconds"))
}

func exceptionSchema() *schema.Schema {
	return documentSchema(object(fields{"match": matchSchema(), "exceptions": listOf(object(fields{"policyName": text, "ruleNames": texts}))},
		"background", "conditions", "podSecurity"))
}

func matchSchema() *schema.Schema {
	filter := func() fields {
		return fields{
			"resources": object(fields{"kinds": texts, "name": text, "names": texts, "namespaces": texts, "annotations": textMap,
				"selector": selectorSchema(), "namespaceSelector": selectorSchema(), "operations": listOf(oneOf(create, update, "DELETE", "CONNECT"))}),
			"subjects": listOf(object(fields{"kind": oneOf("User", "Group", "ServiceAccount"), "name": text, "namespace": text, "apiGroup": text})),
			"roles":    texts, "clusterRoles": texts,
		}
	}
	block := filter()
	block["any"], block["all"] = listOf(object(filter())), listOf(object(filter()))
	return object(block)
}

// selectorSchema is not the built-in one, which would refuse Kyverno's wildcards.
func selectorSchema() *schema.Schema {
	term := object(fields{"key": text, "operator": oneOf("In", "NotIn", "Exists", "DoesNotExist"), "values": texts})
	return object(fields{"matchLabels": textMap, "matchExpressions": listOf(term)})
}
