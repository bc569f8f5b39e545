package uses

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/cli/drift"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// stored stands in for a cluster in which no object has an owner. Each is written as YAML.
type stored []string

func (s stored) Each(_ context.Context, kind schema.GroupKind, _ string, visit func(*jsontree.Node) error) error {
	for _, text := range s {
		data, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			return err
		}
		if object := jsontree.MustParse(string(data)); kube.KindOf(object).GroupKind() == kind {
			if err := visit(object); err != nil {
				return err
			}
		}
	}
	return nil
}

func (stored) TopOf(_ context.Context, object *jsontree.Node) drift.Owner {
	return identityOf(kube.KindOf(object).GroupKind(), object.At("metadata", "namespace").Text(), object.At("metadata", "name").Text())
}

// specs maps NAME or NAMESPACE/NAME to a template's spec.
type specs map[string]string

func (s specs) catalog(t *testing.T) *templates.Catalog {
	t.Helper()
	var contents templates.Contents
	for text, written := range s {
		var spec v1alpha1.TemplateSpec
		if err := yaml.UnmarshalStrict([]byte(written), &spec); err != nil {
			t.Fatal(err)
		}
		key := ParseKey(text)
		if meta := (metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}); key.Namespace == "" {
			contents.ClusterTemplates = append(contents.ClusterTemplates, &v1alpha1.ClusterBaseTemplate{ObjectMeta: meta, Spec: spec})
		} else {
			contents.Templates = append(contents.Templates, &v1alpha1.BaseTemplate{ObjectMeta: meta, Spec: spec})
		}
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return compiler.Compile(contents)
}

func pod(namespace, name, metadata string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, %s}, spec: {containers: [{name: app}]}}", namespace, name, metadata)
}

func naming(names string) string { return "annotations: {undercoat.dev/template: '" + names + "'}" }

func holder(apiVersion, kind, podMetadata, more string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: a, name: x}, spec: {template: {metadata: {%s}, spec: {containers: [{name: app}]}}, %s}}",
		apiVersion, kind, podMetadata, more)
}

func TestWhatDependsOnATemplate(t *testing.T) {
	const selectsWeb = "match: {objectSelector: {matchLabels: {tier: web}}}"
	for _, c := range []struct {
		name, asked, namespace string
		specs                  specs
		objects                stored
		want                   []string
	}{{
		name: "parents and layers count at any depth", asked: "base",
		specs:   specs{"base": "{}", "web": "extends: [base]", "a/web": "behavior: Replace", "a/own": "extends: [web]", "other": "{}"},
		objects: stored{pod("a", "p", naming("other, own")), pod("b", "q", naming("other"))},
		want: []string{
			"ClusterBaseTemplate web: extends base", "BaseTemplate own: extends a/web (a/web -> web -> base)",
			"BaseTemplate web: is a layer over web (web -> base)", "Pod p: names a/own (a/own -> a/web -> web -> base)",
		},
	}, {
		name: "only a comma separates names", asked: "web", specs: specs{"web": "{}", "db": "{}"},
		objects: stored{pod("a", "listed", naming(" db ,, web ,")), pod("a", "spaced", naming("db web")), pod("a", "longer", naming("web2, a/web, web@1"))},
		want:    []string{"Pod listed: names web"},
	}, {
		name: "a kind is read although its CRD is not known", asked: "base",
		specs:   specs{"base": "target: {group: example.com, kind: Widget}"},
		objects: stored{"{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: a, name: w, " + naming("base") + "}}"},
		want:    []string{"Widget w: names base"},
	}, {
		name: "a parent is shown on the layer that extends it", asked: "builtin.restricted", specs: specs{"builtin.sandbox": "behavior: Merge"},
		want: []string{"Template builtin.sandbox: extends builtin.restricted"},
	}, {
		name: "a cycle ends", asked: "one", specs: specs{"one": "extends: [two]", "two": "extends: [one]"},
		want: []string{"ClusterBaseTemplate two: extends one"},
	}, {
		name: "a layer over the library counts", asked: "builtin.sizes", specs: specs{"builtin.sizes": "behavior: Merge"},
		want: []string{"ClusterBaseTemplate builtin.sizes: is a layer over builtin.sizes"},
	}, {
		name: "a deleted template is not a tenant's own of that name", asked: "web",
		specs: specs{"a/web": "{}", "a/child": "extends: [web]", "b/web": "behavior: Merge"},
		objects: stored{
			pod("a", "own", "annotations: {undercoat.dev/template: web, undercoat.dev/applied: web@1}"),
			pod("b", "layered", naming("web")), pod("c", "old", "annotations: {undercoat.dev/applied: 'x@1, web@2'}"),
		},
		want: []string{"BaseTemplate web: is a layer over web", "Pod layered: names b/web (b/web -> web)", "Pod old: has web applied"},
	}, {
		name: "in a namespace a name means its own template", asked: "web", namespace: "a", specs: specs{"a/web": "{}"},
		objects: stored{pod("a", "p", naming("web"))},
		want:    []string{"Pod p: names a/web"},
	}, {
		name: "the cluster's policy is not the tenant's layer over it", asked: "a/web", namespace: "a",
		specs:   specs{"web": selectsWeb, "a/web": "behavior: Merge"},
		objects: stored{pod("a", "selected", "labels: {tier: web}"), pod("a", "named", naming("web"))},
		want:    []string{"Pod named: names a/web"},
	}, {
		name: "a match counts in Audit mode, and by a label that another template gives", asked: "policy",
		specs:   specs{"policy": "mode: Audit\n" + selectsWeb, "web": "template: {metadata: {labels: {tier: web}}}"},
		objects: stored{holder("apps/v1", "Deployment", naming("web"), "replicas: 0"), pod("kube-system", "excluded", "labels: {tier: web}"), pod("a", "other", "")},
		want:    []string{"Deployment x: is selected by the match of policy in spec.template"},
	}, {
		name: "a match counts on an object that is refused for another reason", asked: "policy",
		specs:   specs{"policy": selectsWeb, "fails": "match: {conditions: [{name: c, expression: 'object.spec.nodeName == \"n\"'}]}"},
		objects: stored{pod("a", "p", "labels: {tier: web}, "+naming("gone"))},
		want:    []string{"Pod p: is selected by the match of policy"},
	}, {
		name: "conditions see the Pod that the controller makes", asked: "policy",
		specs:   specs{"policy": `match: {conditions: [{name: c, expression: 'request.userInfo.username.endsWith(":job-controller")'}]}`},
		objects: stored{holder("batch/v1", "Job", "", "suspend: true"), holder("apps/v1", "Deployment", "", "")},
		want:    []string{"Job x: is selected by the match of policy in spec.template"},
	}, {
		name: "a suspended CronJob depends on what its Jobs would get", asked: "jobs",
		specs:   specs{"jobs": "target: {group: batch, kind: Job}\nmatch: {}"},
		objects: stored{"{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: a, name: x}, spec: {suspend: true, jobTemplate: {metadata: {" + naming("jobs") + "}}}}"},
		want:    []string{"CronJob x: names jobs in spec.jobTemplate", "CronJob x: is selected by the match of jobs in spec.jobTemplate"},
	}, {
		name: "an empty StatefulSet depends on what its volume claims would get", asked: "claims",
		specs:   specs{"claims": "target: {kind: PersistentVolumeClaim}\n" + selectsWeb},
		objects: stored{holder("apps/v1", "StatefulSet", "", "replicas: 0, volumeClaimTemplates: [{metadata: {name: a}}, {metadata: {name: b, labels: {tier: web}}}]")},
		want:    []string{"StatefulSet x: is selected by the match of claims in spec.volumeClaimTemplates[1]"},
	}, {
		name: "a name that is added to some Pods counts", asked: "web", specs: specs{"web": "{}"},
		objects: stored{
			holder("sandbox.opensandbox.io/v1alpha1", "BatchSandbox", "", "shardPatches: [{}, {metadata: {"+naming("web")+"}}]"),
			holder("extensions.agents.x-k8s.io/v1beta1", "SandboxClaim", "", "additionalPodMetadata: {"+naming("web")+"}"),
		},
		want: []string{"BatchSandbox x: names web in spec.shardPatches[*]", "SandboxClaim x: names web in spec.additionalPodMetadata"},
	}, {
		name: "a sandbox that uses a pool depends through the pool alone", asked: "policy", specs: specs{"policy": selectsWeb},
		objects: stored{
			holder("sandbox.opensandbox.io/v1alpha1", "BatchSandbox", "labels: {tier: web}", "poolRef: x"),
			holder("sandbox.opensandbox.io/v1alpha1", "Pool", "labels: {tier: web}", ""),
		},
		want: []string{"BatchSandbox x: takes its Pods from Pool/x in spec.poolRef", "Pool x: is selected by the match of policy in spec.template"},
	}} {
		t.Run(c.name, func(t *testing.T) {
			report, err := Scan(t.Context(), c.objects, NewGraph(c.specs.catalog(t), ParseKey(c.asked), c.namespace), Options{})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, group := range report.Groups {
				for _, users := range group.Users {
					for _, reason := range users.Reasons {
						got = append(got, fmt.Sprintf("%s %s: %s", users.Kind, users.shownNames(), reason))
					}
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestTheRevisionTellsAClusterPolicyFromATenantsLayer(t *testing.T) {
	catalog := specs{"web": "match: {}", "a/web": "behavior: Merge"}.catalog(t)
	graph := NewGraph(catalog, Key{Name: "web"}, "")
	for _, layer := range catalog.TemplatesNamed("a", "web") {
		if got := graph.resolveApplied("a", "web@"+layer.Revision); got != (Key{layer.Namespace, "web"}) {
			t.Errorf("the revision of %s/web is taken for %s", layer.Namespace, got)
		}
	}
}

func TestAMisspeltNameGetsSuggestions(t *testing.T) {
	catalog := specs{"web": "{}", "a/cart": "{}"}.catalog(t)
	for asked, want := range map[string]string{"wbe": "web", "cart": "a/cart", "b/cart": "a/cart"} {
		if got := NewGraph(catalog, ParseKey(asked), "").Nearest(); !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %s", asked, got, want)
		}
	}
}

func TestAMatchThatCannotBeTriedIsAnError(t *testing.T) {
	forbidden := errors.New("forbidden")
	graph := NewGraph(specs{"policy": "match: {namespaceSelector: {matchLabels: {env: prod}}}"}.catalog(t), Key{Name: "policy"}, "")
	_, err := Scan(t.Context(), stored{pod("a", "p", "")}, graph, Options{
		LookUpNamespace: func(context.Context, string) (*metav1.ObjectMeta, error) { return nil, forbidden },
	})
	if err == nil || !strings.Contains(err.Error(), "may lack objects that a match selects") {
		t.Errorf("got %v", err)
	}
}

func TestAnObjectsTextStaysText(t *testing.T) {
	graph := NewGraph(specs{"web": "{}"}.catalog(t), Key{Name: "web"}, "")
	report, err := Scan(t.Context(), stored{pod("a", `"p\e[2J\u202e"`, naming("web"))}, graph, Options{})
	var out strings.Builder
	if err := errors.Join(err, report.WriteText(&out), report.WriteJSON(&out)); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.ContainsAny(text, "\x1b\u202e") || !strings.Contains(text, `Pod a/p\x1b[2J\u202e`) {
		t.Errorf("got %q", text)
	}
}

func TestOnlyATenantsUnrelatedTemplateHidesTheClusters(t *testing.T) {
	catalog := specs{"web": "{}", "own/web": "{}", "own/cart": "{}", "layered/web": "behavior: Merge"}.catalog(t)
	for asked, want := range map[string]bool{"own/web": true, "own/cart": false, "layered/web": false, "gone/web": false, "web": false} {
		if got := NewGraph(catalog, ParseKey(asked), "").HidesClusterTemplate(); got != want {
			t.Errorf("%s: got %v", asked, got)
		}
	}
}
