package registration

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

func TestAnInheritedTemplateSendsNoUpdate(t *testing.T) {
	inherits := setAnnotation(v1alpha1.InheritedAnnotation, "keep@1")
	checkRoutes(t, updateConfig().Mutating(), []routeTest{
		{"of a Pod", write{applied: "keep@1", stored: inherits, change: newSpec}, notSent},
		{"of a sandbox", write{kind: sandbox, applied: "keep@1", stored: inherits, change: newSpec}, notSent},
		{"a lenient policy beside it stays lenient", write{applied: "keep@1, optional@1", stored: inherits, change: newSpec}, lenient},
		{"a strict one stays strict", write{applied: "keep@1, required@1", stored: inherits, change: newSpec}, strict},
		{"a write cannot call a template inherited", write{applied: "keep@1", change: inherits}, lenient},
	})
}

func TestASandboxIsSentUntilItsParamsAreCopied(t *testing.T) {
	// holding takes JSON for the sandbox's parameters and for the annotations of its pod template.
	holding := func(params, onPods string) string {
		return fmt.Sprintf(`{"metadata": {"annotations": {%q: %s}}, "spec": {"podTemplate": {"metadata": {"annotations": %s}, "spec": {}}}}`,
			v1alpha1.ParamsAnnotation, params, onPods)
	}
	const large, copied, named = `"size=l"`, `{"undercoat.dev/sandbox-params": "size=l"}`, `{"undercoat.dev/template": "keep"}`
	config := Config{Annotations: []string{v1alpha1.TemplateAnnotation}, Kinds: []schema.GroupKind{sandbox}}
	config.PodTemplates = map[schema.GroupKind][]string{sandbox: {"spec", "podTemplate"}}
	checkRoutes(t, config.Mutating(), []routeTest{
		{"new ones", write{kind: sandbox, change: holding(large, "null")}, lenient},
		{"new ones for a named template", write{kind: sandbox, change: holding(large, named)}, strict + " and " + lenient},
		{"removed ones", write{kind: sandbox, stored: holding(large, copied), change: holding("null", copied)}, lenient},
		{"a dropped copy", write{kind: sandbox, stored: holding(large, copied), change: holding(large, "null")}, lenient},
		{"a kept copy", write{kind: sandbox, stored: holding(large, copied), change: newSpec}, notSent},
		{"stored ones that were never copied", write{kind: sandbox, stored: holding(large, named), change: newSpec}, notSent},
		{"a copy that came with the pod template", write{kind: sandbox, change: holding("null", copied)}, notSent},
		{"a pod template that is no map", write{kind: sandbox, change: `{"metadata": {"annotations": {"undercoat.dev/params": "a=b"}}, "spec": {"podTemplate": "x"}}`}, lenient},
	})
}
