package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// ownedSandbox is a sandbox as a client creates it, which owns each of the pod spec's lists whole.
func ownedSandbox(kind kube.Holder, annotations string) string {
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {name: box, annotations: {%s}, managedFields: [{manager: server, operation: Update,
  fieldsV1: {"f:metadata": {"f:annotations": {"f:undercoat.dev/template": {}, "f:undercoat.dev/params": {}}},
    "f:spec": {"f:%[4]s": {"f:spec": {"f:containers": {}, "f:initContainers": {}, "f:volumes": {}}}}}}]},
  spec: {%[4]s: {spec: {containers: [{name: app, image: i, workingDir: /own}], initContainers: [{name: own, image: i}], volumes: [{name: own, emptyDir: {}}]}}}}`,
		kind.Group, kind.Kind, annotations, kind.Path[1])
}

// fix does what drift --fix does. The webhook must accept the patched object as it is.
func (s *store) fix() {
	s.t.Helper()
	result, err := s.catalog.Reapply(s.t.Context(), templates.Request{Object: s.object.Append(nil)})
	s.must(err)
	s.send(string(result.Object()))
	s.wantUnpatched()
}

func TestAnOldValueInAnAtomicListKeepsASandboxOutOfDate(t *testing.T) {
	const home = `containers: [{name: "*", env: [{name: HOME, value: VALUE}]}]`
	for name, test := range map[string]struct{ podSpec, want string }{
		"a variable":            {home, "t@partial"},
		"beside a new variable": {`containers: [{name: app, env: [{name: HOME, value: VALUE}, {name: NVALUE, value: x}]}]`, "t@partial"},
		"a limit":               {`containers: [{name: app, resources: {limits: {cpu: VALUE}}}]`, "t@partial"},
		"a sidecar's image":     {`initContainers: [{name: proxy, image: "proxy:VALUE"}]`, "t@partial"},
		"a volume":              {`volumes: [{name: tmp, emptyDir: {sizeLimit: VALUE}}]`, "t@partial"},
		"the same value":        {strings.Replace(home, "VALUE", "a", 1), "t@now"},
		"only a new variable":   {`containers: [{name: app, env: [{name: NVALUE, value: x}]}]`, "t@now"},
		"above the parent's":    {`containers: [{name: app, terminationMessagePath: /child}]`, "t@now"},
	} {
		for _, kind := range kube.Sandboxes {
			t.Run(name+" in a "+kind.Kind, func(t *testing.T) {
				s, manifest := &store{t: t}, ownedSandbox(kind, "undercoat.dev/template: t")
				save := func(value string) {
					s.setTemplates("parent", `{template: {spec: {containers: [{name: app, terminationMessagePath: /parent}]}}}`, "t",
						strings.ReplaceAll(`{extends: [parent], template: {spec: {hostname: hVALUE, `+strings.ReplaceAll(test.podSpec, " VALUE", ` "VALUE"`)+`}}}`, "VALUE", value))
				}
				save("1")
				s.send(manifest)
				save("2")
				for range 2 {
					s.fix()
					s.want("spec "+kind.Path[1]+" spec hostname", "h2")
					s.wantApplied(test.want)
				}
				s.send(manifest)
				s.wantApplied("t@now")
			})
		}
	}
}

func TestAnAtomicListThatIsSentAgainHasNoOldValue(t *testing.T) {
	s, containers := &store{t: t}, []string{"spec", "podTemplate", "spec", "containers"}
	save := func(value string) {
		s.setTemplates("t", `{onUpdate: Apply, template: {spec: {containers: [{name: app, workingDir: /lost, env: [{name: A, value: `+value+`}]}]}}}`)
	}
	save("a")
	s.send(ownedSandbox(kube.Sandboxes[0], "undercoat.dev/template: t"))
	old := s.applied()
	save("b")
	if s.fix(); s.applied() != old {
		t.Errorf("a sandbox that got nothing of the edit has %q", s.applied())
	}
	s.send(s.object.WithAt([]string{"spec", "replicas"}, jsontree.MustParse("0")).String())
	s.wantApplied("t@partial")

	// Server-side apply replaces the list, and leaves the annotation.
	s.send(s.object.WithAt(containers, jsontree.MustParse(`[{"name": "app", "image": "i", "workingDir": "/own"}]`)).String())
	s.want("spec podTemplate spec containers 0 env 0 value", "b")
	s.wantApplied("t@now")
}

func TestParamsThatCannotReachAnAtomicListSaySo(t *testing.T) {
	s := &store{t: t}
	s.setTemplates("t", `{goTemplate: true, generators: [{list: {elements: [{size: s}, {size: m}, {size: l}]}}],
  template: {spec: {containers: [{name: app, workingDir: /lost, env: [{name: SIZE, value: "{{ .params.size }}"}]}]}}}`)
	manifest := ownedSandbox(kube.Sandboxes[0], "undercoat.dev/template: t, undercoat.dev/params: size=s")
	s.send(manifest)
	s.send(strings.Replace(manifest, "size=s", "size=m", 1))
	if s.want("spec podTemplate spec containers 0 env 0 value", "m"); s.warnings != "" {
		t.Errorf("a whole manifest got the warnings %q", s.warnings)
	}
	s.send(strings.ReplaceAll(s.object.String(), "size=m", "size=l"))
	s.want("spec podTemplate spec containers 0 env 0 value", "m")
	s.wantWarning(`template "t"`, "spec.podTemplate.spec.containers[app].env[SIZE].value", "send the whole manifest")
}
