package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/templates"
)

// slowCatalogs calls wait wherever a cluster's catalogs could have to wait.
type slowCatalogs struct {
	current, other *templates.Catalog
	wait           func(call string)
}

func (s *slowCatalogs) Current() *templates.Catalog { return s.current }

func (s *slowCatalogs) Latest(context.Context) (*templates.Catalog, error) {
	s.wait("Latest")
	return s.current, nil
}

func (s *slowCatalogs) Find(_ context.Context, lacking *templates.Catalog, _, _ string) bool {
	s.wait("Find")
	s.current = s.other
	return lacking != s.other
}

func (s *slowCatalogs) Namespace(ctx context.Context, _ string) (*metav1.ObjectMeta, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.wait("Namespace")
	return &metav1.ObjectMeta{Labels: map[string]string{"stage": "prod"}}, nil
}

func (s *slowCatalogs) CRD(context.Context, schema.GroupKind) *templates.CRD {
	s.wait("CRD")
	return nil
}

func (s *slowCatalogs) WithRevisions(context.Context, string, string) *templates.Catalog {
	s.wait("WithRevisions")
	return s.other
}

func (s *slowCatalogs) WrittenPodTemplate(ctx context.Context, owner templates.Owner) ([]byte, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.wait("WrittenPodTemplate")
	if owner.Name != "readable" || owner.Namespace != "n" {
		return nil, errors.New("forbidden")
	}
	return []byte(`{"spec": {"dnsPolicy": "ClusterFirst"}}`), nil
}

func ownedPodFields(owner string) string {
	reference := `"ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "` + owner + `", "controller": true}], "annotations"`
	return strings.NewReplacer(`"annotations"`, reference, `"spec": {`, `"spec": {"dnsPolicy": "ClusterFirst", `).
		Replace(podFields(`"undercoat.dev/template": "base"`, ""))
}

// catalogWithBase returns a catalog whose template "base" has the spec, or none for an empty spec.
func catalogWithBase(t *testing.T, spec string) *templates.Catalog {
	t.Helper()
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if spec == "" {
		return compiler.Compile(templates.Contents{})
	}
	template := &v1alpha1.ClusterBaseTemplate{ObjectMeta: metav1.ObjectMeta{Name: "base", UID: "1"}}
	if err := json.Unmarshal([]byte(spec), &template.Spec); err != nil {
		t.Fatal(err)
	}
	return compiler.Compile(templates.Contents{ClusterTemplates: []*v1alpha1.ClusterBaseTemplate{template}})
}

func postCreate(handler http.Handler, path, fields string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(
		`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE", `+fields+`}}`))
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func podFields(annotations, managedFields string) string {
	return fmt.Sprintf(`"namespace": "n", "kind": {"version": "v1", "kind": "Pod"}, "object": {"apiVersion": "v1", "kind": "Pod",
		"metadata": {"annotations": {%s}, "managedFields": [{"operation": "Update", "fieldsV1": {%s}}]}, "spec": {"containers": [{"name": "app"}]}}`,
		annotations, managedFields)
}

func templateFields(spec string) string {
	return `"kind": {"group": "undercoat.dev", "kind": "ClusterBaseTemplate"}, "object": {"metadata": {"name": "new"}, "spec": ` + spec + `}`
}

func TestNothingWaitsInAWorkSlot(t *testing.T) {
	const (
		other     = `{"template": {"spec": {"hostname": "from-other"}}}`
		current   = `{"template": {"spec": {"hostname": "from-current"}}}`
		policy    = `{"match": {"failurePolicy": "Ignore", "namespaceSelector": {"matchLabels": {"stage": "prod"}}}, "template": {"spec": {"hostname": "from-policy"}}}`
		namesBase = `"undercoat.dev/template": "base"`
		applied   = namesBase + `, "undercoat.dev/applied": "base@0"`
		ownsIt    = `"f:metadata": {"f:annotations": {"f:undercoat.dev/applied": {}}}`
	)
	for _, test := range []struct {
		name, base, path, fields string
		// waits are the calls that must be made, and answer is a word of the patch, the warnings or the refusal.
		waits, answer string
	}{
		{"a new template is found and applied", "", "/mutate", podFields(namesBase, ""), "Find", "from-other"},
		{"a workload is read once", `{"template": {"spec": {"dnsPolicy": "Default", "hostPID": true}}}`, "/mutate", ownedPodFields("readable"), "WrittenPodTemplate", "hostPID"},
		{"the template wins when that read fails", `{"template": {"spec": {"dnsPolicy": "Default"}}}`, "/mutate", ownedPodFields("hidden"), "WrittenPodTemplate", "Default"},
		{"no workload is read where no default is at stake", current, "/mutate", ownedPodFields("readable"), "", "from-current"},
		{"a misspelt name is refused", "", "/mutate", podFields(`"undercoat.dev/template": "bsae"`, ""), "Find Find", "bsae"},
		{"a lenient policy gets a new namespace's labels", policy, "/mutate", podFields("", ""), "Namespace", "from-policy"},
		{"a second call goes on with the first one's catalog", current, "/mutate", podFields(applied, `"f:spec": {}`), "WithRevisions", "from-other"},
		{"an applied annotation from the author counts for nothing", current, "/mutate", podFields(applied, ownsIt), "", "from-current"},
		{"a hint looks for a new template", "", "/hint", podFields(namesBase, ""), "Find", ""},
		{"a save is checked against the stored templates", "", "/validate", templateFields(`{"template": {"spec": {"hostnam": "h"}}}`), "Latest", "hostnam"},
		{"a save reads its target's CRD", "", "/validate", templateFields(`{"target": {"group": "example.com", "kind": "Box"}}`), "Latest CRD", "Box"},
	} {
		t.Run(test.name, func(t *testing.T) {
			gate := newGate()
			var waits []string
			catalogs := &slowCatalogs{current: catalogWithBase(t, test.base), other: catalogWithBase(t, other), wait: func(call string) {
				if waits = append(waits, call); gate.slots.Working() > 0 {
					t.Errorf("%s was called in a work slot", call)
				}
			}}
			w := postCreate(newHandler(catalogs, logr.Discard(), newMetrics(nil), gate), test.path, test.fields)
			var review admissionv1.AdmissionReview
			if err := json.Unmarshal(w.Body.Bytes(), &review); err != nil || review.Response.UID != "1" {
				t.Fatalf("%v: %s", err, w.Body)
			}
			answer := fmt.Sprint(string(review.Response.Patch), review.Response.Warnings, review.Response.Result)
			if got := strings.Join(waits, " "); got != test.waits || !strings.Contains(answer, test.answer) {
				t.Errorf("waited for %q and answered %s; want %q and %q", got, answer, test.waits, test.answer)
			}
		})
	}
}

func TestValidationQuotesNothingOfABadRequest(t *testing.T) {
	for _, test := range []struct {
		name, fields, answer string
		status               int
	}{
		{"a panic in a lookup refuses the template", templateFields("{}"), "hit a bug", http.StatusOK},
		{"a field of the wrong type is a bad request", templateFields("{}") + `, "dryRun": "hunter2"`, "wrong type", http.StatusBadRequest},
		{"text that is no JSON is a bad request", "hunter2", "invalid JSON", http.StatusBadRequest},
	} {
		t.Run(test.name, func(t *testing.T) {
			var log string
			gate := newGate()
			catalogs := &slowCatalogs{current: catalogWithBase(t, ""), wait: func(string) { panic("hunter2") }}
			logger := funcr.New(func(_, line string) { log += line }, funcr.Options{Verbosity: 10})
			w := postCreate(newHandler(catalogs, logger, newMetrics(nil), gate), "/validate", test.fields)
			if w.Code != test.status || !strings.Contains(w.Body.String(), test.answer) || strings.Contains(w.Body.String()+log, "hunter2") {
				t.Errorf("got %d %s, and the log is %s", w.Code, w.Body, log)
			}
			if gate.slots.Working() > 0 {
				t.Error("the request kept its work slot")
			}
		})
	}
}
