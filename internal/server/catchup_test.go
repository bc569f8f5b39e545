package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/undercoat-dev/undercoat/internal/registration"
)

func TestAPathWithAPositionIsAnsweredOnlyFromACatalogThatIncludesIt(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.String()) })
	handler := catchUpFirst(echo, func(_ context.Context, least registration.Position) error {
		if !(registration.Position{ClusterTemplates: 20, Templates: 9}).Includes(least) {
			return errors.New("behind")
		}
		return nil
	}, logr.Discard(), prometheus.NewRegistry())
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
