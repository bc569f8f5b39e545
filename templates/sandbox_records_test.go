package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	bySize  = `{goTemplate: true, generators: [{list: {elements: [{size: s}, {size: l}]}}], template: {spec: {hostname: "{{ .params.size }}"}}}`
	ofClaim = `ownerReferences: [{apiVersion: extensions.agents.x-k8s.io/v1, kind: SandboxClaim, name: c, uid: u, controller: true}]`
)

// sandboxOf takes the metadata of the sandbox and the annotations of its pod template.
func sandboxOf(kind kube.Holder, metadata, onPods string) string {
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {name: box, %s}, spec: {%s: {metadata: {annotations: {%s}}, spec: {%s}}}}`,
		kind.Group, kind.Kind, metadata, kind.Path[1], onPods, app)
}

// send takes a whole manifest through the catalog, as a write that has no managedFields.
func (s *store) send(manifest string) {
	s.t.Helper()
	s.admit(s.decode(manifest), nil)
}

func TestAStampFollowsItsPodTemplate(t *testing.T) {
	for _, kind := range kube.Sandboxes {
		t.Run(kind.Kind, func(t *testing.T) {
			s, manifest := &store{t: t}, sandboxOf(kind, namesT, "")
			stampAt := "spec " + kind.Path[1] + " metadata annotations undercoat.dev/stamp"
			s.setTemplates("t", `{onUpdate: Apply, template: {spec: {hostname: a}}}`)
			s.send(manifest)
			first := s.applied()
			s.want(stampAt, first)
			s.send(sandboxOf(kind, namesT, "undercoat.dev/stamp: other@1"))
			s.want(stampAt, first)

			// A Pool would replace its Pods for a revision that gives the same.
			s.setTemplates("t", `{onUpdate: Apply, template: {spec: {hostname: a, containers: [{name: absent, tty: true}]}}}`)
			s.send(manifest)
			s.wantApplied("t@now")
			if kind.Kind == "Pool" {
				s.want(stampAt, first)
			} else {
				s.want(stampAt, s.applied())
			}

			s.setTemplates("t", `{onUpdate: Apply, template: {spec: {hostname: b}}}`)
			s.send(manifest)
			s.want(stampAt, s.applied())
			s.send(sandboxOf(kind, "", ""))
			s.want(stampAt, "null")
		})
	}
}

func TestWhatASandboxPassesOn(t *testing.T) {
	sandbox := kube.Sandboxes[0]
	const onPods, large = "spec podTemplate metadata annotations ", `annotations: {undercoat.dev/template: t, undercoat.dev/params: size=l}`
	runUpdates(t, map[string]func(*store){
		"a sandbox that was stored without the annotations gets them only with a change": func(s *store) {
			s.setTemplates("t", bySize)
			s.send(sandboxOf(sandbox, large, ""))
			s.object = jsontree.MustParse(s.object.WithAt([]string{"spec", "podTemplate", "metadata", "annotations"}, jsontree.NewObject()).String())
			s.send(sandboxOf(sandbox, large, ""))
			s.want(onPods, "{}")
			s.send(sandboxOf(sandbox, large, "a: b"))
			s.want(onPods, fmt.Sprintf("{a: b, undercoat.dev/sandbox-params: size=l, undercoat.dev/stamp: %s}", s.applied()))
		},
		"the nearer parameters win, with a warning": func(s *store) {
			s.setTemplates("t", bySize)
			s.send(sandboxOf(sandbox, large, "undercoat.dev/params: size=s"))
			s.want("spec podTemplate spec hostname", "l")
			s.wantWarning(`gives "size" one value on the Sandbox and another in spec.podTemplate`)
		},
		"a key that no template knows refuses the sandbox, and on the pod template gets a warning": func(s *store) {
			s.setTemplates("t", bySize)
			s.send(sandboxOf(sandbox, strings.Replace(large, "size", "sise", 1), ""))
			if s.err == nil || !strings.Contains(s.err.Error(), `"sise"`) {
				s.t.Errorf("got %v", s.err)
			}
			s.send(sandboxOf(sandbox, namesT, "undercoat.dev/params: sise=l"))
			s.wantWarning("in spec.podTemplate", `"sise"`, "choose by size")
		},
		"a claimed Sandbox keeps the pod metadata that its claim wants": func(s *store) {
			s.setTemplates("t", bySize)
			const copied = "undercoat.dev/stamp: gone@1, undercoat.dev/sandbox-params: size=l"
			for range 2 {
				s.send(sandboxOf(sandbox, namesT+", "+ofClaim, copied))
				s.want(onPods, "{"+copied+"}")
				s.want("spec podTemplate spec hostname", "l")
				s.wantApplied("gone@1", "t@now")
			}
		},
		"a Pod is not refused for a key that was meant for its sandbox's template": func(s *store) {
			s.setTemplates("t", `{match: {}, template: {spec: {hostname: h}}}`)
			s.send(`{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {undercoat.dev/params: size=l, undercoat.dev/stamp: sizes@1},
  ownerReferences: [{apiVersion: agents.x-k8s.io/v1, kind: Sandbox, name: p, uid: u, controller: true}]}, spec: {` + app + `}}`)
			s.want("spec hostname", "h")
			s.wantApplied("sizes@1", "t@now")
		},
	})
}

func TestAPodIsOfferedWhatATemplateForItsSandboxKindGave(t *testing.T) {
	catalog := catalogOf(t, header+`metadata: {name: base}
spec: {target: {group: sandbox.opensandbox.io, kind: Pool}, template: {spec: {template: {spec: {hostname: h}}}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.sandbox.opensandbox.io}
spec:
  group: sandbox.opensandbox.io
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`)
	result, err := catalog.Apply(t.Context(), templates.Request{Object: []byte(`{"apiVersion": "v1", "kind": "Pod",
  "metadata": {"annotations": {"undercoat.dev/inherited": "base@1"}}, "spec": {"hostname": "h", "containers": [{"name": "c"}]}}`)})
	if err != nil {
		t.Fatal(err)
	}
	offered, err := result.Offered()
	if origin := offered.At("spec", "hostname").Origin(); err != nil || origin == nil || origin.Template != "base" || !origin.Inherited {
		t.Errorf("got %v with the origin %v, and the error %v", offered, origin, err)
	}
}

func TestAMalformedInheritedAnnotationDoesNotHideTheStamp(t *testing.T) {
	for _, text := range []string{"junk", "a@", "@1", " , "} {
		s := &store{t: t}
		s.setTemplates()
		s.send(`{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {undercoat.dev/stamp: t@1, undercoat.dev/inherited: "` + text + `"}}, spec: {` + app + `}}`)
		s.wantApplied("t@1")
		s.want("metadata annotations undercoat.dev/inherited", "t@1")
	}
}

func TestAPreviewGivesASandboxsPodTemplateNoRecordOfAPod(t *testing.T) {
	s := &store{t: t}
	s.setTemplates("t", `{template: {spec: {hostname: h}}}`)
	preview := func(manifest string) {
		result, err := s.catalog.Preview(t.Context(), templates.Request{Object: jsonOf(s.decode(manifest))})
		s.must(err)
		s.object = jsontree.MustParse(string(result.Object()))
	}
	for _, kind := range kube.Sandboxes {
		preview(sandboxOf(kind, "", "undercoat.dev/template: t"))
		s.want("spec "+kind.Path[1]+" metadata annotations", "{undercoat.dev/template: t}")
		s.want("spec "+kind.Path[1]+" spec hostname", "h")

		// A pause copies a Pod's annotations into the pod template.
		const copied = "undercoat.dev/template: t, undercoat.dev/applied: old@1, undercoat.dev/inherited: old@1"
		preview(sandboxOf(kind, "", copied))
		s.want("spec "+kind.Path[1]+" metadata annotations", "{"+copied+"}")
	}
	preview(deployment("", "", app))
	preview(s.object.WithAt([]string{"spec", "template", "metadata", "annotations", "undercoat.dev/template"}, jsontree.NewString("t")).String())
	s.want("spec template metadata annotations undercoat.dev/applied", "t@"+infoOf(t, s.catalog, "t").Revision)
}

func TestAPauseDoesNotBringInTheTemplateThatAPooledSandboxNames(t *testing.T) {
	s := &store{t: t}
	s.setTemplates("t", `{template: {spec: {hostname: h}}}`)
	const batch = `{apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, metadata: {name: box, ` + namesT + `}, spec: {%s}}`
	s.send(fmt.Sprintf(batch, "poolRef: p"))
	s.wantWarning("is not applied")
	s.send(fmt.Sprintf(batch, "template: {spec: {"+app+"}}"))
	s.wantUnpatched()
	s.fix()
	s.want("spec template spec hostname", "h")
}

func TestASandboxsParamsWorkOrSayWhyNot(t *testing.T) {
	const large, shard = "undercoat.dev/params: size=l", ", shardPatches: [{metadata: {annotations: {undercoat.dev/params: size=l}}}]"
	const plain = `{template: {spec: {subdomain: s}}}`
	for name, test := range map[string]struct{ template, own, onPods, more, want string }{
		"the Pods' template takes none":  {template: plain, own: large, onPods: "undercoat.dev/template: t", want: "take no parameters"},
		"the Pods' policy takes none":    {template: `{match: {}, template: {spec: {subdomain: s}}}`, own: large, want: "take no parameters"},
		"the Pods' template takes them":  {template: bySize, own: large, onPods: "undercoat.dev/template: t"},
		"a shard's come after the merge": {template: bySize, own: "undercoat.dev/template: t", more: shard, want: "Pods made from spec.shardPatches[0] get no template"},
		"a shard's reach the Pod's":      {template: bySize, onPods: "undercoat.dev/template: t", more: shard},
		"a fault names what was written": {template: bySize, own: "undercoat.dev/params: size", onPods: "undercoat.dev/template: t", want: `the sandbox's annotation undercoat.dev/params has "size"`},
	} {
		t.Run(name, func(t *testing.T) {
			s := &store{t: t}
			s.setTemplates("t", test.template)
			object := s.decode(fmt.Sprintf(`{apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, metadata: {name: box, namespace: shop, annotations: {%s}},
  spec: {template: {metadata: {annotations: {%s}}, spec: {%s}}%s}}`, test.own, test.onPods, app, test.more))
			result, err := s.catalog.Preview(t.Context(), templates.Request{Object: jsonOf(object)})
			said := fmt.Sprint(err)
			if err == nil {
				said = strings.Join(result.Warnings, "\n")
			}
			if !strings.Contains(said, test.want) || test.want == "" && said != "" {
				t.Errorf("got %q, want %q", said, test.want)
			}
		})
	}
}
