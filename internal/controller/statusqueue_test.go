package controller

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func TestATenantWhoNeverStopsEditingHoldsUpNoOtherStatus(t *testing.T) {
	// The manager only runs the workers, and makes no request.
	mgr, err := manager.New(&rest.Config{Host: "unused.invalid"}, manager.Options{
		Logger: logr.FromSlogHandler(slog.DiscardHandler), Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	statuses, served := newStatusQueue(), false
	err = statuses.addTo(mgr, func(_ context.Context, namespace string) error {
		statuses.writing.Lock()
		defer statuses.writing.Unlock()
		if namespace == "quiet" {
			served = true
			stop()
		} else {
			statuses.enqueueEdit(namespace)
			statuses.enqueueRoutine("quiet")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	statuses.enqueueEdit("noisy")
	if err := mgr.Start(ctx); err != nil || !served {
		t.Errorf("the quiet namespace had no turn: %v", err)
	}
}
