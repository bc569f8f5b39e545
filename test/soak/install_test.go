package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	// drain leaves a busy machine room beyond probePeriod and endpointLag.
	drain = 2 * time.Second
	// patience bounds each wait. It is generous, because speed is not what is tested.
	patience = 2 * time.Minute
)

var long = os.Getenv("UNDERCOAT_SOAK") == "1"

// size picks a test's short or long form.
func size(shortForm, longForm int) int {
	if long {
		return longForm
	}
	return shortForm
}

// install is a cluster with the chart, the template and two replicas behind the Service.
type install struct {
	t       *testing.T
	cluster *localcluster.Cluster
	service *service
	args    []string
	// replicas should be running. The oldest is first.
	replicas []*localcluster.Webhook
}

// newInstall gives each replica the further arguments. The first replica is the leader.
func newInstall(t *testing.T, args ...string) *install {
	t.Helper()
	if !long {
		t.Parallel() // the short forms mostly wait for clocks
	}
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{NoControllerManager: true})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	must(t, cluster.InstallChart(t.Context(), localcluster.Values{}))
	_, err = cluster.Apply(t.Context(), sandboxKind)
	must(t, err)
	must(t, cluster.CreateNamespace(t.Context(), updatesNamespace, nil))
	address, err := cluster.ServiceAddress(t.Context())
	must(t, err)
	in := &install{t: t, cluster: cluster, service: startService(t, address), args: append(args, "--drain="+drain.String())}

	in.addReplica()
	in.awaitLeaderOtherThan("")
	in.addReplica()
	eventually(t, "the API server calls the webhook", cluster.CheckAdmission)
	in.saveEdition(0)
	in.awaitEdition(0)
	in.awaitSandboxes()
	return in
}

// addReplica returns once the Service sends connections to a new replica.
func (in *install) addReplica() {
	in.t.Helper()
	address, err := localcluster.FreeAddress()
	must(in.t, err)
	replica, err := in.cluster.StartWebhook(in.t.Context(), localcluster.WebhookOptions{Listen: address, Args: in.args})
	must(in.t, err)
	in.t.Cleanup(func() { in.checkAfterwards(replica) })
	in.replicas = append(in.replicas, replica)
	in.service.follow(replica)
	in.awaitEndpoint(replica)
}

func (in *install) awaitEndpoint(replica *localcluster.Webhook) {
	in.t.Helper()
	eventually(in.t, "the replica is an endpoint", func(ctx context.Context) error {
		if !slices.Contains(in.service.readyEndpoints(), replica.Address) {
			return errors.Join(fmt.Errorf("%s is not listed", replica.Address), replica.CheckReady(ctx))
		}
		return nil
	})
}

func (in *install) checkAfterwards(replica *localcluster.Webhook) {
	if slices.Contains(in.replicas, replica) && hasExited(replica) {
		in.t.Errorf("the replica at %s ended by itself", replica.Address)
	}
	logs := replica.Logs()
	if start := strings.Index(logs, "DATA RACE"); start >= 0 {
		in.t.Errorf("the replica at %s reports a %.8000s", replica.Address, logs[start:])
	} else if in.t.Failed() {
		in.t.Logf("the log of the replica at %s ends:\n%s", replica.Address, logs[max(0, len(logs)-1500):])
	}
}

// takeOldest returns the oldest replica, for the caller to end.
func (in *install) takeOldest() *localcluster.Webhook {
	oldest := in.replicas[0]
	in.replicas = in.replicas[1:]
	return oldest
}

// restartRolling replaces every replica as the chart's Deployment does: one more, then one less.
func (in *install) restartRolling() {
	in.t.Helper()
	for range len(in.replicas) {
		in.addReplica()
		must(in.t, in.takeOldest().Stop())
	}
}

// awaitLeaderOtherThan returns the Lease's holder.
func (in *install) awaitLeaderOtherThan(former string) (holder string) {
	in.t.Helper()
	eventually(in.t, "a replica takes the Lease", func(ctx context.Context) error {
		lease, err := in.cluster.Client.CoordinationV1().Leases(localcluster.Namespace).Get(ctx, localcluster.Release, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if identity := lease.Spec.HolderIdentity; identity != nil {
			holder = *identity
		}
		if holder == "" || holder == former {
			return fmt.Errorf("its holder is %q", holder)
		}
		return nil
	})
	return holder
}

func hasExited(replica *localcluster.Webhook) bool {
	select {
	case <-replica.Exited():
		return true
	default:
		return false
	}
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

func eventually(t *testing.T, what string, check func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for err := check(ctx); err != nil; err = check(ctx) {
		if !pause(ctx, 50*time.Millisecond) {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
