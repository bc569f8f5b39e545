package drift

import (
	"context"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

func tree(t *testing.T, text string) *jsontree.Node {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	check(t, err)
	return jsontree.MustParse(string(data))
}

// oneOwner is a cluster with one object. Its dry runs add the labels of another webhook, or are forbidden without any.
type oneOwner struct {
	templates     *comparer
	owner, labels *jsontree.Node
}

func (c oneOwner) get(context.Context, schema.GroupKind, string, string) *jsontree.Node {
	return c.owner
}

func (c oneOwner) tryCreate(ctx context.Context, object *jsontree.Node) (*jsontree.Node, error) {
	if c.labels == nil {
		return nil, apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	}
	object, err := admitted(ctx, c.templates, object)
	at := []string{"metadata", "labels"}
	return object.WithAt(at, overlay(object.At(at...), c.labels, kube.Shape{})), err
}

// admitted is what the API server stores for a new object.
func admitted(ctx context.Context, c *comparer, object *jsontree.Node) (*jsontree.Node, error) {
	shape := c.catalog.Shape(object)
	result, err := c.admit(ctx, kube.WithDefaults(object, shape))
	if err != nil {
		return nil, err
	}
	return kube.WithDefaults(jsontree.MustParse(string(result.Object())), shape), nil
}

// linesOf is a verdict as the report shows it, without the revisions.
func linesOf(t *testing.T, verdict *Verdict) string {
	t.Helper()
	if verdict.isSame {
		return "same"
	}
	var text strings.Builder
	shown := *verdict
	shown.Outdated = nil
	check(t, (&Report{Groups: []*Group{{Findings: []*Finding{{Verdict: &shown}}}}}).WriteText(&text))
	return strings.Trim(strings.ReplaceAll(text.String(), "\n    ", "; "), "; \n")
}

func TestAPodIsComparedWithItsReplacement(t *testing.T) {
	const written = `{containers: [{name: app, image: "app:1"}], tolerations: [{key: own, operator: Exists}]}`
	replicaSet := tree(t, `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, uid: u}, spec: {template: {spec: `+written+`}}}`)
	pod := tree(t, `{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop,
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: u, controller: true}],
  managedFields: [{manager: controller, operation: Update, fieldsV1: {"f:metadata": {"f:ownerReferences": {}}, "f:spec": {"f:tolerations": {},
    "f:terminationGracePeriodSeconds": {}, "f:containers": {'k:{"name":"app"}': {".": {}, "f:name": {}, "f:image": {}}}}}}]}, spec: `+written+`}`)
	const (
		grace = `template: {spec: {terminationGracePeriodSeconds: 90}}`
		env   = `template: {spec: {containers: [{name: "*", env: [{name: TOKEN, value: s3cret}]}]}}`
		other = `template: {spec: {containers: [{name: "*", image: other}]}}`
		inits = `template: {spec: {initContainers: [{name: a, image: i}, {name: b, image: i}]}}`
	)
	for name, test := range map[string]struct {
		old, now, want     string
		hasWebhook, isBare bool
		mayNotCreate       bool
	}{
		"another value that the author has set anyway": {old: other, now: strings.Replace(other, "other", "third", 1), want: "same"},
		"an edit that leaves the values":               {old: grace, now: grace + ", skipContainers: [other]", want: "same"},
		"a value that replaced a default":              {old: grace, now: strings.Replace(grace, "90", "91", 1), want: "set /spec/terminationGracePeriodSeconds: 91  # p"},
		"a value that goes back to its default":        {old: grace, now: other, want: "drop /spec/terminationGracePeriodSeconds"},
		"a dropped variable":                           {old: env, now: other, want: "drop /spec/containers/0/env/0 (TOKEN)"},
		"a changed variable":                           {old: env, now: strings.Replace(env, "s3", "S3", 1), want: "set /spec/containers/0/env/0/value: (hidden)  # p"},
		"a changed variable beside a new one": {old: env, now: strings.Replace(env, "s3cret}", "x}, {name: B, value: x}", 1),
			want: `set /spec/containers/0/env/0/value: (hidden)  # p; set /spec/containers/0/env/1/name: "B"  # p; set /spec/containers/0/env/1/value: (hidden)  # p`},
		"an addition to an atomic list":    {old: `template: {spec: {tolerations: [{key: gpu, operator: Exists}]}}`, now: other, want: "drop /spec/tolerations/1 (gpu)"},
		"an override that is gone":         {old: `overrides: [{patch: [{path: /spec/containers/*/image, value: "app:2"}]}]`, now: other, want: `set /spec/containers/0/image: "app:1"`},
		"init containers in another order": {old: inits, now: strings.NewReplacer("name: a", "name: b", "name: b", "name: a").Replace(inits), want: `set /spec/initContainers: ["b","a"]`},
		"another webhook's label":          {old: other, now: other + ", skipContainers: [other]", hasWebhook: true, want: "same"},
		"a label of unknown origin": {old: other, now: other + ", skipContainers: [other]", hasWebhook: true, mayNotCreate: true,
			want: "unexplained /metadata/labels/mesh; cannot tell: an old revision, a plugin or another webhook wrote the unexplained fields, and the dry run that would tell failed (Forbidden)"},
		"a Pod whose owner cannot be read": {old: grace, now: other, isBare: true, want: "cannot tell: " + onlyOwnership},
	} {
		t.Run(name, func(t *testing.T) {
			before, c := comparerOf(t, test.old), comparerOf(t, test.now)
			stored, err := admitted(t.Context(), before, pod)
			check(t, err)
			cluster := oneOwner{templates: c, owner: replicaSet, labels: jsontree.NewObject()}
			if test.hasWebhook {
				cluster.labels = tree(t, "{mesh: x}")
				stored = stored.WithAt([]string{"metadata", "labels"}, cluster.labels)
			}
			if test.mayNotCreate {
				cluster.labels = nil
			}
			if !test.isBare {
				c.cluster = cluster
			}
			if got := linesOf(t, c.verdict(t.Context(), asCreated(stored))); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestSandboxAdvice(t *testing.T) {
	changes := []*Change{{Path: "/spec/x"}}
	finding := func(kind schema.GroupKind, verdict Verdict) *Finding {
		return &Finding{Names: []string{"a", "b c"}, Verdict: &verdict, kind: kind}
	}
	stale := func(kind schema.GroupKind) *Finding { return finding(kind, Verdict{Changes: changes}) }
	fixable := func(kind schema.GroupKind) *Finding { return finding(kind, Verdict{Changes: changes, Fixable: true}) }
	const fix, deletePods = "undercoat drift --fix -n ns", "kubectl delete pod a 'b c' -n ns  # "
	for _, test := range []struct {
		owner schema.GroupKind
		group Group
		want  string
	}{
		{sandboxKind, Group{Findings: []*Finding{stale(kube.Pod), fixable(sandboxKind)}}, fix + "; " + deletePods},
		{sandboxKind, Group{Findings: []*Finding{stale(sandboxKind)}}, "replace this Sandbox from its manifest"},
		{sandboxKind, Group{Findings: []*Finding{finding(kube.Pod, Verdict{Unknown: noRecord})}}, onlyIfEdited + deletePods},
		{claimKind, Group{Findings: []*Finding{stale(kube.Pod)}}, deletePods},
		{claimKind, Group{Findings: []*Finding{stale(kube.Pod), stale(sandboxKind)}, hasOutdatedSource: true, facts: sandboxFacts{sandboxTemplate: "t"}},
			"bring the SandboxTemplate t up to date, then kubectl delete sandboxes.agents.x-k8s.io a 'b c' -n ns  # "},
		{warmPoolKind, Group{Findings: []*Finding{stale(kube.Pod)}, facts: sandboxFacts{warmLabel: "1f"}}, "kubectl delete sandboxes.agents.x-k8s.io -l "},
		{batchSandboxKind, Group{Findings: []*Finding{stale(batchSandboxKind)}}, "delete this BatchSandbox and create it again  # "},
		{batchSandboxKind, Group{Findings: []*Finding{fixable(batchSandboxKind)}, facts: sandboxFacts{poolRef: "p"}}, fix + "  # its Pods do not change"},
		{poolKind, Group{Findings: []*Finding{stale(kube.Pod)}}, "kubectl label pod -l "},
	} {
		test.group.Owner = Owner{test.owner.Group, test.owner.Kind, "ns", "o"}
		if got := advice(&test.group); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s:\ngot  %s\nwant %s...", test.owner.Kind, got, test.want)
		}
	}
}
