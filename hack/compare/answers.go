package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/kylelemons/godebug/diff"
	serverpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/undercoat-dev/undercoat/test/replay"
)

// shownInFull is how many differences come with their templates and review.
const shownInFull = 3

// tally counts the old binary's answers by what they hold, and how many of the new one's differ.
type tally struct {
	answers, patched, refused, warned, conflicts, audits int
	// invalid counts the scenarios whose templates neither binary would serve.
	scenarios, invalid int
	different          int
}

func (t tally) String() string {
	return fmt.Sprintf("%d differ of %d answers (%d patched, %d refused, %d with warnings, %d with conflicts, %d with audits) for %d sets of templates (%d invalid)",
		t.different, t.answers, t.patched, t.refused, t.warned, t.conflicts, t.audits, t.scenarios, t.invalid)
}

// servers are the two binaries while they serve one scenario. One that did not start is nil.
type servers [2]*replay.Server

func serve(ctx context.Context, programs binaries, scenario replay.Scenario) (running servers, errs [2]error) {
	var group sync.WaitGroup
	for i, binary := range programs {
		group.Go(func() { running[i], errs[i] = replay.Serve(ctx, binary, scenario) })
	}
	group.Wait()
	return running, errs
}

func (s servers) stop() {
	for _, server := range s {
		if server != nil {
			server.Stop()
		}
	}
}

// compare sends a scenario's calls to both binaries. With reinvoke it also sends each patched
// object again, as the API server would.
func (t *tally) compare(ctx context.Context, programs binaries, scenario replay.Scenario, reinvoke bool) error {
	running, errs := serve(ctx, programs, scenario)
	defer running.stop()
	t.scenarios++
	if errs[0] != nil || errs[1] != nil {
		return t.compareStarts(scenario, errs)
	}
	for _, call := range scenario.Calls {
		answer, err := t.compareCall(ctx, running, scenario, call)
		if err != nil {
			return fmt.Errorf("%s: %w", scenario.Name, err)
		}
		if response := answer.Response(); reinvoke && response != nil && response.Patch != nil {
			second, err := secondCall(call, response.Patch)
			if err == nil {
				_, err = t.compareCall(ctx, running, scenario, second)
			}
			if err != nil {
				return fmt.Errorf("%s, a second call: %w", scenario.Name, err)
			}
		}
	}
	return nil
}

// compareStarts expects both binaries to refuse the templates in the same words.
func (t *tally) compareStarts(scenario replay.Scenario, errs [2]error) error {
	outcomes := [2]string{"it serves", "it serves"}
	for i, err := range errs {
		if exit, ok := errors.AsType[*replay.ExitError](err); ok {
			outcomes[i] = exit.Output
		} else if err != nil {
			return err
		}
	}
	if outcomes[0] == outcomes[1] {
		t.invalid++
	} else {
		t.report(scenario, "", outcomes[0], outcomes[1])
	}
	return nil
}

// compareCall returns the old binary's answer.
func (t *tally) compareCall(ctx context.Context, running servers, scenario replay.Scenario, call replay.Call) (replay.Answer, error) {
	before, oldErr := running[0].Send(ctx, call)
	after, newErr := running[1].Send(ctx, call)
	if err := errors.Join(oldErr, newErr); err != nil {
		return before, err
	}
	t.count(before)
	switch {
	case before.String() != after.String():
		t.report(scenario, call.Review, before.String(), after.String())
	// On the other routes a library may spell the same answer in its own way.
	case call.Path == replay.MutatePath && !bytes.Equal(before.Body, after.Body):
		t.report(scenario, call.Review, string(before.Body), string(after.Body))
	}
	return before, nil
}

func (t *tally) count(answer replay.Answer) {
	t.answers++
	response := answer.Response()
	if response == nil || !response.Allowed {
		t.refused++
		return
	}
	if response.Patch != nil {
		t.patched++
	}
	if len(response.Warnings) > 0 {
		t.warned++
	}
	if strings.Contains(strings.Join(response.Warnings, "\n"), "is left out") {
		t.conflicts++
	}
	if len(response.AuditAnnotations) > 0 {
		t.audits++
	}
}

func (t *tally) report(scenario replay.Scenario, review, before, after string) {
	t.different++
	fmt.Printf("DIFFERENT (- old, + new): %s\n%s\n", scenario.Name, diff.Diff(before, after))
	if t.different > shownInFull {
		return
	}
	for i, layer := range scenario.Layers {
		fmt.Printf("layer %d:\n%s", i, layer)
	}
	fmt.Printf("review:\n%s\n\n", review)
}

func secondCall(first replay.Call, encodedPatch []byte) (replay.Call, error) {
	var review admissionv1.AdmissionReview
	patch, err := serverpatch.DecodePatch(encodedPatch)
	if err := errors.Join(err, json.Unmarshal([]byte(first.Review), &review)); err != nil {
		return first, err
	}
	if review.Request.Object.Raw, err = patch.Apply(review.Request.Object.Raw); err != nil {
		return first, err
	}
	encoded, err := json.Marshal(review)
	return replay.Call{Path: first.Path, Review: string(encoded)}, err
}
