package registration

import (
	"fmt"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// at returns a merge patch that sets the JSON value at a dotted path.
func at(path, value string) string {
	keys := strings.Split(path, ".")
	return `{"` + strings.Join(keys, `": {"`) + `": ` + value + strings.Repeat("}", len(keys))
}

func TestWhichWritesGetAHint(t *testing.T) {
	hint := Config{Annotations: []string{templateKey}, PodTemplates: map[schema.GroupKind][]string{sandbox: {"spec", "pod-template"}}}.hintHook()
	hooks := []registrationv1.MutatingWebhook{{
		Name: hint.Name, Rules: hint.Rules, MatchConditions: hint.MatchConditions, NamespaceSelector: hint.NamespaceSelector, FailurePolicy: hint.FailurePolicy,
	}}
	entry := func(path, key, value string) string { return at(path, fmt.Sprintf("{%q: %q}", key, value)) }
	const onPods = "spec.template.metadata.annotations"
	var (
		claim    = schema.GroupKind{Group: kube.AgentSandboxTemplate.Group, Kind: "SandboxClaim"}
		cronJob  = schema.GroupKind{Group: "batch", Kind: "CronJob"}
		named    = entry(onPods, templateKey, "a")
		shards   = at("spec.shardPatches", `[{}, `+entry("metadata.annotations", templateKey, "a")+`]`)
		pooled   = at("spec.poolRef", `"*"`)
		ownedBy  = func(fields string) string { return at("metadata.ownerReferences", `[{"name": "o"`+fields+`}]`) }
		withSize = entry(onPods, v1alpha1.ParamsAnnotation, "size=large")
	)
	for _, test := range []routeTest{
		{"a new name on a pod template", write{kind: deployment, change: named}, lenient},
		{"new parameters there", write{kind: deployment, stored: named, change: withSize}, lenient},
		{"not an update that leaves them alone", write{kind: deployment, stored: named, change: newSpec}, notSent},
		{"not the removal of the last one", write{kind: deployment, stored: named, change: at(onPods, "null")}, notSent},
		{"not another annotation", write{kind: deployment, change: entry(onPods, "example.com/template", "a")}, notSent},
		{"not what a controller made", write{kind: replicaSet, stored: ownedBy(`, "controller": true`), change: named}, notSent},
		{"what only has an owner", write{kind: replicaSet, stored: ownedBy(""), change: named}, lenient},
		{"not a subresource", write{kind: deployment, subresource: "status", change: named}, notSent},
		{"a CronJob's pod template", write{kind: cronJob, change: at("spec.jobTemplate", named)}, lenient},
		{"a CronJob's job template", write{kind: cronJob, change: entry("spec.jobTemplate.metadata.annotations", templateKey, "a")}, lenient},
		{"a further sandbox kind", write{kind: sandbox, change: entry("spec.pod-template.metadata.annotations", templateKey, "a")}, lenient},
		{"not a sandbox's own name, which admission checks", write{kind: sandbox, change: setAnnotation(templateKey, "a")}, notSent},
		{"a name in a sandbox's label", write{kind: sandbox, change: entry("metadata.labels", templateKey, "a")}, lenient},
		{"not another kind of its group", write{kind: schema.GroupKind{Group: sandbox.Group, Kind: "Other"}, change: withSize}, notSent},
		{"a claim's own metadata", write{kind: claim, change: setAnnotation(templateKey, "a")}, lenient},
		{"a claim's pod metadata", write{kind: claim, change: entry("spec.additionalPodMetadata.annotations", v1alpha1.ParamsAnnotation, "a=b")}, lenient},
		{"not a plain claim", write{kind: claim, change: newLabel}, notSent},
		{"a shard patch", write{kind: kube.BatchSandbox, change: shards}, lenient},
		{"not while it stays", write{kind: kube.BatchSandbox, stored: shards, change: newSpec}, notSent},
		{"an annotated sandbox that joins a pool", write{kind: kube.BatchSandbox, stored: named, change: pooled}, lenient},
		{"not a plain one", write{kind: kube.BatchSandbox, change: pooled}, notSent},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := test.write.route(t, hooks); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
	t.Run("a new object is sent only with an annotation", func(t *testing.T) {
		for _, kind := range []schema.GroupKind{deployment, claim, sandbox, kube.BatchSandbox} {
			plain, sized := sample{kind: kind}, sample{kind: kind, annotations: map[string]string{v1alpha1.ParamsAnnotation: "a=b"}}
			if without, with := plain.route(t, hooks), sized.route(t, hooks); without != notSent || with != lenient {
				t.Errorf("a %s is %s without one, and %s with one", kind, without, with)
			}
		}
	})
}
