package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/controller"
)

func TestAReplicaWithoutItsAPIServerIsAliveAndUnreadyAndStopsCleanly(t *testing.T) {
	asked := make(chan struct{}, 1)
	unavailable := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		select {
		case asked <- struct{}{}:
		default:
		}
	}))
	defer unavailable.Close()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	options := Options{
		Listen: off, MetricsListen: off, HealthListen: address, Cluster: &rest.Config{Host: unavailable.URL},
		Names: controller.Names{Namespace: "n", CASecret: "ca", Configuration: "c", Lease: "l"},
	}
	ctx, stop := context.WithCancel(logr.NewContext(t.Context(), funcr.New(func(_, _ string) {}, funcr.Options{})))
	defer stop()
	if err := Run(ctx, options); err == nil || !strings.Contains(err.Error(), "opening the health port") {
		t.Errorf("with its port taken, Run returned %v", err)
	}
	_ = free.Close()

	stopped := make(chan error)
	go func() { stopped <- Run(ctx, options) }()
	select {
	case <-asked:
	case err := <-stopped:
		t.Fatalf("Run returned %v", err)
	}
	client := &http.Client{Timeout: time.Minute}
	for path, want := range map[string]string{
		"/healthz": "200 OK: ok\n",
		"/readyz":  "503 Service Unavailable: the cluster's templates have not been read yet\n",
	} {
		response, err := client.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if got := response.Status + ": " + string(body); got != want {
			t.Errorf("%s answered %q, want %q", path, got, want)
		}
	}
	stop()
	if err := <-stopped; err != nil {
		t.Errorf("Run returned %v", err)
	}
}
