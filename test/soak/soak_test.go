package soak

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func TestNoPodIsRefusedOrMissedThroughRotationsRestartsAndAnUpgrade(t *testing.T) {
	in := newInstall(t, "--ca-lifetime=20s", "--cert-lifetime=4s")
	load, certificates := in.startLoad(), in.watchCertificates()

	restarts, pods := size(1, 10), size(200, 10_000)
	for i := range restarts {
		if i == restarts/2 {
			must(t, in.cluster.InstallChart(t.Context(), localcluster.Values{"clusterName": "upgraded"}))
		}
		in.restartRolling()
		load.awaitTotal(int64(pods * (i + 1) / restarts))
	}
	eventually(t, "the certificates have rotated", func(context.Context) error {
		if serving, ca := certificates.rotations(); serving < size(2, 20) || ca < size(1, 5) {
			return fmt.Errorf("saw %d rotations of a serving certificate and %d of the CA", serving, ca)
		}
		return nil
	})

	load.finish()
	load.refused.expectNone(t, "writes were refused")
	certificates.failed.expectNone(t, "handshakes failed")
	serving, ca := certificates.rotations()
	t.Logf("%d rolling restarts, %d certificate rotations, %d CA rotations, %d handshakes", restarts, serving, ca, certificates.handshakes.Load())
}

func TestNoPodIsMissedWhenTheLeaderAndTheAPIServerAreKilled(t *testing.T) {
	in := newInstall(t)
	load := in.startLoad()

	leader := in.awaitLeaderOtherThan("")
	for round := 1; round <= size(1, 3); round++ {
		refusedBefore, killed := load.refused.total(), time.Now()
		in.takeOldest().Kill()
		load.awaitMore(50)
		t.Logf("leader killed: 50 more Pods within %s, %d attempts failed", since(killed), load.refused.total()-refusedBefore)
		// Every other round the API server dies while the dead leader still holds the Lease.
		if round%2 == 0 {
			in.awaitLeaderOtherThan(leader)
			t.Logf("new leader after %s", since(killed))
		}

		in.cluster.KillAPIServer()
		must(t, in.cluster.StartAPIServer(t.Context()))
		back := time.Now()
		load.awaitMore(50)
		t.Logf("API server ready again: 50 more Pods within %s", since(back))

		// The survivor is alone, so it is the one that must watch, lead and write status.
		refusedBefore = load.refused.total()
		in.saveEdition(round)
		leader = in.awaitLeaderOtherThan(leader)
		in.awaitEdition(round)
		t.Logf("an edit is in force and in the status %s after the API server was ready", since(back))
		in.addReplica()
		load.awaitMore(int64(size(50, 1000)))
		if refused := load.refused.total() - refusedBefore; refused > 0 {
			t.Errorf("%d writes were refused after the recovery", refused)
		}
	}
	load.finish()
}

func TestEachPodGetsOneRevisionWhileItsTemplateIsEdited(t *testing.T) {
	in := newInstall(t)
	load := in.startLoad()

	edits := size(50, 1000)
	for edition := 1; edition <= edits; edition++ {
		in.saveEdition(edition)
		if edition%5 == 0 {
			load.awaitMore(1) // the edits must not outrun the Pods
		}
	}
	in.awaitEdition(edits)

	editions := load.finish()
	load.refused.expectNone(t, "writes were refused")
	if editions < edits/10 {
		t.Errorf("the Pods met only %d of %d editions, which shows too little", editions, edits)
	}
	t.Logf("%d edits; the Pods hold %d different revisions", edits, editions)
}

func since(start time.Time) time.Duration { return time.Since(start).Round(100 * time.Millisecond) }
