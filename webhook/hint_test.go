package webhook

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
)

func TestAHintNeverRefuses(t *testing.T) {
	const deployment = `"namespace": "n", "kind": {"group": "apps", "version": "v1", "kind": "Deployment"}, "object": {"apiVersion": "apps/v1", "kind": "Deployment",
		"spec": {"template": {"metadata": {"annotations": {"undercoat.dev/template": %q}}, "spec": {"containers": [{"name": "app"}]}}}}`
	for _, test := range []struct {
		name, template string
		onLookup       func(string)
		want           string
	}{
		{"a template that was just created is found", "base", func(string) {}, "[]"},
		{"a misspelt one gets a warning", "bsae", func(string) {}, "will be refused"},
		{"so does a bug", "base", func(string) { panic("bug") }, "hit a bug"},
	} {
		t.Run(test.name, func(t *testing.T) {
			catalogs := &slowCatalogs{current: catalogWithBase(t, ""), other: catalogWithBase(t, "{}"), wait: test.onLookup}
			w := postCreate(NewHandler(catalogs, logr.Discard(), nil), "/hint", fmt.Sprintf(deployment, test.template))
			var review admissionv1.AdmissionReview
			if err := json.Unmarshal(w.Body.Bytes(), &review); err != nil {
				t.Fatalf("%v: %s", err, w.Body)
			}
			if !review.Response.Allowed || !strings.Contains(fmt.Sprint(review.Response.Warnings), test.want) {
				t.Errorf("got %s, want it allowed with %q", w.Body, test.want)
			}
		})
	}
}
