package drift

import (
	"context"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// oneOfEachKind is a cluster in which nothing but the templates changes a new object.
type oneOfEachKind struct {
	templates *comparer
	objects   map[string]*jsontree.Node
}

func (c oneOfEachKind) get(_ context.Context, kind schema.GroupKind, _, _ string) *jsontree.Node {
	return c.objects[kind.Kind]
}

func (c oneOfEachKind) tryCreate(ctx context.Context, object *jsontree.Node) (*jsontree.Node, error) {
	return admitted(ctx, c.templates, object)
}

// claimedUnder makes a SandboxTemplate that names the template, and what a claim makes of it.
func claimedUnder(t *testing.T, c *comparer) map[string]*jsontree.Node {
	t.Helper()
	create := func(object *jsontree.Node, fields string) *jsontree.Node {
		stored, err := admitted(t.Context(), c, object)
		check(t, err)
		return stored.WithAt(managedFieldsPath, tree(t, `[{manager: m, operation: Update, fieldsV1: {`+fields+`}}]`))
	}
	manifest := tree(t, `{apiVersion: extensions.agents.x-k8s.io/v1, kind: SandboxTemplate, metadata: {name: a, namespace: ns, annotations: {undercoat.dev/template: t}},
  spec: {podTemplate: {spec: {containers: [{name: app, image: "app:1"}]}}}}`)
	template := create(manifest.WithAt(lastAppliedPath, jsontree.NewString(manifest.String())), "")

	claim := tree(t, `{apiVersion: extensions.agents.x-k8s.io/v1, kind: SandboxClaim, metadata: {name: a, uid: u},
  spec: {additionalPodMetadata: {labels: {user: x}}, env: [{name: MINE, value: x}]}}`)
	podTemplate := overlay(template.At("spec", "podTemplate"), tree(t, `{metadata: {labels: {user: x, agents.x-k8s.io/claim-uid: u}},
  spec: {automountServiceAccountToken: false, dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}, containers: [{name: app, resources: {}, env: [{name: MINE, value: x}]}]}}`),
		kube.Shape{}.AsPodTemplate())
	const metadata = `"f:metadata": {"f:ownerReferences": {}, "f:annotations": {"f:agents.x-k8s.io/sandbox-template-ref": {}}}, `
	sandbox := create(tree(t, `{apiVersion: agents.x-k8s.io/v1, kind: Sandbox, metadata: {name: a, namespace: ns, uid: u, annotations: {agents.x-k8s.io/sandbox-template-ref: a},
  ownerReferences: [{apiVersion: extensions.agents.x-k8s.io/v1, kind: SandboxClaim, name: a, uid: u, controller: true}]}}`).WithAt(podTemplateAt(sandboxKind), podTemplate),
		metadata+`"f:spec": {"f:podTemplate": {"f:metadata": {"f:labels": {"f:user": {}, "f:agents.x-k8s.io/claim-uid": {}}},
  "f:spec": {"f:containers": {}, "f:automountServiceAccountToken": {}, "f:dnsPolicy": {}, "f:dnsConfig": {"f:nameservers": {}}}}}`)
	pod := create(overlay(sandbox.At("spec", "podTemplate"), tree(t, `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: ns,
  ownerReferences: [{apiVersion: agents.x-k8s.io/v1, kind: Sandbox, name: a, uid: u, controller: true}]}}`), kube.Shape{}),
		metadata+`"f:spec": {"f:containers": {'k:{"name":"app"}': {".": {}}}}`)
	return map[string]*jsontree.Node{"SandboxTemplate": template, "SandboxClaim": claim, "Sandbox": sandbox, "Pod": pod}
}

func TestCopiesOfASandboxTemplateAreComparedWithIt(t *testing.T) {
	withTemplate := func(spec string) *comparer {
		source, err := templates.Parse("t.yaml", []byte("{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: t}, spec: {"+spec+"}}"))
		check(t, err)
		compiler, err := templates.NewCompiler(templates.Options{})
		check(t, err)
		return newComparer(compiler.Compile(templates.Contents{Sources: []*templates.Source{source}}), nil)
	}
	const old = `template: {spec: {hostname: one, containers: [{name: "*", env: [{name: TOKEN, value: s3cret}]}]}}`
	for spec, want := range map[string]string{
		old + ", skipContainers: [other]":     "same",
		strings.Replace(old, "one", "two", 1): `set /spec/hostname: "two"  # t`,
		`template: {spec: {hostname: one}}`:   "drop /spec/containers/0/env/0 (TOKEN)",
	} {
		c := withTemplate(spec)
		objects := claimedUnder(t, withTemplate(old))
		c.cluster = oneOfEachKind{c, objects}
		for _, kind := range []string{"SandboxTemplate", "Sandbox", "Pod"} {
			got := linesOf(t, c.verdict(t.Context(), asCreated(objects[kind])))
			if got = strings.Replace(got, "/spec/podTemplate", "", 1); got != want {
				t.Errorf("the %s under %s:\ngot  %s\nwant %s", kind, spec, got, want)
			}
		}
	}
}
