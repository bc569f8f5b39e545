package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/undercoat-dev/undercoat/internal/registration"
)

// fixedProgress is a replica that has reached 20-9, and in the namespace "quiet" 20-10.
type fixedProgress struct{}

func (fixedProgress) HasReached(least registration.Position) bool {
	return registration.Position{ClusterTemplates: 20, Templates: 9}.Includes(least)
}

func (fixedProgress) CatchUp(_ context.Context, least registration.Position, namespace string) error {
	if namespace != "quiet" || !(registration.Position{ClusterTemplates: 20, Templates: 10}).Includes(least) {
		return errors.New("behind")
	}
	return nil
}

func TestARequestThatHasWaitedForItsNamespaceKeepsItsBody(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	handler := catchUpFirst(echo, fixedProgress{}, logr.Discard(), prometheus.NewRegistry())
	for _, padding := range []int{0, 3 * peekBytes} {
		review := `{"request": {"namespace": "quiet", "object": {}}}` + strings.Repeat(" ", padding)
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/mutate/20-10", strings.NewReader(review)))
		if answer.Body.String() != review {
			t.Errorf("the handler got %d of %d bytes: %.60q", answer.Body.Len(), len(review), answer.Body)
		}
	}
}

func TestAPathWithAPositionIsAnsweredOnlyFromACatalogThatIncludesIt(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.String()) })
	handler := catchUpFirst(echo, fixedProgress{}, logr.Discard(), prometheus.NewRegistry())
	for _, c := range []struct {
		path string
		code int
		body string
	}{
		{"/mutate", http.StatusOK, "/mutate"},
		{"/validate", http.StatusOK, "/validate"},
		{"/mutate/3-9?timeout=5s", http.StatusOK, "/mutate?timeout=5s"},
		{"/mutate/100-0", http.StatusServiceUnavailable, "behind: try again\n"},
		{"/mutate/20-10", http.StatusServiceUnavailable, "behind: try again\n"},
		{"/mutate/20", http.StatusNotFound, "404 page not found\n"},
		{"/mutate/1-2/3", http.StatusNotFound, "404 page not found\n"},
	} {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, c.path, nil))
		if answer.Code != c.code || answer.Body.String() != c.body {
			t.Errorf("%s got %d %q, want %d %q", c.path, answer.Code, answer.Body, c.code, c.body)
		}
	}
}
