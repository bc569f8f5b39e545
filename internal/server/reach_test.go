package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAWatchWaitsForTheAPIServerAndTheLogTellsOfItNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines []string
		config := withReach(&rest.Config{Host: "https://api.test"}, funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{}))
		back := time.Now().Add(25 * time.Second)
		transport := config.WrapTransport(transportFunc(func(*http.Request) (*http.Response, error) {
			if time.Now().Before(back) {
				return nil, fmt.Errorf("dial: %w", syscall.ECONNREFUSED)
			}
			return &http.Response{Body: http.NoBody}, nil
		}))
		send := func(ctx context.Context, path string) error {
			response, err := transport.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
			if err != nil {
				return err
			}
			return response.Body.Close()
		}
		if err := send(t.Context(), "/leases/one"); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("a read got %v, want the refusal", err)
		}
		stopping, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		if err := send(stopping, "/pods?watch=true"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a watch whose context ended got %v", err)
		}
		if err := send(t.Context(), "/pods?watch=true"); err != nil {
			t.Errorf("a watch got %v", err)
		}
		log := strings.Join(lines, "\n")
		if len(lines) != 4 || strings.Count(log, "connection refused") != 3 || strings.Count(log, "https://api.test") != 4 || !strings.Contains(lines[3], "Reached") {
			t.Errorf("want three complaints and the good news, got:\n%s", log)
		}
	})
}
