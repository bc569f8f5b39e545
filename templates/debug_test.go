package templates_test

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	debugTemplate = header + "metadata: {name: t}\nspec: "
	debuggedPod   = `{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {undercoat.dev/template: t, undercoat.dev/applied: t@0}},
		spec: {volumes: [{name: data, emptyDir: {}}], containers: [{name: app, image: app}], ephemeralContainers: [{name: earlier, image: sh}]}}`
)

func TestADebugContainer(t *testing.T) {
	for _, c := range []struct{ name, spec, added, want, warning string }{
		{name: "is filled in by the rules for containers, and nothing else of the Pod is",
			spec: `{template: {metadata: {labels: {a: b}}, spec: {hostname: h, containers: [{name: "*", tty: true}],
				ephemeralContainers: [{name: "*", env: [{name: A}], volumeMounts: [{name: data, mountPath: /data}], imagePullPolicy: Never}]}}}`,
			added: `{name: d, image: sh, env: [{name: B}], imagePullPolicy: Always}`,
			want:  `{name: d, image: sh, env: [{name: A}, {name: B}], imagePullPolicy: Never, volumeMounts: [{name: data, mountPath: /data}]}`},
		{name: "gets computed values",
			spec: `{goTemplate: true, template: {spec: {ephemeralContainers: [{name: "*", workingDir: "/{{ .item.name }}"}]}}}`,
			want: `{name: d, image: sh, workingDir: /d}`},
		{name: "gets the item of its name",
			spec: `{template: {spec: {ephemeralContainers: [{name: d, tty: true}, {name: other, stdin: true}]}}}`,
			want: `{name: d, image: sh, tty: true}`},
		{name: "can be skipped", spec: `{skipContainers: [d], template: {spec: {ephemeralContainers: [{name: "*", tty: true}]}}}`},
		{name: "is overridden alone",
			spec: `{overrides: [{patch: [{path: /spec/ephemeralContainers/*/image, value: mirror/sh}, {path: /spec/containers/*/image, value: x}]}]}`,
			want: `{name: d, image: mirror/sh}`},
		{name: "gets no neighbour from an override", spec: `{overrides: [{patch: [{op: add, path: /spec/ephemeralContainers/-, value: {name: x, image: x}}]}]}`},
		{name: "is restricted", spec: `{extends: [builtin.sandbox]}`,
			want: `{name: d, image: sh, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}`},
		{name: "may be privileged", spec: `{extends: [builtin.restricted]}`, added: `{name: d, image: sh, securityContext: {privileged: true}}`,
			want: `{name: d, image: sh, securityContext: {privileged: true, capabilities: {drop: [ALL]}}}`, warning: "can always escalate"},
		{name: "mounts no volume that only the template has",
			spec:    `{template: {spec: {volumes: [{name: new}], ephemeralContainers: [{name: "*", volumeMounts: [{name: new, mountPath: /new}]}]}}}`,
			warning: "the Pod has no volume new"},
		{name: "mounts no volume that only an override has",
			spec: `{template: {spec: {ephemeralContainers: [{name: "*", volumeMounts: [{name: new, mountPath: /new}]}]}},
				overrides: [{patch: [{op: add, path: /spec/volumes/-, value: {name: new}}]}]}`,
			warning: "the Pod has no volume new"},
		{name: "gets no mount of a missing volume from an override",
			spec:    `{overrides: [{patch: [{op: add, path: /spec/ephemeralContainers/*/volumeMounts/-, value: {name: new, mountPath: /new}}]}]}`,
			warning: "the Pod has no volume new"},
		{name: "gets no limit from an override",
			spec: `{overrides: [{patch: [{path: /spec/ephemeralContainers/*/resources/limits/cpu, value: 1}, {path: /spec/ephemeralContainers/*/tty, value: true}]}]}`,
			want: `{name: d, image: sh, tty: true}`, warning: "cannot have it"},
		{name: "is added without a template that fails",
			spec: `{overrides: [{patch: [{path: /spec/containers/9/image, value: x}]}]}`, warning: "added without the Pod's templates"},
	} {
		t.Run(c.name, func(t *testing.T) {
			stored := kubetest.Tree(t, debuggedPod)
			with := func(container string) *jsontree.Node {
				if container == "" {
					container = `{name: d, image: sh}`
				}
				return stored.WithAt([]string{"spec", "ephemeralContainers"}, kubetest.Tree(t, `[{name: earlier, image: sh}, `+container+`]`))
			}
			result, err := catalogOf(t, debugTemplate+c.spec).Apply(t.Context(), templates.Request{
				Object: with(c.added).Append(nil), OldObject: stored.Append(nil), Subresource: "ephemeralcontainers", Namespace: "shop",
			})
			if err != nil {
				t.Fatal(err)
			}
			kubetest.WantTree(t, jsontree.MustParse(string(result.Object())), with(c.want))
			if got := strings.Join(result.Warnings, "\n"); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
				t.Errorf("got the warnings %q, want %q", got, c.warning)
			}
		})
	}
}

func TestADebugContainerGetsOnlyPoliciesThatSelectItsPod(t *testing.T) {
	catalog := catalogOf(t, debugTemplate+`{match: {objectSelector: {matchLabels: {team: a}}, conditions: [{name: new, expression: oldObject == null}]},
		template: {spec: {ephemeralContainers: [{name: "*", tty: true}]}}}`)
	for team, want := range map[string]bool{"a": true, "b": false} {
		stored := kubetest.Tree(t, `{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {team: `+team+`}, annotations: {undercoat.dev/applied: t@0}},
			spec: {containers: [{name: app, image: app}]}}`)
		write := stored.WithAt([]string{"spec", "ephemeralContainers"}, kubetest.Tree(t, `[{name: d, image: sh}]`))
		result, err := catalog.Apply(t.Context(), templates.Request{
			Object: write.Append(nil), OldObject: stored.Append(nil), Subresource: "ephemeralcontainers", Namespace: "shop",
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(string(result.Object()), "tty"); got != want {
			t.Errorf("team %s: got %s", team, result.Object())
		}
	}
}

func TestANewObjectGetsNoDebugContainer(t *testing.T) {
	const podTemplate = `metadata: {annotations: {undercoat.dev/template: t}}, spec: {containers: [{name: app, image: app}]}`
	catalog := catalogOf(t, debugTemplate+`{template: {spec: {hostname: reached, ephemeralContainers: [{name: "*", image: sh}, {name: d, tty: true}]}},
		overrides: [{patch: [{path: /spec/ephemeralContainers/*/stdin, value: true}, {op: add, path: /spec/ephemeralContainers/-, value: {name: x, image: x}}]}]}`)
	for name, object := range map[string]string{
		"a Pod":      `{apiVersion: v1, kind: Pod, ` + podTemplate + `}`,
		"a workload": `{apiVersion: apps/v1, kind: Deployment, spec: {template: {` + podTemplate + `}}}`,
		"a sandbox": `{apiVersion: agents.x-k8s.io/v1alpha1, kind: Sandbox, metadata: {annotations: {undercoat.dev/template: t}},
			spec: {podTemplate: {spec: {containers: [{name: app, image: app}]}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			result, err := catalog.Preview(t.Context(), templates.Request{Object: kubetest.Tree(t, object).Append(nil), Namespace: "shop"})
			if err != nil {
				t.Fatal(err)
			}
			if got := string(result.Object()); strings.Contains(got, "ephemeralContainers") || !strings.Contains(got, "reached") {
				t.Errorf("got %s", got)
			}
		})
	}
}
