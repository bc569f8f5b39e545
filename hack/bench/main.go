// Command bench measures Undercoat in turns with its baselines, on loopback, and prints Markdown.
// It runs on Linux only, because CPU time and memory come from /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// sizes are all the counts of a run.
type sizes struct {
	turns, edits                int
	turn, noiseTime             time.Duration
	templates, sets, envEntries int
	containers                  int
	namespaces, crds            int
	tenantCount                 int
	requests, creates           int
}

var (
	fullSizes = sizes{
		turns: 21, edits: 9, turn: 300 * time.Millisecond, templates: 1000, sets: 1000, envEntries: 10_000,
		containers: 200, namespaces: 5000, crds: 100, requests: 1_000_000, creates: 20, noiseTime: 20 * time.Second,
		tenantCount: 2000,
	}
	quickSizes = sizes{
		turns: 1, edits: 1, turn: 300 * time.Millisecond, templates: 10, sets: 10, envEntries: 100,
		containers: 30, namespaces: 10, crds: 1, requests: 500, creates: 5, noiseTime: time.Second,
		tenantCount: 3,
	}
)

type bench struct {
	sizes
	dir, binary, plotPath string
	reviews               map[shape]review
	certificate           []byte
}

var (
	sectionOrder = []string{"cpu", "scale", "create", "update", "neighbour", "patches", "memory", "tenants", "start"}
	sections     = map[string]func(*bench, context.Context) error{
		"cpu": (*bench).cpu, "scale": (*bench).scale, "create": (*bench).create, "update": (*bench).update,
		"neighbour": (*bench).neighbour, "patches": (*bench).patches, "memory": (*bench).memory, "start": (*bench).start,
		"tenants": (*bench).tenants,
	}
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	if len(os.Args) == 5 && os.Args[1] == baselineCommand {
		return serveBaseline(os.Args[2], os.Args[3], os.Args[4])
	}
	b := &bench{sizes: fullSizes}
	quick := flag.Bool("quick", false, "shrink every count, to check that the benchmark works")
	flag.StringVar(&b.plotPath, "plot", "", "`file` to which the cpu section writes an SVG plot")
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = sectionOrder
	}
	for _, name := range chosen {
		if !slices.Contains(sectionOrder, name) {
			return fmt.Errorf("no section %q: give flags first, then any of %v", name, sectionOrder)
		}
	}
	if runtime.GOOS != "linux" {
		return errors.New("the benchmark reads /proc: run it on Linux")
	}
	if *quick {
		b.sizes = quickSizes
		fmt.Print("A quick run: its figures mean nothing.\n\n")
	}
	if b.binary, err = localcluster.Binary(); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "undercoat-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	if err := b.writeCertificate(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if slices.ContainsFunc(chosen, func(name string) bool {
		return !slices.Contains([]string{"start", "update", "neighbour", "tenants"}, name)
	}) {
		if err := b.captureReviews(ctx); err != nil {
			return fmt.Errorf("capturing reviews: %w", err)
		}
	}
	for _, name := range chosen {
		began := time.Now()
		fmt.Printf("## %s\n\n", name)
		if err := sections[name](b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Println()
		fmt.Fprintf(os.Stderr, "%s took %s\n", name, time.Since(began).Round(time.Second))
	}
	return nil
}
