package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
	"github.com/undercoat-dev/undercoat/test/replay"
)

const (
	callers = 16
	// shortestTurn holds some of the ticks in which Linux counts CPU time.
	shortestTurn = 100 * time.Millisecond
	// measuredFamilies is how many of the generated scenarios are measured.
	measuredFamilies = 3
	// measuredPods keeps one round of the calls within about a turn.
	measuredPods = 8
)

func compareCPU(ctx context.Context, o options) error {
	plain, err := benchmarkScenario(o.root)
	if err != nil {
		return err
	}
	scenarios := []replay.Scenario{plain}
	for family := range measuredFamilies {
		scenario, err := generate(o.seed, family, measuredPods)
		if err != nil {
			return err
		}
		scenarios = append(scenarios, scenario)
	}
	fmt.Print("\n| CPU a request | old | new | new / old |\n|---|--:|--:|--:|\n")
	for _, scenario := range scenarios {
		costs, err := measure(ctx, o, scenario)
		if err != nil {
			return fmt.Errorf("measuring %s: %w", scenario.Name, err)
		}
		fmt.Printf("| %s | %.3f ms | %.3f ms | %.2f |\n", scenario.Name, costs[0].Median(), costs[1].Median(), costs[1].Over(costs[0]))
	}
	return nil
}

// benchmarkScenario is the Pod and the plain template of hack/bench.
func benchmarkScenario(root string) (replay.Scenario, error) {
	dir := filepath.Join(root, "hack", "bench", "testdata")
	template, templateErr := os.ReadFile(filepath.Join(dir, "template.yaml"))
	text, podErr := os.ReadFile(filepath.Join(dir, "pod.yaml"))
	var pod tree
	if err := errors.Join(templateErr, podErr, yaml.Unmarshal(text, &pod)); err != nil {
		return replay.Scenario{}, err
	}
	addServerDefaults(pod)
	call, err := creation(pod, "default")
	return replay.Scenario{Name: "the benchmark's plain template", Layers: []string{string(template)}, Calls: []replay.Call{call}}, err
}

func measure(ctx context.Context, o options, scenario replay.Scenario) ([]turns.Series, error) {
	running, errs := serve(ctx, o.binaries, scenario)
	defer running.stop()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return turns.Measure(o.turns, len(running), func(i int) (float64, error) { return cost(ctx, running[i], scenario.Calls, o.turn) })
}

// cost returns the milliseconds of CPU a request over one turn. Each caller makes whole rounds of
// the calls, so that both binaries get the same mix.
func cost(ctx context.Context, server *replay.Server, calls []replay.Call, turn time.Duration) (float64, error) {
	before, err := turns.CPUTime(server.PID())
	if err != nil {
		return 0, err
	}
	var sent atomic.Int64
	end := time.Now().Add(turn)
	group, ctx := errgroup.WithContext(ctx)
	for range callers {
		group.Go(func() error {
			for more := true; more; more = time.Now().Before(end) {
				for _, call := range calls {
					answer, err := server.Send(ctx, call)
					if err != nil {
						return err
					}
					if answer.Status != http.StatusOK {
						return fmt.Errorf("got %s", answer)
					}
				}
				sent.Add(int64(len(calls)))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	after, err := turns.CPUTime(server.PID())
	return (after - before).Seconds() * 1000 / float64(sent.Load()), err
}
