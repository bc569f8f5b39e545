// Command compare runs two undercoat binaries on loopback and sends both the same reviews: those
// recorded in test/replay, and seeded generated ones. It reports every answer that differs, and
// then measures the CPU of a request in turns. It exits with 1 if any answer differs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/test/replay"
)

// binaries are the paths of the old program and the new one.
type binaries [2]string

type options struct {
	binaries binaries
	// root is the top folder of the checkout.
	root     string
	recorded bool
	reviews  int
	seed     uint64
	turns    int
	turn     time.Duration
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var o options
	flag.BoolVar(&o.recorded, "recorded", true, "send the recorded reviews")
	flag.IntVar(&o.reviews, "reviews", 4000, "how many Pods to generate; each that is patched gets a second call too")
	flag.Uint64Var(&o.seed, "seed", 1, "picks the generated templates and Pods")
	flag.IntVar(&o.turns, "turns", 21, "how often to measure each binary's CPU, or 0 for never")
	flag.DurationVar(&o.turn, "turn", 500*time.Millisecond, "the length of one measurement")
	flag.Parse()
	if flag.NArg() != 2 {
		return errors.New("give flags first, then two binaries: compare [flags] OLD NEW")
	}
	if o.reviews < 0 || o.turns < 0 || o.turn < shortestTurn {
		return fmt.Errorf("-reviews and -turns cannot be negative, and -turn must be %s or more", shortestTurn)
	}
	o.binaries = binaries(flag.Args())
	if o.root, err = localcluster.Root(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	var recorded, generated tally
	if o.recorded {
		if recorded, err = compareRecorded(ctx, o); err != nil {
			return err
		}
		fmt.Println("recorded: ", recorded)
	}
	if o.reviews > 0 {
		if generated, err = compareGenerated(ctx, o); err != nil {
			return err
		}
		fmt.Println("generated:", generated)
	}
	if o.turns > 0 {
		if err := compareCPU(ctx, o); err != nil {
			return err
		}
	}
	if different := recorded.different + generated.different; different > 0 {
		return fmt.Errorf("%d answers differ", different)
	}
	if o.reviews > 0 && generated.patched == 0 {
		return errors.New("no generated review was patched, so their agreement shows nothing")
	}
	return nil
}

func compareRecorded(ctx context.Context, o options) (tally, error) {
	var count tally
	topics, err := replay.Read(filepath.Join(o.root, "test", "replay", "testdata"))
	if err != nil {
		return count, err
	}
	for _, topic := range topics {
		for _, scenario := range topic.Scenarios {
			if err := count.compare(ctx, o.binaries, scenario, false); err != nil {
				return count, err
			}
		}
	}
	return count, nil
}

func compareGenerated(ctx context.Context, o options) (tally, error) {
	var count tally
	for family := 0; family*podsPerScenario < o.reviews; family++ {
		scenario, err := generate(o.seed, family, min(podsPerScenario, o.reviews-family*podsPerScenario))
		if err != nil {
			return count, err
		}
		if err := count.compare(ctx, o.binaries, scenario, true); err != nil {
			return count, err
		}
	}
	return count, nil
}
