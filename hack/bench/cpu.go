package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
)

// trial is one server under one shape of Pod.
type trial struct {
	endpoint
	shape shape
}

func (b *bench) costs(ctx context.Context, trials []trial) ([]turns.Series, error) {
	for _, t := range trials {
		if _, _, err := t.verify(b.reviews[t.shape]); err != nil {
			return nil, err
		}
	}
	return turns.Measure(b.turns, len(trials), func(i int) (float64, error) {
		return trials[i].cost(ctx, b.reviews[trials[i].shape], b.turn)
	})
}

func (b *bench) cpu(ctx context.Context) error {
	s := &servers{bench: b}
	defer s.stop()
	bare, bareErr := s.baseline(ctx, bareHandler)
	empty, emptyErr := s.baseline(ctx, emptyWebhook)
	textbook, textbookErr := s.baseline(ctx, textbookWebhook)
	undercoat, err := s.undercoat(ctx, plainTemplate)
	if err := errors.Join(bareErr, emptyErr, textbookErr, err); err != nil {
		return err
	}
	var panels []panel
	targets := map[shape]float64{usualPod: 0.6, largePod: 0.45}
	for _, pod := range []shape{usualPod, largePod} {
		trials := []trial{{bare, pod}, {empty, pod}, {undercoat, pod}, {textbook, pod}}
		costs, err := b.costs(ctx, trials)
		if err != nil {
			return err
		}
		title := fmt.Sprintf("%d containers, a review of %.1f KB", pod.containers, float64(len(b.reviews[pod]))/1000)
		header(title, "CPU a request", "RSS", "× bare", "× empty", "target")
		for i, t := range trials {
			resident, err := residentMiB(t.pid)
			if err != nil {
				return err
			}
			target := ""
			if t.endpoint == undercoat {
				target = atMost(costs[i].Over(costs[1]), targets[pod])
			}
			row("%s | %.3f ms | %.0f MiB | %.2f | %.2f | %s", t.name, costs[i].Median(), resident, costs[i].Over(costs[0]), costs[i].Over(costs[1]), target)
		}
		fmt.Println()
		medians := make([]float64, len(costs))
		for i, cost := range costs {
			medians[i] = cost.Median()
		}
		panels = append(panels, panel{title, trials, medians})
	}
	if b.plotPath == "" {
		return nil
	}
	return os.WriteFile(b.plotPath, plot(panels), 0o644)
}

// linearSlack is how far above proportion a cost may lie and still count as linear.
const linearSlack = 1.2

func (b *bench) scale(ctx context.Context) error {
	s := &servers{bench: b}
	defer s.stop()
	plain, plainErr := s.undercoat(ctx, plainTemplate)
	crowded, crowdedErr := s.undercoat(ctx, among(b.templates, bystanderTemplate))
	picky, pickyErr := s.undercoat(ctx, among(b.templates, pickyTemplate))
	mixed, mixedErr := s.undercoat(ctx, computedTemplate(mixedValues, b.sets))
	computed, err := s.undercoat(ctx, computedTemplate(parameterValues, b.sets))
	if err := errors.Join(plainErr, crowdedErr, pickyErr, mixedErr, err); err != nil {
		return err
	}
	trials := []trial{{plain, usualPod}, {crowded, usualPod}, {computed, b.choosingPod()}}
	for _, pod := range b.grownShapes() {
		trials = append(trials, trial{plain, pod})
	}
	costs, err := b.costs(ctx, append(trials, trial{picky, usualPod}, trial{mixed, b.choosingPod()}))
	if err != nil {
		return err
	}
	header("Case", "CPU a request", "against", "its CPU", "ratio", "target")
	compare := func(name string, cost turns.Series, baseName string, base turns.Series, limit float64) {
		row("%s | %.3f ms | %s | %.3f ms | %.2f | %s", name, cost.Median(), baseName, base.Median(), cost.Over(base), atMost(cost.Over(base), limit))
	}
	compare(fmt.Sprintf("among %d matching templates", b.templates), costs[1], "plain", costs[0], 1.2)
	compare("the same, with negative and combined selectors", costs[7], "plain", costs[0], 1.2)
	compare(fmt.Sprintf("ten computed values, %d sets", b.sets), costs[2], "plain", costs[0], 2)
	compare("the same, reading the object and its items too", costs[8], "plain", costs[0], 2)
	compare("20 containers", costs[3], "plain", costs[0], 10*linearSlack)
	compare(fmt.Sprint(b.containers, " containers"), costs[4], "20", costs[3], float64(b.containers)/20*linearSlack)
	compare(fmt.Sprint(b.envEntries, " env entries"), costs[6], fmt.Sprint(b.envEntries/10), costs[5], 10*linearSlack)
	return nil
}

// panel is a group of bars on one scale.
type panel struct {
	title  string
	trials []trial
	costs  []float64
}

func plot(panels []panel) []byte {
	const line, left, longest = 24, 140, 400
	var body []byte
	y := 0
	for _, p := range panels {
		y += line + 8
		body = fmt.Appendf(body, "<text x='12' y='%d' font-weight='bold'>CPU a request: %s</text>\n", y, p.title)
		for i, t := range p.trials {
			y += line
			color, width := "#a8b1bb", longest*p.costs[i]/slices.Max(p.costs)
			if t.name == "Undercoat" {
				color = "#1f6feb"
			}
			body = fmt.Appendf(body, "<text x='12' y='%d'>%s</text><rect x='%d' y='%d' width='%.1f' height='16' fill='%s'/><text x='%.1f' y='%[1]d'>%.2[8]f ms</text>\n",
				y, t.name, left, y-13, width, color, left+width+6, p.costs[i])
		}
	}
	return fmt.Appendf(nil, "<svg xmlns='http://www.w3.org/2000/svg' width='620' height='%d' font-family='sans-serif' font-size='13'>\n"+
		"<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n", y+line, body)
}
