package drift

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

const sandboxPodSpec = `{containers: [{name: app, image: "app:1"}]}`

// verdictAfterEdit makes a sandbox's Pod, edits the policy without changing a value, and judges the Pod.
func verdictAfterEdit(t *testing.T, sandbox *jsontree.Node) *Verdict {
	t.Helper()
	const grace = `template: {spec: {terminationGracePeriodSeconds: 90}}`
	pod := tree(t, `{apiVersion: v1, kind: Pod, metadata: {name: s, namespace: shop,
  ownerReferences: [{apiVersion: `+sandbox.TextOf("apiVersion")+`, kind: `+sandbox.TextOf("kind")+`, name: s, uid: u, controller: true}],
  managedFields: [{manager: controller, operation: Update, fieldsV1: {"f:metadata": {"f:ownerReferences": {}},
    "f:spec": {"f:containers": {'k:{"name":"app"}': {".": {}, "f:name": {}, "f:image": {}}}}}}]}, spec: `+sandboxPodSpec+`}`)
	stored, err := admitted(t.Context(), comparerOf(t, grace), pod)
	check(t, err)
	c := comparerOf(t, grace+", skipContainers: [other]")
	c.cluster = oneOwner{templates: c, owner: sandbox, labels: jsontree.NewObject()}
	return c.verdict(t.Context(), asCreated(stored))
}

func TestAPodDoesNotMissTheLabelsThatAgentSandboxKeepsBack(t *testing.T) {
	for label, want := range map[string]string{
		"agents.x-k8s.io/claim-uid":    "same",
		"extensions.agents.x-k8s.io/a": "same",
		"team":                         "set /metadata/labels/team",
	} {
		sandbox := tree(t, `{apiVersion: agents.x-k8s.io/v1beta1, kind: Sandbox, metadata: {name: s, namespace: shop, uid: u},
  spec: {podTemplate: {metadata: {labels: {`+label+`: x}}, spec: `+sandboxPodSpec+`}}}`)
		if got := linesOf(t, verdictAfterEdit(t, sandbox)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", label, got, want)
		}
	}
}

func TestAPodThatLeftItsPoolAtAPauseIsNotCalledUpToDate(t *testing.T) {
	sandbox := tree(t, `{apiVersion: sandbox.opensandbox.io/v1alpha1, kind: BatchSandbox, metadata: {name: s, namespace: shop, uid: u},
  spec: {template: {metadata: {annotations: {undercoat.dev/applied: p@1}}, spec: `+sandboxPodSpec+`}}}`)
	verdict := verdictAfterEdit(t, sandbox)
	if got := linesOf(t, verdict); got != "cannot tell: "+pausedPod {
		t.Fatalf("got %q", got)
	}
	group := &Group{
		Owner:    Owner{batchSandboxKind.Group, batchSandboxKind.Kind, "shop", "s"},
		Findings: []*Finding{{Names: []string{"s"}, Verdict: verdict, kind: kube.Pod}},
	}
	if got := advice(group); got != onlyIfEdited+recreateBatchSandbox {
		t.Errorf("got the cure %q", got)
	}
}

func TestAdviceForASandboxWithOtherKindsSaysWhatIsLost(t *testing.T) {
	stale := func(kind schema.GroupKind) *Finding {
		return &Finding{Names: []string{"s"}, Verdict: &Verdict{Changes: []*Change{{Path: "/spec/x"}}}, kind: kind}
	}
	volumeClaim := stale(schema.GroupKind{Kind: "PersistentVolumeClaim"})
	for start, findings := range map[string][]*Finding{
		"delete the objects listed": {stale(kube.Pod), volumeClaim},
		"delete this Sandbox":       {stale(sandboxKind), volumeClaim},
	} {
		got := advice(&Group{Owner: Owner{sandboxKind.Group, sandboxKind.Kind, "shop", "s"}, Findings: findings})
		if !strings.HasPrefix(got, start) || !strings.Contains(got, "  # a sandbox loses") {
			t.Errorf("got the cure %q, want %q and what it costs", got, start)
		}
	}
}
