package compute

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// routeShape is a custom resource whose list has three keys, of which one has a default.
func routeShape(t *testing.T) kube.Shape {
	t.Helper()
	kind, err := schema.FromCRD([]byte(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",
		"metadata":{"name":"routes.example.com"},
		"spec":{"group":"example.com","scope":"Namespaced","names":{"kind":"Route","plural":"routes"},
		"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","properties":{
			"targets":{"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["name","zone","protocol"],
				"items":{"type":"object","required":["name","protocol"],"properties":{
					"name":{"type":"string"},"zone":{"type":"string","default":"a"},"protocol":{"type":"string"}}}}}}}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	return kube.ShapeOf(kind, "v1")
}

func TestBothFormsFollowOneRuleForAnEmptyListKey(t *testing.T) {
	pod, service, route := builtinShape("Pod"), builtinShape("Service"), routeShape(t)
	for _, c := range []struct {
		name          string
		shape         kube.Shape
		written, want string
	}{
		{"an empty name leaves out the item", pod,
			`{"spec":{"containers":[{"name":"c","env":[{"name":"EMPTY","value":"v"},{"name":"B"}]}]}}`,
			`{"spec":{"containers":[{"name":"c","env":[{"name":"B"}]}]}}`},
		{"an empty field that is no key leaves out only itself", pod,
			`{"spec":{"containers":[{"name":"c","workingDir":"EMPTY"}]}}`, `{"spec":{"containers":[{"name":"c"}]}}`},
		{"a variable goes without its value", pod,
			`{"spec":{"containers":[{"name":"c","env":[{"name":"A","value":"EMPTY"},{"name":"B","value":""}]}]}}`,
			`{"spec":{"containers":[{"name":"c","env":[{"name":"B","value":""}]}]}}`},
		{"a variable goes without the name of its source", pod,
			`{"spec":{"containers":[{"name":"c","env":[{"name":"A","valueFrom":{"secretKeyRef":{"name":"EMPTY","key":"k"}}}]}]}}`,
			`{"spec":{"containers":[{"name":"c"}]}}`},
		{"a variable stays with the one source that is not empty", pod,
			`{"spec":{"containers":[{"name":"c","env":[{"name":"A","value":"v","valueFrom":{"fieldRef":{"fieldPath":"EMPTY"}}}]}]}}`,
			`{"spec":{"containers":[{"name":"c","env":[{"name":"A","value":"v"}]}]}}`},
		{"a claim goes without its dotted key", kube.ShapeOf(schema.Builtin("apps", "StatefulSet"), "v1"),
			`{"spec":{"volumeClaimTemplates":[{"metadata":{"name":"EMPTY","labels":{"a":"b"}}},{"metadata":{"name":"n","labels":{"a":"EMPTY"}}}]}}`,
			`{"spec":{"volumeClaimTemplates":[{"metadata":{"name":"n"}}]}}`},
		{"a container's port stays without its protocol", pod,
			`{"spec":{"containers":[{"name":"c","ports":[{"containerPort":80,"protocol":"EMPTY"}]}]}}`,
			`{"spec":{"containers":[{"name":"c","ports":[{"containerPort":80}]}]}}`},
		{"a Service's port stays without its protocol", service,
			`{"spec":{"ports":[{"port":80,"protocol":"EMPTY"}]}}`, `{"spec":{"ports":[{"port":80}]}}`},
		{"a toleration stays without its effect", pod,
			`{"spec":{"tolerations":[{"key":"k","effect":"EMPTY"}]}}`, `{"spec":{"tolerations":[{"key":"k"}]}}`},
		{"a toleration without its key would tolerate everything, and goes", pod,
			`{"spec":{"tolerations":[{"key":"EMPTY","operator":"Exists"}]}}`, `nothing`},
		{"a spread constraint goes without its second key", pod,
			`{"spec":{"topologySpreadConstraints":[{"topologyKey":"zone","whenUnsatisfiable":"EMPTY"}]}}`, `nothing`},
		{"a custom item stays without a key that has a default", route,
			`{"targets":[{"name":"n","zone":"EMPTY","protocol":"p"}]}`, `{"targets":[{"name":"n","protocol":"p"}]}`},
		{"a custom item goes without a key that has none, whatever its name", route,
			`{"targets":[{"name":"n","zone":"z","protocol":"EMPTY"}]}`, `nothing`},
	} {
		written := strings.ReplaceAll(c.written, "EMPTY", "{{ .object.missing }}")
		t.Run(c.name+" in template", func(t *testing.T) {
			e := round(newSession(t), `{}`)
			expect(t, outcome(e, e.Fill(compileJSON(t, &Compiler{}, written, c.shape), nil)), c.want)
		})
		t.Run(c.name+" in templateText", func(t *testing.T) {
			e := round(newSession(t), `{}`)
			expect(t, outcome(e, e.Render(compileText(t, &Compiler{}, written, c.shape))), c.want)
		})
	}
}
