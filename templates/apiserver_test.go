package templates_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// compileFor compiles one template, called t, for a cluster. The further documents may be CRDs.
func compileFor(t *testing.T, clusterVersion string, server *templates.APIServer, spec string, further ...string) *templates.Catalog {
	t.Helper()
	own := "{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: t}, spec: " + spec + "}"
	source, err := templates.Parse("t.yaml", []byte("---\n"+strings.Join(append(further, own), "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	compiler, err := templates.NewCompiler(templates.Options{ClusterVersion: clusterVersion})
	if err != nil {
		t.Fatal(err)
	}
	// A catalog from before the server was known must leave nothing stale behind.
	contents := templates.Contents{Sources: []*templates.Source{source}}
	compiler.Compile(contents)
	contents.APIServer = server
	return compiler.Compile(contents)
}

// specUnder returns what an object's spec becomes under t, and the warnings. It also checks that twice is once.
func specUnder(t *testing.T, catalog *templates.Catalog, apiVersion, kind, spec string) (*jsontree.Node, string) {
	t.Helper()
	object := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":"o","annotations":{"undercoat.dev/template":"t"}},"spec":%s}`, apiVersion, kind, spec)
	result, err := catalog.Preview(t.Context(), templates.Request{Object: []byte(object), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	again, err := catalog.Preview(t.Context(), templates.Request{Object: result.Object(), Namespace: "shop"})
	if err != nil || again.Patch != nil {
		t.Errorf("a second pass gives %+v, %v", again, err)
	}
	return jsontree.MustParse(string(result.Object())).Get("spec"), strings.Join(result.Warnings, "\n")
}

func wantJSON(t *testing.T, got *jsontree.Node, want string) {
	t.Helper()
	if !jsontree.Equal(got, jsontree.MustParse(want)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// doctoredServer has a pod spec with fields that no Kubernetes has, and without most that it does.
func doctoredServer(t *testing.T) *templates.APIServer {
	t.Helper()
	document, err := os.ReadFile("testdata/doctored-openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	openAPI, err := templates.ParseOpenAPI(nil, document)
	if err != nil {
		t.Fatal(err)
	}
	return &templates.APIServer{Version: "v1.99.0", OpenAPI: openAPI}
}

const oneContainer = `{"containers":[{"name":"app","image":"app:1"}]}`

func TestAFieldNewerThanTheBuildIsAcceptedAndMerged(t *testing.T) {
	const spec = `{goTemplate: true, overrides: [{patch: [{path: /spec/containers/*/chill, value: 2}]}],
  template: {spec: {dnsPolicy: Telepathy, coolers: [{name: a, watts: "{{ 40 }}"}, {name: b, budget: 500m}]}}}`
	offline, online := infoOf(t, compileFor(t, "", nil, spec), "t"), compileFor(t, "", doctoredServer(t), spec)
	if info := infoOf(t, online, "t"); offline.Ready() || !info.Ready() || len(info.Warnings) > 0 || info.Revision != offline.Revision {
		t.Fatalf("offline %+v, and with the server's schema %+v", offline, info)
	}
	got, _ := specUnder(t, online, "v1", "Pod", `{"containers":[{"name":"app","image":"app:1"}],"coolers":[{"name":"b","watts":1}]}`)
	wantJSON(t, got, `{"containers":[{"name":"app","image":"app:1","chill":2}],"dnsPolicy":"Telepathy",
		"coolers":[{"name":"b","watts":1,"budget":"500m"},{"name":"a","watts":40}]}`)

	wrong := infoOf(t, compileFor(t, "", doctoredServer(t), `{template: {spec: {coolers: [{name: a, wats: 1, budget: lots}]}}}`), "t")
	if text := fmt.Sprint(wrong.Problems); !strings.Contains(text, "did you mean watts") || !strings.Contains(text, "budget") {
		t.Errorf("the new type is not checked: %s", text)
	}
}

func TestWhatTheServerWouldDropIsLeftOutWithWhatDependsOnIt(t *testing.T) {
	const (
		image     = `{name: models, image: {reference: "m:1"}}`
		mount     = `{name: models, mountPath: /models}`
		ownVolume = `{"containers":[{"name":"app","image":"app:1","volumeMounts":[{"name":"models","mountPath":"/m"}]}],"volumes":[{"name":"models","emptyDir":{}}]}`
		ownGated  = `{"containers":[{"name":"app","image":"app:1"}],"hostnameOverride":"mine"}`
	)
	for _, c := range []struct {
		name, template, pod, want, warns string
		server                           *templates.APIServer
	}{
		{"a field that the schema lacks", `{template: {spec: {subdomain: a}}}`, oneContainer, oneContainer, "API server has no such field", doctoredServer(t)},
		{"an image volume and its mounts", `{template: {spec: {volumes: [` + image + `], containers: [{name: "*", volumeMounts: [` + mount + `]}]}}}`,
			oneContainer, oneContainer, "ImageVolume", nil},
		{"a variable from a file", `{template: {spec: {containers: [{name: "*", env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}, {name: B, value: b}]}]}}}`,
			oneContainer, `{"containers":[{"name":"app","image":"app:1","env":[{"name":"B","value":"b"}]}]}`, "the variable is left out too", nil},
		{"a projection that loses its only source", `{template: {spec: {volumes: [{name: models, projected: {defaultMode: 256, sources: [{clusterTrustBundle: {name: a, path: a}}]}}], containers: [{name: "*", volumeMounts: [` + mount + `]}]}}}`,
			oneContainer, oneContainer, "the volume and its mounts are left out too", nil},
		{"an emptyDir outlives its mode", `{template: {spec: {volumes: [{name: v, emptyDir: {mode: 448}}]}}}`,
			oneContainer, `{"containers":[{"name":"app","image":"app:1"}],"volumes":[{"name":"v","emptyDir":{}}]}`, "emptyDir.mode", nil},
		{"a sidecar stays one", `{template: {spec: {initContainers: [{name: s, image: "s:1", restartPolicy: Always}], containers: [{name: "*", restartPolicy: Never}]}}}`,
			oneContainer, `{"containers":[{"name":"app","image":"app:1"}],"initContainers":[{"name":"s","image":"s:1","restartPolicy":"Always"}]}`, "ContainerRestartRules", nil},
		{"templateText", `{goTemplate: true, templateText: "spec: {hostnameOverride: a}"}`, oneContainer, oneContainer, "spec.hostnameOverride", nil},
		{"an override's path", `{overrides: [{patch: [{path: /spec/containers/*/lifecycle/stopSignal, value: SIGTERM}]}]}`, oneContainer, oneContainer, "lifecycle.stopSignal", nil},
		{"an override's volume and mount", `{overrides: [{patch: [{op: add, path: /spec/volumes/-, value: ` + image + `}, {op: add, path: /spec/containers/*/volumeMounts/-, value: ` + mount + `}]}]}`,
			oneContainer, oneContainer, "ImageVolume", nil},
		{"an override's mount of a template's volume", `{template: {spec: {volumes: [` + image + `]}}, overrides: [{patch: [{op: add, path: /spec/containers/*/volumeMounts/-, value: ` + mount + `}]}]}`,
			oneContainer, oneContainer, "ImageVolume", nil},
		{"the volume that an override would replace stays", `{overrides: [{patch: [{op: add, path: /spec/volumes/-, value: ` + image + `}]}]}`, ownVolume, ownVolume, "ImageVolume", nil},
		{"the author's own value stays", `{overrides: [{patch: [{path: /spec/hostnameOverride, value: theirs}]}]}`, ownGated, ownGated, "HostnameOverride", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			catalog := compileFor(t, "1.34", c.server, c.template)
			info, before := infoOf(t, catalog, "t"), infoOf(t, compileFor(t, "", nil, c.template), "t")
			if !info.Ready() || !strings.Contains(fmt.Sprint(info.Warnings), c.warns) || len(before.Warnings) > 0 || info.Revision != before.Revision {
				t.Errorf("the template is %+v, and for no version %+v", info, before)
			}
			got, warnings := specUnder(t, catalog, "v1", "Pod", c.pod)
			wantJSON(t, got, c.want)
			if !strings.Contains(warnings, c.warns) {
				t.Errorf("no %q in the warnings: %s", c.warns, warnings)
			}
		})
	}
}

func TestTheServersGatesCountAndNotItsVersionsDefaults(t *testing.T) {
	const spec = `{template: {spec: {hostnameOverride: a}}}`
	for _, catalog := range []*templates.Catalog{compileFor(t, "1.35", nil, spec), compileFor(t, "", &templates.APIServer{Version: "v1.34.3"}, spec)} {
		got, _ := specUnder(t, catalog, "v1", "Pod", oneContainer)
		wantJSON(t, got.Get("hostnameOverride"), `"a"`)
	}
	if _, err := templates.NewCompiler(templates.Options{ClusterVersion: "latest"}); err == nil {
		t.Error("a malformed version is accepted")
	}
}

func TestEachVersionOfAKindGetsTheFieldsThatItHas(t *testing.T) {
	hpa := compileFor(t, "", nil, `{target: {group: autoscaling, kind: HorizontalPodAutoscaler},
  template: {spec: {minReplicas: 2, behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}}}`)
	if warnings := fmt.Sprint(infoOf(t, hpa, "t").Warnings); !strings.Contains(warnings, "spec.behavior: is left out: HorizontalPodAutoscaler v1 has no such field") {
		t.Errorf("the warnings are %s", warnings)
	}
	got, _ := specUnder(t, hpa, "autoscaling/v1", "HorizontalPodAutoscaler", `{"maxReplicas":5}`)
	wantJSON(t, got, `{"maxReplicas":5,"minReplicas":2}`)
	got, _ = specUnder(t, hpa, "autoscaling/v2", "HorizontalPodAutoscaler", `{"maxReplicas":5}`)
	wantJSON(t, got.Get("behavior"), `{"scaleDown":{"stabilizationWindowSeconds":60}}`)

	version := func(name, fields string) string {
		return `{name: ` + name + `, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {own: {type: string}, ` + fields + `}}}}}}`
	}
	widget := compileFor(t, "", nil, `{target: {group: example.com, kind: Widget}, template: {spec: {size: 3, color: red}}}`,
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com, names: {kind: Widget, plural: widgets}, versions: [`+
			version("v1", "size: {type: string}")+", "+version("v2", "size: {type: integer}, color: {type: string}")+`]}}`)
	got, warnings := specUnder(t, widget, "example.com/v1", "Widget", `{"own":"a"}`)
	wantJSON(t, got, `{"own":"a"}`)
	if !strings.Contains(warnings, "Widget v1 takes a string there") || !strings.Contains(warnings, "spec.color is left out") {
		t.Errorf("the warnings are %s", warnings)
	}
	got, _ = specUnder(t, widget, "example.com/v2", "Widget", `{"own":"a"}`)
	wantJSON(t, got, `{"own":"a","size":3,"color":"red"}`)
}

func TestPodLevelResourcesAreDerivedAsTheVersionDoes(t *testing.T) {
	const pod = `{"resources":{"limits":{"cpu":"2"}},"containers":[{"name":"app","image":"app:1","resources":{"requests":{"cpu":"500m"}}}]}`
	for version, wantRequest := range map[string]string{"1.36": "", "1.37": "100m", "1.38": "100m"} {
		// Before 1.37 the Pod's request is fixed at 500m before the sidecar comes, and has no room for it.
		sidecar := compileFor(t, version, nil, `{template: {spec: {containers: [{name: log, image: "log:1", resources: {requests: {cpu: 100m}}}]}}}`)
		got, _ := specUnder(t, sidecar, "v1", "Pod", pod)
		if request := got.Get("containers").Items()[1].At("resources", "requests", "cpu").Text(); request != wantRequest {
			t.Errorf("on %s the sidecar requests %q, want %q", version, request, wantRequest)
		}
		got, _ = specUnder(t, compileFor(t, version, nil, `{template: {spec: {resources: {requests: {cpu: "1"}}}}}`), "v1", "Pod", pod)
		if isSet := got.At("resources", "requests", "cpu").Text() == "1"; isSet != (version != "1.36") {
			t.Errorf("on %s the Pod's resources are %s", version, got.Get("resources"))
		}
	}
}
