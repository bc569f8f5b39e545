package templates_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// tenantTemplate is about 1 kB, and shares no value with any other. The first of each ten has a condition.
func tenantTemplate(tb testing.TB, tenant, number, generation int) *v1alpha1.BaseTemplate {
	tb.Helper()
	id := fmt.Sprintf("%d-%d", tenant, number)
	template := &v1alpha1.BaseTemplate{ObjectMeta: metav1.ObjectMeta{
		Namespace: fmt.Sprint("tenant-", tenant), Name: fmt.Sprint("t", number), UID: types.UID(id), Generation: int64(generation),
	}}
	match := "null"
	if number == 0 {
		match = fmt.Sprintf(`{"conditions": [{"name": "own", "expression": "object.kind != 'not-%s'"}]}`, id)
	}
	if err := json.Unmarshal(fmt.Appendf(nil, `{"extends": ["base"], "match": %[3]s, "template": {`+
		`"metadata":{"labels":{"example.com/team":"team-%[1]s","example.com/edit":"e%[2]d"}},"spec":{"nodeSelector":{"pool":"p%[1]s"},`+
		`"tolerations":[{"key":"reserved","operator":"Equal","value":"r%[1]s","effect":"NoSchedule"}],`+
		`"securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},"volumes":[{"name":"cache","emptyDir":{}}],`+
		`"containers":[{"name":"*","resources":{"requests":{"cpu":"50m","memory":"96Mi"}},"securityContext":{"readOnlyRootFilesystem":true},`+
		`"env":[{"name":"SITE","value":"s%[1]s"},{"name":"LEVEL","value":"info"}],"volumeMounts":[{"name":"cache","mountPath":"/cache"}]},`+
		`{"name":"forwarder","image":"example.com/forwarder:%[1]s"}]}}}`, id, generation, match), &template.Spec); err != nil {
		tb.Fatal(err)
	}
	return template
}

func tenantContents(tb testing.TB, tenants int) templates.Contents {
	tb.Helper()
	contents := withParent(1)
	for i := range tenants * 10 {
		contents.Templates = append(contents.Templates, tenantTemplate(tb, i/10, i%10, 1))
	}
	return contents
}

func withParent(generation int) templates.Contents {
	parent := &v1alpha1.ClusterBaseTemplate{ObjectMeta: metav1.ObjectMeta{Name: "base", UID: "base", Generation: int64(generation)}}
	parent.Spec.SkipContainers = []string{fmt.Sprint("c", generation)}
	return templates.Contents{ClusterTemplates: []*v1alpha1.ClusterBaseTemplate{parent}}
}

// The first policy for a kind has all of the API server's schemas parsed again, and must not wait for every tenant.
func TestTenantsAreCompiledAgainOnlyIfTheServersPodHasChanged(t *testing.T) {
	serverWith := func(podSpecField string, kinds ...schema.GroupKind) *templates.APIServer {
		openAPI, err := templates.ParseOpenAPI(kinds, fmt.Appendf(nil, `{"components": {"schemas": {"io.k8s.api.core.v1.Pod": {"type": "object",
			"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Pod"}],
			"properties": {"spec": {"type": "object", "properties": {%q: {"type": "string"}}}}}}}}`, podSpecField))
		if err != nil {
			t.Fatal(err)
		}
		return &templates.APIServer{Version: "v1.34.3", OpenAPI: openAPI}
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	contents := tenantContents(t, 1)
	contents.APIServer = serverWith("newer")
	first := compiler.Compile(contents)

	contents.Templates, contents.APIServer = nil, serverWith("newer", schema.GroupKind{Kind: "Service"})
	if changed := compiler.Update(contents).ChangedSince(first); len(changed) > 0 {
		t.Errorf("with one more kind, %q have changed", changed)
	}
	contents.APIServer = serverWith("newest")
	upgraded := compiler.Update(contents)
	if changed := upgraded.ChangedSince(first); len(changed) != 2 || len(upgraded.TemplatesIn("tenant-0")) != 10 {
		t.Errorf("with another Pod schema, %q have changed", changed)
	}
}

func liveMiB() float64 {
	runtime.GC()
	runtime.GC() // The second run empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkTenants is the engine's share of the tenants section of hack/bench, with 20,000 templates.
func BenchmarkTenants(b *testing.B) {
	const tenants = 2000
	var compiler *templates.Compiler
	var catalog *templates.Catalog
	start := func(b *testing.B, contents templates.Contents) {
		var err error
		if compiler, err = templates.NewCompiler(templates.Options{}); err != nil {
			b.Fatal(err)
		}
		catalog = compiler.Compile(contents)
	}
	empty := liveMiB()
	contents := tenantContents(b, tenants)
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			start(b, contents)
		}
		b.ReportMetric(liveMiB()-empty, "heap-MiB")
		for tenant := range tenants {
			request := templates.Request{Object: pod(`{"undercoat.dev/template":"t1,t2,t3,t4,t5,t6,t7,t8,t9"}`), Namespace: fmt.Sprint("tenant-", tenant)}
			if _, err := catalog.Apply(b.Context(), request); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(liveMiB()-empty, "heap-MiB-once-all-are-used")
	})
	if catalog == nil {
		start(b, contents)
	}
	generation := 1
	b.Run("a tenant's edit", func(b *testing.B) {
		edited := withParent(generation)
		edited.Templates = contents.Templates[:10]
		for edit := 2; b.Loop(); edit++ {
			edited.Templates[5] = tenantTemplate(b, 0, 5, edit)
			compiler.Update(edited)
		}
	})
	b.Run("a tenant's save", func(b *testing.B) {
		for b.Loop() {
			catalog.Review("tenant-1", "t5", &contents.Templates[5].Spec)
		}
	})
	b.Run("a save of the parent", func(b *testing.B) {
		for b.Loop() {
			catalog.Review("", "base", &v1alpha1.TemplateSpec{})
		}
	})
	b.Run("a new policy", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			edited, policy := withParent(generation), &v1alpha1.ClusterBaseTemplate{Spec: v1alpha1.TemplateSpec{Match: &v1alpha1.Match{}}}
			policy.Name = fmt.Sprint("policy-", i)
			edited.ClusterTemplates = append(edited.ClusterTemplates, policy)
			compiler.Update(edited)
		}
	})
	b.Run("an edit of the parent", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			generation++
			compiler.Update(withParent(generation))
		}
	})
	runtime.KeepAlive(contents)
}

// BenchmarkTenantsThatCompute is the start of BenchmarkTenants for templates that use goTemplate.
func BenchmarkTenantsThatCompute(b *testing.B) {
	computed := strings.NewReplacer(`"team-`, `"{{ .namespace.name }}-`, `"info"`, `"{{ .item.name | upper }}"`, `"96Mi"`, `"{{ mul 3 32 }}Mi"`)
	for _, override := range []string{"", `"{{ .namespace.name }}"`} {
		b.Run(fmt.Sprint("in an override too=", override != ""), func(b *testing.B) {
			empty, contents := liveMiB(), tenantContents(b, 2000)
			for _, stored := range contents.Templates {
				spec := &stored.Spec
				spec.GoTemplate, spec.Template.Raw = true, []byte(computed.Replace(string(spec.Template.Raw)))
				if override != "" {
					spec.Overrides = []v1alpha1.Override{{Patch: []v1alpha1.Operation{{Path: "/metadata/labels/home", Value: []byte(override)}}}}
				}
			}
			var catalog *templates.Catalog
			for b.Loop() {
				catalog = newSizeCompiler(b).Compile(contents)
			}
			b.ReportMetric(liveMiB()-empty, "heap-MiB")
			if info := catalog.TemplatesIn("tenant-0")[0]; !info.Ready() {
				b.Fatal(info.Problems)
			}
			runtime.KeepAlive(contents)
		})
	}
}

// A session remembers values by expression. One that was compiled anew in each round would never settle.
func TestAGarbageCollectionBetweenRoundsChangesNothing(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{Functions: map[string]any{"collect": func(any) string { runtime.GC(); return "" }}})
	if err != nil {
		t.Fatal(err)
	}
	stored := storedWithSizes("shop", 0, 0)
	for i, field := range []string{"hostname", "subdomain"} {
		spec := fmt.Appendf(nil, `{"goTemplate": true, "template": {"spec": {%q: "{{ collect .object.spec }}kept"}}}`, field)
		if err := json.Unmarshal(spec, &stored[i].Spec); err != nil {
			t.Fatal(err)
		}
	}
	result, err := compiler.Compile(templates.Contents{Templates: stored}).Apply(t.Context(), templates.Request{Object: pod(`{}`), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	if patch := string(result.Patch); strings.Count(patch, `"kept"`) != 2 {
		t.Errorf("the patch is %s", patch)
	}
}
