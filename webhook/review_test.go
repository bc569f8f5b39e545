package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	admissionv1 "k8s.io/api/admission/v1"
)

func answerOf(t *testing.T, decide func(context.Context, *request, *lookups) response) (answer *admissionv1.AdmissionResponse, log string) {
	t.Helper()
	r := httptest.NewRequest(http.MethodPost, "/mutate", strings.NewReader(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"request": {"uid": "a\"b", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": {"password": "hunter2"}}}`))
	r.Header.Set("Content-Type", "application/json; charset=utf-8")
	w := httptest.NewRecorder()
	e := endpoint{
		review: fastReviewer(decide), gate: newGate(), metrics: newMetrics(nil).of("/mutate"),
		log: funcr.New(func(_, line string) { log += line }, funcr.Options{}),
	}
	e.ServeHTTP(w, r)
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(w.Body.Bytes(), &review); err != nil || review.Response.UID != `a"b` {
		t.Fatalf("%v: %s", err, w.Body)
	}
	return review.Response, log
}

func TestWarningsAreOneShortLine(t *testing.T) {
	answer, _ := answerOf(t, func(context.Context, *request, *lookups) response {
		return response{warnings: []string{"two\n\"lines\"", "x" + strings.Repeat("é", 300)}}
	})
	want := []string{`two\n"lines"`, "x" + strings.Repeat("é", 125) + "..."}
	if !answer.Allowed || answer.PatchType != nil || strings.Join(answer.Warnings, "|") != strings.Join(want, "|") {
		t.Errorf("got %+v", answer)
	}
}

func TestAPanicRefusesTheObjectAndLogsNothingOfIt(t *testing.T) {
	answer, log := answerOf(t, func(_ context.Context, req *request, _ *lookups) response { panic(req.object.String()) })
	if answer.Allowed || answer.Result.Code != http.StatusInternalServerError {
		t.Errorf("got %+v", answer)
	}
	if !strings.Contains(log, "review_test.go") || strings.Contains(log, "hunter2") {
		t.Errorf("the log is %s", log)
	}
}
