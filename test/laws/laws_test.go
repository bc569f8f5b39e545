package laws

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/undercoat-dev/undercoat/templates"
	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

const (
	// A family is two templates and the Pods that name them. Saving a template costs more than a dry run.
	podsPerFamily = 10
	// familiesAtOnce keeps the server busy while a family waits for its templates to arrive.
	familiesAtOnce = 6
	// minConflictPercent is well under what any seed reaches.
	minConflictPercent = 15
)

// trial is one run of the test, and its counts.
type trial struct {
	server
	seed uint64

	mutex                    sync.Mutex
	pairs, conflicts, failed int
	invalidHalves            int
	failures                 map[string][]string
}

func TestGeneratedPairsKeepTheLaws(t *testing.T) {
	pairs, seed := setting(t, "UNDERCOAT_PAIRS", 400), setting(t, "UNDERCOAT_SEED", 1)
	// The pairs are split between two servers, so that the second costs only its start.
	families := (pairs + podsPerFamily - 1) / podsPerFamily
	split := max(families*2/3, 1)
	t.Run("on a usual server", func(t *testing.T) {
		s := startServer(t)
		runFamilies(t, s, seed, 0, split)
		t.Run("on top", func(t *testing.T) { runFamiliesOnTop(t, s, seed, max(families/4, 1)) })
		checkGlobs(t, s, seed)
	})
	t.Run("with more plugins and gates", func(t *testing.T) {
		s := startServerWith(t, true)
		checkAlwaysPull(t, s)
		runFamilies(t, s, seed, split, families)
	})
}

// runFamilies judges the families from first up to, but not including, end.
func runFamilies(t *testing.T, s server, seed, first, end int) {
	t.Helper()
	r := &trial{server: s, seed: uint64(seed), failures: map[string][]string{}}
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(familiesAtOnce)
	for family := first; family < end; family++ {
		group.Go(func() error { return r.runFamily(ctx, family) })
	}
	must(t, group.Wait())

	t.Logf("seed %d: %d pairs, %d hit a conflict, %d failed; %d halves were invalid alone and drawn again",
		seed, r.pairs, r.conflicts, r.failed, r.invalidHalves)
	for _, complaint := range slices.Sorted(maps.Keys(r.failures)) {
		alike := r.failures[complaint]
		shortest := slices.MinFunc(alike, func(a, b string) int { return len(a) - len(b) })
		t.Errorf("UNDERCOAT_SEED=%d, %d like this: %s", seed, len(alike), shortest)
	}
	if r.conflicts*100 < r.pairs*minConflictPercent {
		t.Errorf("only %d of %d pairs hit a conflict, want at least %d%%", r.conflicts, r.pairs, minConflictPercent)
	}
}

func setting(t *testing.T, name string, preset int) int {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return preset
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 1 {
		t.Fatalf("%s is %q, want a positive whole number", name, text)
	}
	return value
}

// runFamily's error is a fault of the test or its server. A broken law goes into the counts.
func (r *trial) runFamily(ctx context.Context, family int) error {
	g := draw.New(r.seed, family)
	var names, resources []string
	var bodies []tree
	for _, suffix := range []string{"a", "b"} {
		template, err := r.drawValid(ctx, g.Template, podFrom, true)
		if err != nil {
			return err
		}
		name := fmt.Sprint("t", family, suffix)
		names, bodies, resources = append(names, name), append(bodies, template), append(resources, resource(name, template))
		if err := r.save(ctx, resource(name, template)); err != nil {
			return fmt.Errorf("seed %d: a valid template is refused: %w\n%s", r.seed, err, encode(template))
		}
	}
	saved := slices.Clone(names)
	if family%4 == 3 {
		// These Pods get the second template through a child that exempts a container from it.
		child := names[1] + "-exempting-app"
		resources = append(resources, resourceWith(child, tree{"extends": []any{names[1]}, "skipContainers": []any{"app"}, "skipContainersInParents": true}))
		if err := r.save(ctx, resources[len(resources)-1]); err != nil {
			return err
		}
		names[1], saved = child, append(saved, child)
	}
	catalog, err := compile(resources)
	if err != nil {
		return err
	}
	if err := r.awaitTemplates(ctx, fmt.Sprint("marker", family)); err != nil {
		return err
	}
	for range podsPerFamily {
		p := pair{apply: g.IntN(2) == 0}
		for _, i := range draw.Pick(g, [][]int{{0}, {1}, {0}, {1}, {0, 1}, {1, 0}}) {
			p.names, p.templates = append(p.names, names[i]), append(p.templates, bodies[i])
		}
		if p.pod, err = r.drawValid(ctx, g.Pod, clone, p.apply); err != nil {
			return err
		}
		conflict, broken := r.judge(ctx, catalog, p)
		r.record(p, conflict, broken)
	}
	for _, name := range saved {
		if err := r.remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// drawValid draws until the API server accepts the Pod that stands for what was drawn.
func (r *trial) drawValid(ctx context.Context, next func() (tree, error), asPod func(tree) tree, apply bool) (tree, error) {
	var refusal error
	for range 200 {
		half, err := next()
		if err != nil {
			return nil, err
		}
		if _, _, refusal = r.admit(ctx, naming(asPod(half)), apply); refusal == nil {
			return half, nil
		}
		if !apierrors.IsInvalid(refusal) {
			return nil, fmt.Errorf("%s: %w", encode(half), refusal)
		}
		r.mutex.Lock()
		r.invalidHalves++
		r.mutex.Unlock()
	}
	return nil, fmt.Errorf("nothing drawn is valid: %w", refusal)
}

func compile(resources []string) (*templates.Catalog, error) {
	source, err := templates.Parse("family.json", []byte(strings.Join(resources, "\n")))
	if err != nil {
		return nil, err
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		return nil, err
	}
	return compiler.Compile(templates.Contents{Sources: []*templates.Source{source}}), nil
}

// particulars are what differs between two complaints of one kind.
var particulars = regexp.MustCompile(`"[^"]*"|\d+|(init)?[cC]ontainers|[{].*[}]|, spec\..*|[][]`)

func (r *trial) record(p pair, conflict bool, broken error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.pairs++
	if conflict {
		r.conflicts++
	}
	if broken != nil {
		r.failed++
		law, complaint, _ := strings.Cut(broken.Error(), ":")
		kind := law + particulars.ReplaceAllString(complaint, "")
		r.failures[kind] = append(r.failures[kind], fmt.Sprintf("%v\n%s", broken, p))
	}
}
