package server

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// registerGauges adds the state that is read at each scrape.
func registerGauges(registry prometheus.Registerer, source backend) {
	factory := promauto.With(registry)
	for _, ready := range []bool{true, false} {
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "undercoat_templates", Help: "Templates in the catalog, the library aside, by whether they are Ready.",
			ConstLabels: prometheus.Labels{"ready": strconv.FormatBool(ready)},
		}, func() (count float64) {
			if catalog := source.Current(); catalog != nil {
				// One namespace at a time, a scrape neither sorts nor holds a list of all templates.
				for _, namespace := range catalog.ChangedSince(nil) {
					for _, info := range catalog.TemplatesIn(namespace) {
						if !info.Builtin && info.Ready() == ready {
							count++
						}
					}
				}
			}
			return count
		})
	}
	for origin, isRejected := range map[string]func() bool{
		"chart": func() bool { chart, _ := source.Rejected(); return chart },
		"files": func() bool { _, paths := source.Rejected(); return paths },
	} {
		factory.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "undercoat_templates_rejected", Help: "1 while the newest templates of the chart or of the -t paths are not in force.",
			ConstLabels: prometheus.Labels{"source": origin},
		}, func() float64 { return oneIf(isRejected()) })
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "undercoat_mutation_off", Help: "1 while the off switch is set."}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		return oneIf(source.Off(ctx))
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
