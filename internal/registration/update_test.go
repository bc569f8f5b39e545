package registration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

var (
	replicaSet = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	secret     = schema.GroupKind{Kind: "Secret"}
	volume     = schema.GroupKind{Kind: "PersistentVolume"}
)

// These are merge patches.
const (
	newSpec      = `{"spec": {"activeDeadlineSeconds": 5, "minReadySeconds": 5, "storageClassName": "fast"}}`
	newLabel     = `{"metadata": {"labels": {"more": "x"}}}`
	newFinalizer = `{"metadata": {"finalizers": ["example.com/hold"]}}`
)

func setAnnotation(key, value string) string {
	return fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value)
}

// write is an update. The zero value changes nothing of a bare Pod in the namespace default.
type write struct {
	kind                   schema.GroupKind
	namespace, subresource string
	// names and applied are the stored object's two annotations.
	names, applied string
	// stored and change are merge patches, which give the stored object and then the written one.
	stored, change string
}

// route is sample.route for an update. The API server can show CEL a built-in object as a map or by
// reflection, and both must give the same.
func (w write) route(t *testing.T, hooks []registrationv1.MutatingWebhook) string {
	t.Helper()
	kind, namespace := cmp.Or(w.kind, podKind).WithVersion("v1"), cmp.Or(w.namespace, "default")
	if w.kind == volume {
		namespace = ""
	}
	text := fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": "sample"}}`, kind.GroupVersion(), kind.Kind)
	patched := func(patch string) runtime.Object {
		var err error
		if text, err = jsonpatch.MergePatch(text, []byte(cmp.Or(patch, "{}"))); err != nil {
			t.Fatal(err)
		}
		object, err := scheme.Scheme.New(kind)
		if err != nil {
			object = &unstructured.Unstructured{}
		}
		if err := json.Unmarshal(text, object); err != nil {
			t.Fatal(err)
		}
		return object
	}
	for key, value := range map[string]string{templateKey: w.names, v1alpha1.AppliedAnnotation: w.applied} {
		if value != "" {
			patched(setAnnotation(key, value))
		}
	}
	before := patched(w.stored)
	after := patched(w.change)
	resource := kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")
	attributes := admission.NewAttributesRecord(after, before, kind, namespace, "sample", resource, w.subresource, admission.Update, &metav1.UpdateOptions{}, false, &user.DefaultInfo{})

	var routes []string
	for _, byReflection := range []bool{false, true} {
		versioned := &admission.VersionedAttributes{
			Attributes: attributes, VersionedKind: kind, VersionedObject: admission.NewLazyObject(after), VersionedOldObject: admission.NewLazyObject(before),
		}
		//nolint:staticcheck // API servers show objects to CEL in either way while this switch exists.
		versioned.VersionedObject.UseSchemalessTypeRef, versioned.VersionedOldObject.UseSchemalessTypeRef = byReflection, byReflection
		routes = append(routes, routeOf(t, hooks, versioned, nil))
	}
	return strings.Join(slices.Compact(routes), ", but by reflection ")
}

type routeTest struct {
	name  string
	write write
	want  string
}

func checkRoutes(t *testing.T, hooks []registrationv1.MutatingWebhook, tests []routeTest) {
	t.Helper()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := test.write.route(t, hooks); got != test.want {
				t.Errorf("got %.300q, want %q", got, test.want)
			}
		})
	}
}

func updateConfig() Config {
	const apply, ignore = v1alpha1.OnUpdateApply, v1alpha1.OnUpdateIgnore
	config := Config{
		Annotations:        []string{templateKey, "example.com/base"},
		Kinds:              []schema.GroupKind{sandbox, deployment, replicaSet, secret, volume},
		ExcludedNamespaces: []string{"kube-system"},
		Updates: []Template{
			{Name: "keep", OnUpdate: ignore}, // A lower layer.
			{Name: "keep"}, {Name: "apply", OnUpdate: apply}, {Name: "ignore", OnUpdate: ignore},
			{Name: "broken", NotReady: true}, {Name: "trial", OnUpdate: apply, Audit: true},
			{Name: "required"}, {Name: "optional"}, {Name: "sweep", OnUpdate: apply}, {Name: "grown", Kind: sandbox, OnUpdate: apply},
			{Name: "rollout", Kind: deployment}, {Name: "set", Kind: replicaSet}, {Name: "sealed", Kind: secret}, {Name: "disk", Kind: volume},
			{Namespace: "tenant", Name: "own"}, {Namespace: "tenant", Name: "own-ignore", OnUpdate: ignore},
			{Namespace: "tenant", Name: "own-apply", OnUpdate: apply}, {Namespace: "tenant", Name: "own-broken", NotReady: true},
			{Namespace: "tenant", Name: "ignore"}, {Namespace: "tenant", Name: "keep", OnUpdate: ignore},
			{Namespace: "tenant", Name: "required", OnUpdate: ignore},
			{Namespace: "swept", Name: "own-sweep", OnUpdate: apply},
		},
		Policies: []Policy{
			{Name: "required", Kind: podKind},
			{Name: "optional", Kind: podKind, Match: v1alpha1.Match{FailurePolicy: v1alpha1.FailurePolicyIgnore}},
			{Name: "trial", Kind: podKind, Audit: true, Match: v1alpha1.Match{ObjectSelector: selecting("trial", "on")}},
			{Name: "sweep", Kind: podKind, Match: v1alpha1.Match{ObjectSelector: selecting("sweep", "on")}},
			{Name: "grown", Kind: sandbox, Match: v1alpha1.Match{ObjectSelector: selecting("sized", "yes"), Conditions: []v1alpha1.Condition{
				{Name: "grows", Expression: "oldObject != null && object.size > oldObject.size"},
			}}},
			{Namespace: "swept", Name: "own-sweep", Kind: podKind},
		},
	}
	for i := range config.Updates {
		config.Updates[i].Kind = cmp.Or(config.Updates[i].Kind, podKind)
	}
	return config
}

// having is a write to an object that names a template and has it.
func having(kind schema.GroupKind, name, change string) write {
	return write{kind: kind, names: name, applied: name + "@1", change: change}
}

func (w write) in(namespace string) write {
	w.namespace = namespace
	return w
}

func TestWhichUpdatesTheAPIServerSends(t *testing.T) {
	const (
		swept, sized = `{"metadata": {"labels": {"sweep": "on"}}}`, `{"metadata": {"labels": {"sized": "yes"}}, "size": 2}`
		gated        = `{"spec": {"schedulingGates": [{"name": "wait"}]}}`
		ungate       = `{"spec": {"schedulingGates": null}}`
		debug        = "ephemeralcontainers"
	)
	checkRoutes(t, updateConfig().Mutating(), []routeTest{
		{"a Pod without annotations is not sent, though a Keep policy selects it", write{change: newSpec}, notSent},
		{"a Pod that has a template is strict", having(podKind, "keep", newSpec), strict},
		{"any item of the annotation counts, also a partial one", write{applied: "ignore@1, required@partial", change: newSpec}, strict},
		{"dropping the annotations sheds nothing", having(sandbox, "keep", `{"metadata": {"annotations": null}}`), strict},
		{"removing a field is a change", write{applied: "keep@1", stored: newSpec, change: `{"spec": {"activeDeadlineSeconds": null}}`}, strict},
		{"a Pod's metadata alone is lenient", having(podKind, "keep", newLabel), lenient},
		{"another kind's metadata is strict", having(deployment, "rollout", newLabel), strict},
		{"a write that changes nothing is not sent", having(podKind, "keep", ""), notSent},
		{"finalizers are not sent", having(deployment, "rollout", newFinalizer), notSent},
		{"owners and managedFields are not sent", having(sandbox, "keep", `{"metadata": {"ownerReferences": [{"name": "a"}], "managedFields": [{}]}}`), notSent},
		{"a status that is no subresource is not sent", having(sandbox, "keep", `{"status": {"up": true}}`), notSent},
		{"gates are not sent", write{applied: "keep@1", stored: gated, change: ungate}, notSent},
		{"the status subresource is not sent", write{applied: "apply@1", subresource: "status", change: newSpec}, notSent},
		{"the resize subresource is not sent", write{applied: "apply@1", subresource: "resize", stored: swept, change: newSpec}, notSent},
		{"a custom kind's scale is not sent", write{kind: sandbox, applied: "apply@1", subresource: "scale", change: newSpec}, notSent},
		{"an object that is being deleted is not sent", write{applied: "apply@1", stored: `{"metadata": {"deletionTimestamp": "2020-01-01T00:00:00Z", "labels": {"sweep": "on"}}}`, change: newSpec}, notSent},
		{"a mirror Pod is not sent", write{applied: "apply@1", stored: setAnnotation("kubernetes.io/config.mirror", "x"), change: swept}, notSent},
		{"onUpdate Ignore is not sent", having(podKind, "ignore", newSpec), notSent},
		{"a template that is gone is lenient", having(podKind, "gone", newSpec), lenient},
		{"a workload's template that is gone is lenient", having(deployment, "gone", newSpec), lenient},
		{"a template that is not Ready is lenient", having(podKind, "broken", newSpec), lenient},
		{"a policy with failurePolicy Ignore is lenient", write{applied: "optional@1", change: newSpec}, lenient},
		{"that policy is strict where it is named", having(podKind, "optional", newSpec), strict},

		{"naming a Keep template without having it is not sent", write{names: "keep", change: newSpec}, notSent},
		{"newly naming it is strict", write{kind: sandbox, change: setAnnotation(templateKey, "ignore, keep")}, strict},
		{"so is naming it under another key", write{kind: sandbox, change: setAnnotation("example.com/base", "keep")}, strict},
		{"newly naming it on a Pod is metadata alone", write{change: setAnnotation(templateKey, "keep")}, lenient},
		{"new parameters are strict", write{kind: sandbox, names: "keep", change: setAnnotation(v1alpha1.ParamsAnnotation, "size=large")}, strict},
		{"newly naming an Ignore template is not sent", write{kind: sandbox, change: setAnnotation(templateKey, "ignore")}, notSent},
		{"newly naming an unknown template is lenient", write{kind: sandbox, change: setAnnotation(templateKey, "typo")}, lenient},

		{"naming an Apply template is strict", write{names: "apply", change: newSpec}, strict},
		{"Apply gets the writes that are never blocked too", having(sandbox, "apply", newFinalizer), lenient},
		{"Audit mode is lenient", write{names: "trial", change: newSpec}, lenient},
		{"an Apply policy selects a stored Pod", write{stored: swept, change: newSpec}, strict},
		{"it is lenient for the Pod's metadata", write{change: swept}, lenient},
		{"it is lenient for gates", write{stored: `{"metadata": {"labels": {"sweep": "on"}}, "spec": {"schedulingGates": [{"name": "a"}]}}`, change: ungate}, lenient},
		{"a Pod that has that policy costs one call", write{applied: "sweep@1", stored: swept, change: newSpec}, strict},
		{"its finalizers cost one call too", write{applied: "sweep@1", stored: swept, change: newFinalizer}, lenient},
		{"it leaves an excluded namespace alone", write{namespace: "kube-system", stored: swept, change: newSpec}, notSent},
		{"an Apply policy in Audit mode is lenient", write{stored: `{"metadata": {"labels": {"trial": "on"}}}`, change: newSpec}, lenient},
		{"a true condition on oldObject sends", write{kind: sandbox, stored: sized, change: `{"size": 3}`}, strict},
		{"a false one does not", write{kind: sandbox, stored: sized, change: `{"size": 1}`}, notSent},
		{"a tenant's Apply policy sends its namespace", write{namespace: "swept", change: newSpec}, strict},

		{"a forged item is lenient", write{kind: sandbox, change: setAnnotation(v1alpha1.AppliedAnnotation, "keep@1")}, lenient},
		{"so is one that is part of a true one", write{applied: "ignore@12", change: setAnnotation(v1alpha1.AppliedAnnotation, "ignore@1")}, lenient},
		{"removing an Ignore template's item is not sent", write{applied: "ignore@1, ignore@2", change: setAnnotation(v1alpha1.AppliedAnnotation, "ignore@2")}, notSent},

		{"a debug container is lenient", write{applied: "keep@1", subresource: debug, change: newSpec}, lenient},
		{"it is sent for a named Apply template", write{names: "apply", subresource: debug, change: newSpec}, lenient},
		{"it is sent for an Apply policy", write{stored: swept, subresource: debug, change: newSpec}, lenient},
		{"it is not sent for an Ignore template", write{applied: "ignore@1", subresource: debug, change: newSpec}, notSent},
		{"it is not sent for a bystander", write{subresource: debug, change: newSpec}, notSent},

		{"a Pod template that is misplaced on a workload is not sent", write{kind: deployment, change: setAnnotation(templateKey, "apply")}, notSent},
		{"a ReplicaSet is not sent for its Deployment's annotations", having(replicaSet, "rollout", newSpec), notSent},
		{"nor when the controller copies a new revision", having(replicaSet, "rollout", setAnnotation(v1alpha1.AppliedAnnotation, "rollout@2")), notSent},
		{"a ReplicaSet's own template is strict", having(replicaSet, "set", newSpec), strict},
		{"another kind of a custom kind's group is not sent", having(schema.GroupKind{Group: sandbox.Group, Kind: "Other"}, "keep", newSpec), notSent},
		{"a kind without a spec is compared by its other fields", having(secret, "sealed", `{"data": {"key": "eA=="}}`), strict},
		{"its finalizers are not sent", having(secret, "sealed", newFinalizer), notSent},
		{"a cluster-scoped kind is strict", having(volume, "disk", newSpec), strict},
		{"it is lenient for a name that is gone", having(volume, "own", newSpec), lenient},

		{"a tenant's template is strict", having(podKind, "own", newSpec).in("tenant"), strict},
		{"its name is gone elsewhere", having(podKind, "own", newSpec), lenient},
		{"a tenant's Ignore is not sent", having(podKind, "own-ignore", newSpec).in("tenant"), notSent},
		{"a tenant's template that is not Ready is lenient", having(podKind, "own-broken", newSpec).in("tenant"), lenient},
		{"a tenant's Apply is sent where it is named", write{namespace: "tenant", names: "own-apply", change: newSpec}, strict},
		{"a tenant's Keep holds over the cluster's Ignore", having(podKind, "ignore", newSpec).in("tenant"), strict},
		{"a tenant's Ignore holds over the cluster's Keep", having(podKind, "keep", newSpec).in("tenant"), notSent},
		{"but not over a cluster policy", write{namespace: "tenant", applied: "required@1", change: newSpec}, strict},
	})
}

func TestLargeObjectsStayInsideTheCostLimit(t *testing.T) {
	fields := func(count int) string {
		all := make([]string, count)
		for i := range all {
			all[i] = fmt.Sprintf(`"f%d": "eA=="`, i)
		}
		return "{" + strings.Join(all, ", ") + "}"
	}
	names := func(name string, count int) string { return strings.Repeat(name+",", count-1) + name }
	long := strings.Repeat("n", maxAnnotationBytes/maxAnnotationItems-1)
	checkRoutes(t, updateConfig().Mutating(), []routeTest{
		{"the longest annotations that are read", write{
			kind: sandbox, names: names(long, maxAnnotationItems), applied: names(long, maxAnnotationItems),
			stored: fields(maxFields - 4), change: setAnnotation("example.com/base", names(long, maxAnnotationItems)),
		}, lenient},
		{"the most items that are compared", write{
			applied: strings.Repeat(", ", maxComparedBytes/2), stored: newSpec,
			change: setAnnotation(v1alpha1.AppliedAnnotation, strings.Repeat(", ", maxComparedBytes/2-1)),
		}, lenient},
		{"an applied annotation of 250 kB counts as a template", write{applied: names("a", 125_000), change: newSpec}, strict},
		{"it does not block a Pod's metadata", write{names: names("a", 60_000), applied: names("a", 60_000), change: newLabel}, lenient},
		{"a Secret of 50,000 keys is compared", write{kind: secret, applied: "sealed@1", stored: `{"data": ` + fields(50_000) + "}", change: newFinalizer}, notSent},
		{"10,000 fields at the top count as changed", write{kind: sandbox, applied: "keep@1", stored: fields(10_000)}, strict},
		{"a value of 3 MB is compared", write{kind: sandbox, applied: "keep@1", stored: `{"text": "` + strings.Repeat("x", 3<<20) + `"}`, change: newFinalizer}, notSent},
		{"a spec that is no object is compared", write{kind: sandbox, applied: "keep@1", stored: `{"spec": 1}`, change: `{"spec": ["a"]}`}, strict},
		{"items without names or revisions are skipped", write{applied: "@, ,@@,ignore", change: newSpec}, notSent},
	})
}

func TestTwentyThousandTemplatesSendMoreAndNeverLess(t *testing.T) {
	config := updateConfig()
	settings := []v1alpha1.OnUpdate{v1alpha1.OnUpdateKeep, v1alpha1.OnUpdateApply, v1alpha1.OnUpdateIgnore}
	kinds := slices.Concat(workloads, []schema.GroupKind{podKind, sandbox})
	config.Kinds = append(config.Kinds, kinds...)
	for i := range 10_000 {
		config.Updates = append(config.Updates,
			Template{Name: fmt.Sprint("template-", i), Kind: kinds[i/3%len(kinds)], OnUpdate: settings[i%3]},
			Template{Name: "own", Namespace: fmt.Sprint("team-", i), Kind: podKind, OnUpdate: settings[i%3]})
	}
	hooks := config.Mutating()
	if !updatesFit(hooks) {
		t.Error("the entries are too large")
	}
	checkRoutes(t, hooks, []routeTest{
		{"a bystander is still not sent", write{change: newSpec}, notSent},
		{"a cluster template is still strict", having(podKind, "keep", newSpec), strict},
		{"a workload's is too", having(deployment, "rollout", newSpec), strict},
		{"the last tenant's is too", having(podKind, "own", newSpec).in("team-9999"), strict},
		{"its Apply template is too", write{namespace: "team-9997", names: "own", change: newSpec}, strict},
		{"a Pod's metadata is still lenient", having(podKind, "keep", newLabel), lenient},
	})
}

func TestATenantWithManyTemplatesExposesOnlyItself(t *testing.T) {
	config := updateConfig()
	for i := range 10_000 {
		config.Updates = append(config.Updates,
			Template{Namespace: "busy", Name: fmt.Sprint("ignore-", i), Kind: podKind, OnUpdate: v1alpha1.OnUpdateIgnore},
			Template{Namespace: "busy", Name: fmt.Sprint("apply-", i), Kind: podKind, OnUpdate: v1alpha1.OnUpdateApply})
	}
	checkRoutes(t, config.Mutating(), []routeTest{
		{"its own Ignore template is sent", having(podKind, "ignore-1", newSpec).in("busy"), strict},
		{"its Apply template is sent", write{namespace: "busy", names: "apply-9999", change: newSpec}, strict},
		{"another tenant's Ignore template is not", having(podKind, "own-ignore", newSpec).in("tenant"), notSent},
		{"a template that is gone elsewhere is still lenient", having(podKind, "gone", newSpec), lenient},
	})
}

func TestWithoutTheListOfTemplatesOnlyCreatesAreSent(t *testing.T) {
	config := updateConfig()
	config.Updates = nil
	if got := having(podKind, "keep", newSpec).route(t, config.Mutating()); got != notSent {
		t.Errorf("got %q", got)
	}
}

func TestAKindWhoseLastTemplateIsGone(t *testing.T) {
	config := Config{
		Annotations: []string{templateKey},
		PastKinds:   []schema.GroupKind{podKind, deployment, replicaSet, sandbox},
		Updates:     []Template{{Name: "keep", Kind: podKind}},
	}
	checkRoutes(t, config.Mutating(), []routeTest{
		{"an object that has the template is lenient", having(deployment, "gone", newSpec), lenient},
		{"so is one of a custom kind", having(sandbox, "gone", newSpec), lenient},
		{"its finalizers are not sent", having(deployment, "gone", newFinalizer), notSent},
		{"one that only names it is not sent", write{kind: deployment, names: "gone", change: newSpec}, notSent},
		{"a controller's copy of the annotation is not sent", having(replicaSet, "gone", newSpec), notSent},
		{"a kind that never had one is not sent", having(secret, "gone", newLabel), notSent},
	})
}
