package laws

import (
	"context"
	"fmt"
	"maps"
	"testing"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

// runFamiliesOnTop merges drawn templates on top of drawn Pods. An override is exempt from laws 1 and 2,
// so a result that the API server refuses proves nothing. Each other one must keep laws 3 to 5.
func runFamiliesOnTop(t *testing.T, s server, seed, families int) {
	t.Helper()
	r := &trial{server: s, seed: uint64(seed), failures: map[string][]string{}}
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(familiesAtOnce)
	for family := range families {
		group.Go(func() error { return r.runFamilyOnTop(ctx, family) })
	}
	must(t, group.Wait())

	drawn := families * podsPerFamily
	t.Logf("seed %d: of %d pairs on top, %d are valid and %d failed", seed, drawn, r.pairs, r.failed)
	for _, alike := range r.failures {
		t.Errorf("UNDERCOAT_SEED=%d, %d like this: %s", seed, len(alike), alike[0])
	}
	if r.pairs*3 < drawn {
		t.Errorf("only %d of %d pairs are valid, want at least a third", r.pairs, drawn)
	}
}

func (r *trial) runFamilyOnTop(ctx context.Context, family int) error {
	g, name := draw.New(r.seed, family), fmt.Sprint("top", family)
	manifest, err := r.drawValid(ctx, g.Template, podFrom, true)
	if err != nil {
		return err
	}
	written := encode(tree{
		"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate",
		"metadata": tree{"name": name}, "spec": tree{"overrides": []any{tree{"template": manifest}}},
	})
	if err := r.save(ctx, written); err != nil {
		return fmt.Errorf("seed %d: a valid template is refused: %w\n%s", r.seed, err, written)
	}
	catalog, err := compile([]string{written})
	if err != nil {
		return err
	}
	if err := r.awaitTemplates(ctx, name+"-marker"); err != nil {
		return err
	}
	for range podsPerFamily {
		p := pair{apply: true, names: []string{name}, templates: []tree{manifest}}
		if p.pod, err = r.drawValid(ctx, g.Pod, clone, p.apply); err != nil {
			return err
		}
		pod := naming(p.pod, name)
		online, _, broken := r.admit(ctx, pod, p.apply)
		if apierrors.IsInvalid(broken) || apierrors.IsForbidden(broken) {
			continue
		}
		if broken == nil {
			if where := lost("", outsideLists(manifest), online); where != "" {
				broken = fmt.Errorf("the top must win: %s", where)
			} else if broken = r.judgeSecondPass(ctx, p, online); broken == nil {
				broken = r.judgeOffline(ctx, catalog, pod, online)
			}
		}
		r.record(p, false, broken)
	}
	return r.remove(ctx, name)
}

// outsideLists returns a copy of the tree without its lists, whose items need not reach the result.
func outsideLists(object tree) tree {
	kept := clone(object)
	maps.DeleteFunc(kept, func(_ string, value any) bool { return items(value) != nil })
	for key, value := range kept {
		if inner := fields(value); inner != nil {
			kept[key] = outsideLists(inner)
		}
	}
	return kept
}
