package doctor

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/chartconfig"
)

const fixChartTemplates = "fix the chart's `templates` value, and run `helm upgrade`"

// checkChartTemplates reports a value that the replicas have rejected, and compiles the one that they have.
func (in *Install) checkChartTemplates(ctx context.Context) []Finding {
	findings := in.checkChartValue(ctx)
	catalog, err := in.Catalog()
	if err != nil {
		return append(findings, failed(fixChartTemplates, "%v", err))
	}
	for _, info := range catalog.Templates() {
		// Reading the catalog has warned of what the caller may not read.
		if info.File != "" && !info.Ready() && !in.LacksRightsFor(catalog, info) {
			findings = append(findings, failed(fixChartTemplates, "%v", info.Problems[0]))
		}
	}
	return findings
}

func (in *Install) checkChartValue(ctx context.Context) []Finding {
	if in.ChartTemplates == "" {
		return nil
	}
	value, lastGood := &corev1.ConfigMap{}, chartconfig.LastGood{ConfigMap: &corev1.ConfigMap{}}
	value.Name, lastGood.Name = in.ChartTemplates, chartconfig.LastGoodName(in.ChartTemplates)
	for _, configMap := range []*corev1.ConfigMap{value, lastGood.ConfigMap} {
		key := client.ObjectKey{Namespace: in.Namespace, Name: configMap.Name}
		if err := in.Client.Get(ctx, key, configMap); apierrors.IsForbidden(err) {
			return nil // Reading the catalog warns of that.
		} else if err != nil {
			return []Finding{in.unreadable("the ConfigMap "+key.String(), err)}
		}
	}
	reason, isRejected := lastGood.Rejection(value.Data)
	if !isRejected {
		return nil
	}
	if _, isSaved := lastGood.Saved(); !isSaved {
		return []Finding{failed(fixChartTemplates, "the chart's templates are rejected and no good ones were saved, so no new replica gets ready: %s", reason)}
	}
	return []Finding{failed(fixChartTemplates, "the chart's templates are rejected, and the last good ones stay in force: %s", reason)}
}
