package webhook

import (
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

func TestADeletionWarnsOfWhatItMayBreak(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	named := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name}
	}
	catalog := compiler.Compile(templates.Contents{
		ClusterTemplates: []*v1alpha1.ClusterBaseTemplate{
			{ObjectMeta: named("", "base")},
			{ObjectMeta: named("", "policy"), Spec: v1alpha1.TemplateSpec{Match: &v1alpha1.Match{}}},
			{ObjectMeta: named("", "audit"), Spec: v1alpha1.TemplateSpec{Match: &v1alpha1.Match{}, Mode: v1alpha1.ModeAudit}},
			{ObjectMeta: named("", "web"), Spec: v1alpha1.TemplateSpec{Extends: []string{"base"}}},
			{ObjectMeta: named("", "builtin.sandbox"), Spec: v1alpha1.TemplateSpec{Behavior: v1alpha1.BehaviorMerge}},
		},
		Templates: []*v1alpha1.BaseTemplate{
			{ObjectMeta: named("shop", "web"), Spec: v1alpha1.TemplateSpec{Behavior: v1alpha1.BehaviorMerge}},
			{ObjectMeta: named("shop", "own")},
		},
	})
	for _, c := range []struct{ namespace, name, command, effect string }{
		{"", "web", "`undercoat uses web -A`", "new objects that name it will be refused"},
		{"", "policy", "`undercoat uses policy -A`", "new objects that it selects will no longer get it"},
		{"", "audit", "`undercoat uses audit -A`", "this template: new objects that name it"},
		{"", "base", "`undercoat uses base -A`", "templates that extend it will not be Ready"},
		{"", "builtin.sandbox", "`undercoat uses builtin.sandbox -A`", "only the layer beneath"},
		{"shop", "web", "`undercoat uses web -n shop`", "only the layer beneath"},
		{"shop", "own", "`undercoat uses own -n shop`", "new objects that name it will be refused"},
	} {
		if got := deletionWarning(catalog, c.namespace, c.name); !strings.Contains(got, c.command) || !strings.Contains(got, c.effect) {
			t.Errorf("deleting %s/%s: %s", c.namespace, c.name, got)
		}
	}
}

func TestAReplicaWithoutACatalogLetsATenantDelete(t *testing.T) {
	const review = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "DELETE",
		"kind": {"group": "undercoat.dev", "kind": "BaseTemplate"}, "namespace": "shop", "name": "web"}}`
	r, w := httptest.NewRequest(http.MethodPost, "/validate", strings.NewReader(review)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/json")
	newHandler(&slowCatalogs{}, logr.Discard(), newMetrics(nil), newGate()).ServeHTTP(w, r)
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(w.Body.Bytes(), &answer); err != nil {
		t.Fatal(err, w.Body)
	}
	if !answer.Response.Allowed || !strings.Contains(fmt.Sprint(answer.Response.Warnings), "undercoat uses web -n shop") {
		t.Errorf("got %s", w.Body)
	}
}
