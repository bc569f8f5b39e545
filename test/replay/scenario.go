// Package replay sends recorded AdmissionReviews through the webhook, with no cluster, and holds
// each answer against a golden one. The reviews in testdata are what a real API server sent for
// the cases of test/cases. hack/compare sends the same reviews to two binaries.
package replay

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The cluster in which the reviews were recorded has this name and one label.
const (
	ClusterName       = "local"
	ClusterLabelKey   = "env"
	ClusterLabelValue = "dev"
)

// MutatePath is the route that answers with patches.
const MutatePath = "/mutate"

// CRDFile lies beside the recordings, and is the lowest layer of each.
const CRDFile = "crds.yaml"

// Scenario is a set of templates, and the calls that a webhook gets while it serves them.
type Scenario struct {
	Name string
	// Layers are the contents of the template files, lowest first.
	Layers []string
	Calls  []Call
}

// Call is one request of the API server.
type Call struct {
	Path string
	// Review is the AdmissionReview, as JSON on one line.
	Review string
}

// Topic is one file of recorded scenarios.
type Topic struct {
	Name      string
	Scenarios []Scenario
}

// Layer joins objects, each of which is JSON or YAML, into the content of a template file.
func Layer(objects ...string) string { return "---\n" + strings.Join(objects, "\n---\n") + "\n" }

// layerFile names a layer's file. Messages quote it, so it is the same wherever a scenario runs.
func layerFile(index int) string { return fmt.Sprintf("layer-%d.yaml", index) }

// FormatRecording returns one scenario of a .reviews file: a line with its name, a line for each
// object that the webhook knew, and a line for each call.
func FormatRecording(name string, objects []string, calls []Call) string {
	text := "case " + name + "\n"
	for _, object := range objects {
		text += "object " + object + "\n"
	}
	for _, call := range calls {
		text += call.Path + " " + call.Review + "\n"
	}
	return text + "\n"
}

// Read returns the recordings in a folder.
func Read(dir string) ([]Topic, error) {
	crds, err := os.ReadFile(filepath.Join(dir, CRDFile))
	if err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.reviews"))
	if err != nil || len(files) == 0 {
		return nil, errors.Join(fmt.Errorf("%s has no .reviews file: run make record", dir), err)
	}
	var topics []Topic
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		topic := Topic{Name: strings.TrimSuffix(filepath.Base(file), ".reviews")}
		for block := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
			scenario, err := parseRecording(block, string(crds))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			topic.Scenarios = append(topic.Scenarios, scenario)
		}
		topics = append(topics, topic)
	}
	return topics, nil
}

func parseRecording(block, crds string) (Scenario, error) {
	var scenario Scenario
	var objects []string
	for line := range strings.SplitSeq(block, "\n") {
		switch word, rest, _ := strings.Cut(line, " "); {
		case word == "case":
			scenario.Name = rest
		case word == "object":
			objects = append(objects, rest)
		case strings.HasPrefix(word, "/"):
			scenario.Calls = append(scenario.Calls, Call{Path: word, Review: rest})
		default:
			return scenario, fmt.Errorf("a line starts with %.40q: want case, object or a path", word)
		}
	}
	if scenario.Name == "" || len(objects) == 0 || len(scenario.Calls) == 0 {
		return scenario, fmt.Errorf("the case %q needs a name, an object and a call", scenario.Name)
	}
	scenario.Layers = []string{crds, Layer(objects...)}
	return scenario, nil
}
