package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestAPodGetsTheTemplateUnderneathAndOverridesOnTop(t *testing.T) {
	ns := newNamespace(t, "basics")
	check(t, apply(ns, template("ClusterBaseTemplate", "web", `{
  template: {spec: {activeDeadlineSeconds: 600, nodeSelector: {pool: general}, containers: [{name: "*", workingDir: /work}]},
             metadata: {labels: {team: platform}}},
  overrides: [{clusterName: prod-eu, patch: [{path: /spec/nodeSelector/region, value: eu}]},
              {clusterName: prod-us, patch: [{path: /spec/nodeSelector/region, value: us}]}]}`)).err)
	revision := awaitReady(t, "True", "cbt", "web").object.At("status", "revision").Text()

	manifest := strings.Replace(pod("shop", "web"), "spec: {", "spec: {nodeSelector: {pool: mine, region: asia}, ", 1)
	tried := dryRun(ns, manifest)
	check(t, apply(ns, manifest).err)
	for _, got := range []reply{tried, get("-n", ns, "pod", "shop")} {
		check(t, errors.Join(got.has("metadata.labels.team", "platform"), got.has(poolPath, "mine"), got.has("spec.nodeSelector.region", "eu")))
		check(t, reply{object: got.object.At("spec", "containers").Items()[0]}.has("workingDir", "/work"))
		if applied := got.object.At("metadata", "annotations", "undercoat.dev/applied").Text(); applied != "web@"+revision {
			t.Errorf("applied is %q, want web@%s", applied, revision)
		}
	}
	check(t, dryRun(ns, pod("typo", "wbe")).refused(`"wbe"`, "did you mean web"))
}

func TestADeploymentsPodsAreMutatedAndTheDeploymentIsNot(t *testing.T) {
	ns := newNamespace(t, "workloads")
	check(t, apply(ns, poolTemplate("workers", "general")).err)
	check(t, apply(ns, deployment("shop", "", "workers")).has("spec.template."+poolPath, ""))
	if !cluster.HasControllerManager() {
		t.Log("there is no controller manager, so the test creates the Deployment's Pod")
		stored, err := cluster.Client.AppsV1().Deployments(ns).Get(t.Context(), "shop", metav1.GetOptions{})
		check(t, err)
		made := &corev1.Pod{ObjectMeta: stored.Spec.Template.ObjectMeta, Spec: stored.Spec.Template.Spec}
		made.GenerateName = "shop-"
		_, err = cluster.Client.CoreV1().Pods(ns).Create(t.Context(), made, metav1.CreateOptions{})
		check(t, err)
	}
	eventually(t, func() error {
		pods := get("-n", ns, "pods").object.Get("items").Items()
		if len(pods) == 0 {
			return errors.New("the Deployment has no Pod")
		}
		return reply{object: pods[0]}.has(poolPath, "general")
	})
	stored := get("-n", ns, "deployment", "shop")
	check(t, errors.Join(stored.has("spec.template."+poolPath, ""), stored.has("metadata.generation", "1")))
}

func TestAnAnnotationOnAWorkloadsOwnMetadataGetsAHint(t *testing.T) {
	ns := newNamespace(t, "hints")
	check(t, apply(ns, poolTemplate("hinted", "general")).err)
	awaitReady(t, "True", "cbt", "hinted")
	for _, step := range []struct {
		name, templates string
		warns           bool
	}{
		{"on creation", "hinted", true},
		{"not again while the annotation stays", "hinted", false},
		{"on an edit, even for an unknown name", "nowhere", true},
	} {
		got := apply(ns, deployment("shop", step.templates, ""))
		check(t, got.has("spec.template."+poolPath, ""))
		if strings.Contains(got.stderr, "spec.template.metadata.annotations") != step.warns {
			t.Errorf("%s: the warnings are %q", step.name, got.stderr)
		}
	}
}

func TestATemplateUsedAtOnceIsFound(t *testing.T) {
	ns := newNamespace(t, "at-once")
	for i := range 50 {
		name, kind, path := fmt.Sprint("fresh-", i), "ClusterBaseTemplate", "clusterbasetemplates"
		if i%2 == 1 {
			kind, path = "BaseTemplate", "namespaces/"+ns+"/basetemplates"
		}
		var wanted corev1.Pod
		check(t, yaml.Unmarshal([]byte(pod(name, name)), &wanted))
		body, err := yaml.YAMLToJSON([]byte(template(kind, name, `{template: {spec: {nodeSelector: {pool: `+name+`}}}}`)))
		check(t, err)
		check(t, cluster.Client.Discovery().RESTClient().Post().AbsPath("/apis/undercoat.dev/v1alpha1", path).
			SetHeader("Content-Type", "application/json").Body(body).Do(t.Context()).Error())
		created, err := cluster.Client.CoreV1().Pods(ns).Create(t.Context(), &wanted, metav1.CreateOptions{})
		check(t, err)
		if pool := created.Spec.NodeSelector["pool"]; pool != name {
			t.Fatalf("the pool is %q, want %q", pool, name)
		}
	}
	check(t, dryRun("default", pod("outsider", "fresh-1")).refused("does not exist"))
}

func TestAnEditAndADeletionTakeEffect(t *testing.T) {
	check(t, apply("default", poolTemplate("edited", "old")).err)
	before := awaitReady(t, "True", "cbt", "edited").object.At("status", "revision").Text()
	check(t, dryRun("default", pod("shop", "edited")).has(poolPath, "old"))

	check(t, apply("default", poolTemplate("edited", "new")).err)
	if awaitReady(t, "True", "cbt", "edited").has("status.revision", before) == nil {
		t.Error("the revision did not change")
	}
	check(t, dryRun("default", pod("shop", "edited")).has(poolPath, "new"))

	check(t, kubectl("", "delete", "cbt", "edited").err)
	eventually(t, func() error { return dryRun("default", pod("shop", "edited")).refused("does not exist") })
}

func TestABadTemplateIsRefusedWithEveryError(t *testing.T) {
	bad := template("ClusterBaseTemplate", "bad", `{template: {spec: {nodeSelectr: {a: b}, containers: [{name: "*", tty: sometimes}]}}}`)
	words := []string{"spec.template.spec.nodeSelectr", "spec.template.spec.containers[0].tty"}
	check(t, apply("default", bad).refused(words...))
	check(t, apply("default", poolTemplate("bad", "fine")).err)
	check(t, apply("default", bad).refused(words...))
}

func crd(group, kind, plural string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
		group, kind, plural)
}

func TestASandboxGetsAPodTemplateAndKeepsWhatUndercoatDoesNotKnow(t *testing.T) {
	check(t, apply("default", crd("agents.x-k8s.io", "Sandbox", "sandboxes")).err)
	check(t, apply("default", poolTemplate("agents", "gvisor")).err)
	eventually(t, func() error {
		got := dryRun("default", `---
{apiVersion: agents.x-k8s.io/v1, kind: Sandbox, metadata: {name: box, annotations: {undercoat.dev/template: agents}},
 spec: {future: 9007199254740993, podTemplate: {spec: {containers: [{name: app, image: "app:1"}]}}}}`)
		return errors.Join(got.has("spec.podTemplate."+poolPath, "gvisor"), got.has("spec.future", "9007199254740993"))
	})
}

func TestATemplateWaitsForItsTargetsCRD(t *testing.T) {
	saved := apply("default", template("ClusterBaseTemplate", "mice", `{target: {group: example.com, kind: Mouse}, template: {spec: {size: small}}}`))
	check(t, errors.Join(saved.err, mentions(saved.stderr, "Warning", "no CRD")))
	awaitReady(t, "False", "cbt", "mice")

	check(t, apply("default", crd("example.com", "Mouse", "mice")).err)
	awaitReady(t, "True", "cbt", "mice")
	eventually(t, func() error {
		return dryRun("default", `---
{apiVersion: example.com/v1, kind: Mouse, metadata: {name: m, annotations: {undercoat.dev/template: mice}}}`).has("spec.size", "small")
	})
}

func TestAChangeToATargetsCRDIsPickedUp(t *testing.T) {
	define := func(listType, sizeDefault string) {
		check(t, apply("default", strings.Replace(crd("example.com", "Herd", "herds"), "x-kubernetes-preserve-unknown-fields: true",
			`properties: {spec: {type: object, properties: {size: {type: string`+sizeDefault+`}, groups: {type: array`+listType+`,
     items: {type: object, required: [id], properties: {id: {type: string}, feed: {type: string}}}}}}}`, 1)).err)
	}
	gets := func(groups, feeds, size string) func() error {
		return func() error {
			got := dryRun("default", `---
{apiVersion: example.com/v1, kind: Herd, metadata: {name: h, annotations: {undercoat.dev/template: herds}}, spec: {size: small, groups: [{id: a}]}}`)
			list := got.object.At("spec", "groups")
			if got.err == nil && (column(list, "id") != groups || column(list, "feed") != feeds) {
				return fmt.Errorf("the groups are %s", list)
			}
			return errors.Join(got.has("metadata.labels.farm", "north"), got.has("spec.size", size))
		}
	}
	define("", "")
	check(t, apply("default", template("ClusterBaseTemplate", "herds", `{target: {group: example.com, kind: Herd},
  template: {metadata: {labels: {farm: north}}, spec: {size: large, groups: [{id: a, feed: hay}, {id: b, feed: oats}]}}}`)).err)
	eventually(t, gets("a", "", "small"))

	const keyed = ", x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id]"
	define(keyed, "")
	eventually(t, gets("a b", "hay oats", "small"))

	// With kubectl create, a value equal to the default cannot be told from it.
	define(keyed, ", default: small")
	eventually(t, gets("a b", "hay oats", "large"))
}
