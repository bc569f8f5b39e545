package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// laggingCatalogs has a latest catalog without BaseTemplates, as a cluster has while its watch is behind.
type laggingCatalogs struct {
	Catalogs
	current, latest *templates.Catalog
}

func (c laggingCatalogs) Current() *templates.Catalog { return c.current }

func (c laggingCatalogs) Latest(context.Context) (*templates.Catalog, error) { return c.latest, nil }

func TestASaveWarnsOfBaseTemplatesThatLoseTheirName(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var stored []*v1alpha1.BaseTemplate
	add := func(name string, behavior v1alpha1.Behavior, namespaces ...string) {
		for _, namespace := range namespaces {
			meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
			stored = append(stored, &v1alpha1.BaseTemplate{ObjectMeta: meta, Spec: v1alpha1.TemplateSpec{Behavior: behavior}})
		}
	}
	long := strings.Repeat("n", 62)
	add("one", "", "shop")
	add("one", v1alpha1.BehaviorMerge, "layered")
	add("layers", v1alpha1.BehaviorReplace, "layered")
	add("many", v1alpha1.BehaviorCreate, "e", "d", "c", "b", "a")
	add("long", "", long+"1", long+"2", long+"3")
	catalogs := laggingCatalogs{
		Catalogs: &slowCatalogs{}, current: compiler.Compile(templates.Contents{Templates: stored}), latest: compiler.Compile(templates.Contents{}),
	}
	for _, c := range []struct{ namespace, name, want string }{
		{"", "one", "in namespace shop will"},
		{"", "many", "in namespaces a, b, c and 2 more will"},
		{"", "long", "in namespaces " + long + "1 and 2 more will"},
		{"", "layers", ""},
		{"", "free", ""},
		// A tenant learns nothing of other namespaces.
		{"other", "one", ""},
	} {
		kind := "ClusterBaseTemplate"
		if c.namespace != "" {
			kind = "BaseTemplate"
		}
		review := fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE",
			"kind": {"group": "undercoat.dev", "kind": %q}, "namespace": %q, "object": {"metadata": {"name": %q}, "spec": {}}}}`, kind, c.namespace, c.name)
		r, w := httptest.NewRequest(http.MethodPost, "/validate", strings.NewReader(review)), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/json")
		newHandler(catalogs, logr.Discard(), newMetrics(nil), newGate()).ServeHTTP(w, r)
		var answer admissionv1.AdmissionReview
		if err := json.Unmarshal(w.Body.Bytes(), &answer); err != nil {
			t.Fatal(err, w.Body)
		}
		warnings := strings.Join(answer.Response.Warnings, "\n")
		isWhole := strings.Contains(warnings, c.want) && strings.HasSuffix(warnings, "Merge or Replace")
		if !answer.Response.Allowed || c.want == "" && warnings != "" || c.want != "" && !isWhole {
			t.Errorf("saving %s/%s: %s", c.namespace, c.name, w.Body)
		}
	}
}
