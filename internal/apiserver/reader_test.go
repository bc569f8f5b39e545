package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// stub stands for an API server that can be upgraded and can fail, which the real one of test/e2e cannot.
type stub struct {
	mutex     sync.Mutex
	version   string
	isBroken  bool
	documents []string
}

func (s *stub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case s.isBroken || r.Method == http.MethodPost:
		w.WriteHeader(http.StatusForbidden)
	case r.URL.Path == "/version":
		_, _ = fmt.Fprintf(w, `{"gitVersion":%q}`, s.version)
	case r.URL.Path == "/openapi/v3":
		_, _ = fmt.Fprintf(w, `{"paths":{"api/v1":{"serverRelativeURL":"/openapi/v3/api/v1?hash=%[1]s"},
			"apis/apps/v1":{"serverRelativeURL":"/openapi/v3/apis/apps/v1?hash=%[1]s"}}}`, s.version)
	default:
		s.documents = append(s.documents, strings.TrimPrefix(r.URL.Path, "/openapi/v3/"))
		_, _ = w.Write([]byte(`{}`))
	}
}

// become changes the server, and returns the documents that were read since the last change.
func (s *stub) become(version string, isBroken bool) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	read := s.documents
	s.version, s.isBroken, s.documents = version, isBroken, nil
	return read
}

func TestAReaderFollowsTheServerAndReadsOnlyWhatItNeeds(t *testing.T) {
	server := &stub{isBroken: true}
	listener := httptest.NewServer(server)
	defer listener.Close()
	reader, err := NewReader(&rest.Config{Host: listener.URL}, "undercoat-system")
	if err != nil {
		t.Fatal(err)
	}
	if err := reader.Include(t.Context()); err == nil || !strings.Contains(err.Error(), "built-in") || reader.Server().OpenAPI != nil {
		t.Fatalf("a server that refuses all gives %v and %+v", err, reader.Server())
	}

	server.become("v1.36.0", false)
	if err := reader.Refresh(t.Context(), false); !errors.Is(err, ErrGatesUnknown) || reader.Server().OpenAPI == nil || reader.Server().DisabledGates != nil {
		t.Fatalf("a server that refuses only dry runs gives %v and %+v", err, reader.Server())
	}
	first := reader.Server()
	_ = reader.Refresh(t.Context(), false)
	_ = reader.Include(t.Context(), schema.GroupKind{Group: "example.com", Kind: "Widget"})
	if read := server.become("v1.37.0", true); !slices.Equal(read, []string{"api/v1"}) || reader.Server() != first {
		t.Errorf("with no change, it read %q and has %+v", read, reader.Server())
	}
	if err := reader.Refresh(t.Context(), false); err == nil || reader.Server() != first {
		t.Errorf("an outage gives %v and %+v", err, reader.Server())
	}

	server.become("v1.37.0", false)
	_ = reader.Refresh(t.Context(), false)
	if now := reader.Server(); now.Version != "v1.37.0" || now.OpenAPI == first.OpenAPI {
		t.Errorf("an upgrade gives %+v", now)
	}
	_ = reader.Include(t.Context(), schema.GroupKind{Group: "apps", Kind: "Deployment"})
	if read := server.become("", false); !slices.Contains(read, "apis/apps/v1") {
		t.Errorf("for Deployments, it read %q", read)
	}
}
