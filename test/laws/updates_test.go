package laws

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

const (
	// objectsPerFamily gives each method three objects.
	objectsPerFamily = 9
	// familiesPerBatch share each wait for saved templates to arrive.
	familiesPerBatch = 60
	// maxDraws bounds the tries to draw something that the API server accepts.
	maxDraws = 200
	// maxExcusedPercent bounds the objects that break the law without any template too, or because
	// nothing in a request tells what an older revision did.
	maxExcusedPercent = 5
)

// The outcomes that a run counts. Each must occur, or the generator has stopped reaching it.
const (
	editAccepted    = "edits equal their create"
	editRefused     = "edits of immutable fields were refused"
	editConflicted  = "edits made a template's value conflict"
	revisionTaken   = "objects took a new revision"
	revisionKept    = "objects kept their revision"
	templateDeleted = "objects lost their template"
	sentByKubectl   = "objects went through the real kubectl"
)

func TestGeneratedUpdatesKeepLaw7(t *testing.T) {
	s, seed := startServer(t), uint64(setting(t, "UNDERCOAT_SEED", 1))
	for _, k := range kinds {
		if k.isCustom() {
			_, err := s.cluster.Apply(t.Context(), encode(k.definition()), "--server-side")
			must(t, err)
		}
	}
	_, err := s.cluster.Kubectl(t.Context(), "wait", "--for=condition=Established", "crd", "--all")
	must(t, err)

	t.Run("templates stay on", func(t *testing.T) {
		r := &updateTrial{server: s, seed: seed, prefix: "keep", samplesKubectl: true}
		r.onlyFamilies = strings.Fields(os.Getenv("UNDERCOAT_FAMILIES"))
		must(t, r.run(t.Context(), setting(t, "UNDERCOAT_UPDATES", 288)))
		t.Logf("seed %d: %d objects, %d failed, %d excused", seed, r.objects, len(r.failures), len(r.excused))
		for _, outcome := range []string{editAccepted, editRefused, editConflicted, revisionTaken, revisionKept, templateDeleted, sentByKubectl} {
			if t.Logf("%d %s", r.counts[outcome], outcome); r.counts[outcome] == 0 && len(r.onlyFamilies) == 0 {
				t.Errorf("no %s", outcome)
			}
		}
		for _, alike := range grouped(r.excused) {
			t.Logf("%d like this are excused: %s: %.300s", len(alike), alike[0].history.title(), alike[0].err)
		}
		for _, alike := range grouped(r.failures) {
			t.Errorf("UNDERCOAT_SEED=%d, %d like this: %s", seed, len(alike), alike[0])
			for _, other := range alike[1:min(len(alike), 4)] {
				t.Logf("also %s: %.900s", other.history.title(), other.err)
			}
		}
		if len(r.excused)*100 > r.objects*maxExcusedPercent {
			t.Errorf("%d of %d objects are excused, want at most %d%%", len(r.excused), r.objects, maxExcusedPercent)
		}
	})

	t.Run("the judge finds fault with onUpdate Ignore", func(t *testing.T) {
		r := &updateTrial{server: s, seed: seed, prefix: "ignore", onUpdate: "Ignore"}
		must(t, r.run(t.Context(), len(kinds)*objectsPerFamily))
		t.Logf("%d of %d objects failed", len(r.failures), r.objects)
		for _, k := range kinds {
			if !slices.ContainsFunc(r.failures, func(f finding) bool { return f.history.sender.kind.name == k.name }) {
				t.Errorf("no %s failed", k.name)
			}
		}
		for _, m := range methods {
			if !slices.ContainsFunc(r.failures, func(f finding) bool { return f.history.sender.method == m }) {
				t.Errorf("nothing failed under kubectl %s", m)
			}
		}
	})
}

// updateTrial is one run of the test of law 7, and its counts.
type updateTrial struct {
	server server
	seed   uint64
	// prefix starts the name of all that the run saves.
	prefix         string
	onUpdate       string
	samplesKubectl bool
	// onlyFamilies, unless empty, holds the numbers of the families to run, to repeat a failure of a long run.
	onlyFamilies []string

	mutex             sync.Mutex
	objects           int
	counts            map[string]int
	failures, excused []finding
}

// finding is a way in which one object broke the law.
type finding struct {
	history *history
	err     error
}

func (f finding) String() string {
	return fmt.Sprintf("%s: %.900s\n%s", f.history.title(), f.err, strings.Join(f.history.log, "\n"))
}

// grouped puts findings of one sort together, the shortest first.
func grouped(findings []finding) (groups [][]finding) {
	slices.SortFunc(findings, func(a, b finding) int { return len(a.String()) - len(b.String()) })
	bySort := map[string][]finding{}
	for _, f := range findings {
		sort := fmt.Sprintf("%.110s", particulars.ReplaceAllString(f.err.Error(), ""))
		bySort[sort] = append(bySort[sort], f)
	}
	for _, sort := range slices.Sorted(maps.Keys(bySort)) {
		groups = append(groups, bySort[sort])
	}
	return groups
}

// family is two templates for one kind, and the objects that name them. The first is edited or deleted later.
type family struct {
	number    int
	generator draw.Generator
	kind      kind
	templates []drawnTemplate
	isDeleted bool
	histories []*history
}

// run's error is a fault of the test or its server. A broken law goes into the findings.
func (r *updateTrial) run(ctx context.Context, objects int) error {
	r.counts = map[string]int{}
	var families []*family
	for number := 0; number*objectsPerFamily < objects; number++ {
		if len(r.onlyFamilies) > 0 && !slices.Contains(r.onlyFamilies, strconv.Itoa(number)) {
			continue
		}
		// The kinds take turns, and each kind goes through all themes.
		k, turn := number%len(kinds), number/len(kinds)
		families = append(families, &family{number: number, kind: kinds[k], generator: draw.New(r.seed<<8+uint64(k), turn+k)})
	}
	for batch := range slices.Chunk(families, familiesPerBatch) {
		for i, stage := range []func(context.Context, *family) error{r.saveTemplates, r.sendAndEdit, r.changeTemplate, r.sendAfterChange} {
			group, groupCtx := errgroup.WithContext(ctx)
			group.SetLimit(familiesAtOnce)
			for _, f := range batch {
				group.Go(func() error { return stage(groupCtx, f) })
			}
			if err := group.Wait(); err != nil {
				return err
			}
			if err := r.server.awaitRegistration(ctx, fmt.Sprintf("%s-marker-%d-%d", r.prefix, batch[0].number, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitRegistration returns once the webhook has every template saved so far, and the API server
// their registration. Both arrive in order, so it is enough to wait for one more policy to take effect.
func (s server) awaitRegistration(ctx context.Context, marker string) error {
	labels := tree{"marker": marker}
	if err := s.save(ctx, encode(tree{
		"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": tree{"name": marker},
		"spec": tree{
			"target": tree{"kind": "ConfigMap"}, "match": tree{"objectSelector": tree{"matchLabels": labels}},
			"template": tree{"data": labels},
		},
	})); err != nil {
		return err
	}
	probes := sender{server: s, kind: kind{version: "v1", resource: "configmaps"}, method: replace}
	probe := tree{"apiVersion": "v1", "kind": "ConfigMap", "metadata": tree{"name": marker, "labels": labels}}
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		got, err := probes.request(ctx, nil, probe, true)
		return got.object["data"] != nil, err
	}); err != nil {
		return fmt.Errorf("waiting for %s: %w", marker, err)
	}
	return s.remove(ctx, marker)
}

// drawValid draws until the API server accepts the result in the kind, or as a Pod if the kind is a sandbox.
func (r *updateTrial) drawValid(ctx context.Context, k kind, m method, next func() (tree, error), asPod func(tree) tree) (tree, error) {
	if k.isCustom() {
		k = podKind
	}
	var refusal error
	for range maxDraws {
		drawn, err := next()
		if err != nil {
			return nil, err
		}
		_, refusal = sender{server: r.server, kind: k, method: m}.request(ctx, nil, k.manifest("drawn", asPod(drawn)), true)
		if !apierrors.IsInvalid(refusal) {
			return drawn, refusal
		}
	}
	return nil, fmt.Errorf("nothing drawn is valid: %w", refusal)
}

func (r *updateTrial) saveTemplates(ctx context.Context, f *family) error {
	g := f.generator
	for _, suffix := range []string{"a", "b"} {
		pod, err := r.drawValid(ctx, f.kind, serverSideApply, g.Template, podFrom)
		if err != nil {
			return err
		}
		t := drawnTemplate{name: fmt.Sprint(r.prefix, f.number, suffix), pod: pod, edition: firstEdition, targetsPods: f.kind.isCustom() && g.IntN(3) > 0}
		t.hasFurtherTarget = f.number/len(kinds)%2 == 1
		if suffix == "a" {
			t.operations, t.overridesReplicas = drawOperations(g), g.IntN(3) == 0
			// The number of kinds is even, so an odd period gives each kind its turn.
			if turn := f.number % (len(manifests) + 3); turn < len(manifests) {
				t.manifest = manifests[turn]
			}
		}
		f.templates = append(f.templates, t)
		if err := r.applyTemplate(ctx, f.kind, t); err != nil {
			return err
		}
	}
	return nil
}

func (r *updateTrial) applyTemplate(ctx context.Context, k kind, t drawnTemplate) error {
	body := encode(t.resource(k, r.onUpdate))
	err := r.server.client.Patch(types.ApplyPatchType).AbsPath(templatesPath, t.name).Param("fieldManager", "author").Body([]byte(body)).Do(ctx).Error()
	if err != nil {
		return fmt.Errorf("seed %d: a valid template is refused: %w\n%s", r.seed, err, body)
	}
	return nil
}

func (r *updateTrial) sendAndEdit(ctx context.Context, f *family) error {
	g := f.generator
	for i := range objectsPerFamily {
		h := &history{
			name:   fmt.Sprintf("%s-object-%d-%d", r.prefix, f.number, i),
			sender: sender{server: r.server, kind: f.kind, method: methods[i%len(methods)]},
		}
		// The real kubectl gets one object of each kind, and the methods take turns.
		if r.samplesKubectl && f.number < len(kinds) && i == f.number {
			h.sender.runsKubectl, h.outcomes = true, []string{sentByKubectl}
		}
		for _, at := range draw.Pick(g, [][]int{{0}, {0}, {0, 1}, {1, 0}}) {
			h.templates = append(h.templates, f.templates[at].name)
			h.log = append(h.log, "template: "+encode(f.templates[at].resource(f.kind, r.onUpdate)["spec"]))
		}
		pod, err := r.drawValid(ctx, f.kind, h.sender.method, func() (tree, error) { return drawAuthorsPod(g) }, clone)
		if err != nil {
			return err
		}
		edited, err := r.drawEdit(ctx, g, h, pod)
		if err != nil {
			return err
		}
		if h.failure = h.judgeCreate(ctx, pod); h.failure == nil {
			h.failure = h.judgeEdit(ctx, edited)
		}
		f.histories = append(f.histories, h)
	}
	return nil
}

// drawEdit returns the Pod after an edit, which is valid without a template.
func (r *updateTrial) drawEdit(ctx context.Context, g draw.Generator, h *history, pod tree) (edited tree, err error) {
	e := draw.Pick(g, edits)
	if h.sender.kind.name == "Pod" && g.IntN(3) == 0 {
		// Little else of a Pod can change.
		e = newImage
	}
	draws := 0
	next := func() (tree, error) {
		// Some edits never suit a Pod, such as a plain container beside host processes.
		if draws++; draws == maxDraws/2 {
			e = newImage
		}
		changed := clone(pod)
		err := e.change(g, changed)
		if err == nil && encode(changed) == encode(pod) {
			err = newImage.change(g, changed)
		}
		return changed, err
	}
	if e.name != conflicting.name {
		return r.drawValid(ctx, h.sender.kind, h.sender.method, next, clone)
	}
	before := h.countConflicts(ctx, pod)
	for range 4 {
		if edited, err = r.drawValid(ctx, h.sender.kind, h.sender.method, next, clone); err != nil {
			return nil, err
		}
		if h.countConflicts(ctx, edited) > before {
			h.outcomes = append(h.outcomes, editConflicted)
			break
		}
	}
	return edited, nil
}

func (r *updateTrial) changeTemplate(ctx context.Context, f *family) error {
	g, t := f.generator, &f.templates[0]
	if f.isDeleted = g.IntN(4) == 0; f.isDeleted {
		return r.server.remove(ctx, t.name)
	}
	pod, err := r.drawValid(ctx, f.kind, serverSideApply, func() (tree, error) {
		changed := clone(t.pod)
		return changed, draw.Pick(g, []func(draw.Generator, tree) error{addTraits, takeOut})(g, changed)
	}, podFrom)
	if err != nil {
		return err
	}
	t.pod, t.edition = pod, editedEdition
	if g.IntN(2) == 0 {
		t.operations = drawOperations(g)
	}
	return r.applyTemplate(ctx, f.kind, *t)
}

func (r *updateTrial) sendAfterChange(ctx context.Context, f *family) error {
	changed := f.templates[0]
	for _, h := range f.histories {
		if h.failure == nil {
			if f.isDeleted {
				h.log = append(h.log, "deleted: "+changed.name)
			} else {
				h.log = append(h.log, "edited template: "+encode(changed.resource(f.kind, r.onUpdate)["spec"]))
			}
			h.failure = h.judgeAfterChange(ctx, changed.name, f.isDeleted)
		}
		r.record(h)
	}
	f.histories = nil
	for _, t := range f.templates {
		if err := r.server.remove(ctx, t.name); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (r *updateTrial) record(h *history) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.objects++
	for _, outcome := range h.outcomes {
		r.counts[outcome]++
	}
	if h.failure != nil {
		r.failures = append(r.failures, finding{history: h, err: h.failure})
	} else if h.excuse != nil {
		r.excused = append(r.excused, finding{history: h, err: h.excuse})
	}
}
