package replay

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr/testr"
	"github.com/kylelemons/godebug/diff"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

var (
	update = flag.Bool("update", false, "write the answers to the golden files")
	binary = flag.String("binary", "", "take the answers from this `binary` in place of the working tree")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recordings(t *testing.T) []Topic {
	t.Helper()
	topics, err := Read("testdata")
	must(t, err)
	return topics
}

func requestOf(t *testing.T, call Call) *admissionv1.AdmissionRequest {
	t.Helper()
	var review admissionv1.AdmissionReview
	must(t, json.Unmarshal([]byte(call.Review), &review))
	return review.Request
}

// sender makes one call to a webhook.
type sender func(Call) Answer

func inProcess(t *testing.T, scenario Scenario) sender {
	handler, err := NewHandler(scenario, testr.New(t))
	must(t, err)
	return func(call Call) Answer { return handler.Send(t.Context(), call) }
}

func inBinary(t *testing.T, scenario Scenario) sender {
	server, err := Serve(t.Context(), *binary, scenario)
	must(t, err)
	t.Cleanup(server.Stop)
	return func(call Call) Answer {
		answer, err := server.Send(t.Context(), call)
		must(t, err)
		return answer
	}
}

// play makes a scenario's calls, and returns the answers as a golden file has them.
func play(t *testing.T, scenario Scenario, send sender) string {
	t.Helper()
	var answers []Answer
	for _, call := range scenario.Calls {
		answer := send(call)
		if response := answer.Response(); response != nil && response.UID != requestOf(t, call).UID {
			t.Errorf("the answer's uid %q is not the request's", response.UID)
		}
		answers = append(answers, answer)
	}
	return FormatGolden(scenario.Name, scenario.Calls, answers)
}

func goldenFile(topic Topic) string { return filepath.Join("testdata", topic.Name+".golden") }

// eachScenario runs a subtest for each recorded scenario, with its golden answers.
func eachScenario(t *testing.T, run func(t *testing.T, scenario Scenario, golden string)) {
	for _, topic := range recordings(t) {
		data, err := os.ReadFile(goldenFile(topic))
		must(t, err)
		goldens := strings.SplitAfter(string(data), "\n\n")
		goldens = goldens[:len(goldens)-1] // nothing follows the last blank line
		if len(goldens) != len(topic.Scenarios) {
			t.Fatalf("%s has %d cases, and its reviews have %d: run make golden", goldenFile(topic), len(goldens), len(topic.Scenarios))
		}
		for i, scenario := range topic.Scenarios {
			t.Run(topic.Name+"/"+scenario.Name, func(t *testing.T) { run(t, scenario, goldens[i]) })
		}
	}
}

func wantGolden(t *testing.T, golden, got string) {
	t.Helper()
	if got != golden {
		t.Errorf("the answers differ (- golden, + got). If that is meant, run make golden.\n%s", diff.Diff(golden, got))
	}
}

func TestRecordedReviewsGetTheGoldenAnswers(t *testing.T) {
	start := inProcess
	if *binary != "" {
		start = inBinary
	}
	if *update {
		writeGoldens(t, start)
		return
	}
	eachScenario(t, func(t *testing.T, scenario Scenario, golden string) {
		wantGolden(t, golden, play(t, scenario, start(t, scenario)))
	})
}

func writeGoldens(t *testing.T, start func(*testing.T, Scenario) sender) {
	for _, topic := range recordings(t) {
		var text string
		for _, scenario := range topic.Scenarios {
			t.Run(topic.Name+"/"+scenario.Name, func(t *testing.T) { text += play(t, scenario, start(t, scenario)) })
		}
		if strings.Count(text, "\n\n") != len(topic.Scenarios) {
			t.Fatalf("not every case of %s ran, so its golden file stays as it is", topic.Name)
		}
		must(t, os.WriteFile(goldenFile(topic), []byte(text), 0o644))
	}
}

// Whatever a catalog keeps of one request's tree is poison when the next request reads it.
func TestNoAnswerReadsAnEarlierRequestsMemory(t *testing.T) {
	t.Cleanup(jsontree.PoisonArenas())
	eachScenario(t, func(t *testing.T, scenario Scenario, golden string) {
		send := inProcess(t, scenario)
		for range 3 {
			wantGolden(t, golden, play(t, scenario, send))
		}
	})
}
