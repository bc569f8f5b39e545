package controller

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These are the timings of Kubernetes' own controllers.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

var errNotLeading = errors.New("this replica no longer holds the Lease, and writes nothing")

// lease is the Lease that picks the leader, as one replica sees it.
type lease struct {
	leases   coordinationv1.CoordinationV1Interface
	key      client.ObjectKey
	identity string
}

func newLease(config *rest.Config, key client.ObjectKey) (*lease, error) {
	config = rest.CopyConfig(config)
	config.Timeout = renewDeadline / 2 // One stuck request must not cost the lease.
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	return &lease{leases: leases, key: key, identity: host + "_" + string(uuid.NewUUID())}, err
}

// claim asks the API server whether this replica holds the lease. It returns a text that no other
// term of any replica has, also if the Lease was deleted in between.
func (l *lease) claim(ctx context.Context) (string, error) {
	stored, err := l.leases.Leases(l.key.Namespace).Get(ctx, l.key.Name, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading the Lease: %w", err)
	}
	record := resourcelock.LeaseSpecToLeaderElectionRecord(&stored.Spec)
	if record.HolderIdentity != l.identity {
		return "", errNotLeading
	}
	return l.identity + " since " + record.AcquireTime.UTC().Format(metav1.RFC3339Micro), nil
}

// whileHeld runs work whenever this replica holds the lease, until ctx ends. A replica that
// loses the lease stands again. The manager's own election would exit, and take the webhook
// down with it each time the API server is away.
func (l *lease) whileHeld(ctx context.Context, work func(context.Context)) error {
	election := leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: l.key.Namespace, Name: l.key.Name},
			Client:     l.leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: l.identity},
		},
		LeaseDuration:   leaseDuration,
		RenewDeadline:   renewDeadline,
		RetryPeriod:     retryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: work,
			OnStoppedLeading: func() {},
		},
	}
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(election)
		if err != nil {
			return err
		}
		elector.Run(ctx)
	}
	return nil
}
