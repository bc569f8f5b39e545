package e2e

import (
	"net"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func TestAReplicaThatStartsWithoutItsAPIServerSaysWhyAndStopsAfterItsDrain(t *testing.T) {
	way := newLink(t)
	way.cut()
	starting := way.start(localcluster.WebhookOptions{Listen: freeAddress(t), NoWait: true, Args: []string{"--drain=100ms"}})
	awaitLog(t, starting, "Cannot reach the API server", way.address, "connection refused", "Starting EventSource")
	if starting.CheckReady(t.Context()) == nil {
		t.Error("the replica is ready")
	}
	check(t, starting.Stop())
	check(t, mentions(starting.Logs(), `"Stopping"`))
}

func TestAReplicaStopsWhileItsAPIServerAcceptsAndNeverAnswers(t *testing.T) {
	way := newLink(t)
	way.cut()
	silent, err := net.Listen("tcp", way.address)
	check(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	starting := way.start(localcluster.WebhookOptions{Listen: freeAddress(t), NoWait: true})
	awaitLog(t, starting, "Starting EventSource")
	check(t, starting.Stop())
}
