package drift

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

const (
	reportSource = "undercoat"
	// seriesLabel marks the reports that one kind of scan has written, so that the next can find them.
	seriesLabel = "undercoat.dev/report"

	reportKind, clusterReportKind = "Report", "ClusterReport"
)

// PolicyReports writes what a scan found as the Report and ClusterReport objects of openreports.io.
type PolicyReports struct {
	Objects *Objects
	// Series names the kind of scan, such as drift or audit. Each has reports of its own, and leaves the others' alone.
	Series string
	// Namespace is the one that was scanned, or empty for all.
	Namespace string
	// IsIncomplete says that the scan missed some objects, so that a finding which is absent may not be fixed.
	IsIncomplete bool
	// HasWarnings says that some of the install's templates or options could not be read.
	HasWarnings bool
	Time        time.Time
}

// Write writes a YAML document for the scan as a whole, and one for each owner. It also writes, without
// results, each stored report whose findings are gone, so that applying the output takes them off a dashboard.
func (p PolicyReports) Write(ctx context.Context, w io.Writer, found *Report) error {
	out := bufio.NewWriter(w)
	written := sets.New[types.NamespacedName]()
	isTerminating := map[string]bool{}
	write := func(report *reports.Report) error {
		if _, isKnown := isTerminating[report.Namespace]; !isKnown {
			isTerminating[report.Namespace] = p.isTerminating(ctx, report.Namespace)
		}
		if isTerminating[report.Namespace] {
			return nil
		}
		written.Insert(types.NamespacedName{Namespace: report.Namespace, Name: report.Name})
		text, err := yaml.Marshal(report)
		if err == nil {
			_, err = out.WriteString("---\n" + printable.Document(string(text)))
		}
		return err
	}
	if err := write(p.ofScan(found)); err != nil {
		return err
	}
	for _, group := range found.Groups {
		if results := resultsOf(group); len(results) > 0 {
			if err := write(p.ofOwner(group, results)); err != nil {
				return err
			}
		}
	}
	var err error
	if !p.IsIncomplete {
		err = p.eachStored(ctx, func(stored *reports.Report) error {
			// The report on an earlier scan of one namespace is no finding that a scan of all could fix.
			isCurrent := written.Has(types.NamespacedName{Namespace: stored.Namespace, Name: stored.Name}) || stored.Name == p.baseName()
			if isCurrent || len(stored.Results) == 0 {
				return nil
			}
			emptied := p.newReport(stored.Namespace, stored.Name, nil)
			emptied.Scope, emptied.OwnerReferences = stored.Scope, stored.OwnerReferences
			return write(emptied)
		})
	}
	return errors.Join(err, out.Flush())
}

// isTerminating reports whether a namespace is being deleted. The API server would refuse a new report there.
func (p PolicyReports) isTerminating(ctx context.Context, name string) bool {
	if name == "" {
		return false
	}
	namespace, err := p.Objects.metadata.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, name, metav1.GetOptions{})
	return err == nil && namespace.DeletionTimestamp != nil
}

func (p PolicyReports) baseName() string { return reportSource + "-" + p.Series }

// newReport returns a ClusterReport if the namespace is empty. The two kinds have the same fields.
func (p PolicyReports) newReport(namespace, name string, results []reports.ReportResult) *reports.Report {
	report := &reports.Report{
		TypeMeta: metav1.TypeMeta{APIVersion: reports.GroupVersion.String(), Kind: reportKind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name,
			Labels: map[string]string{"app.kubernetes.io/managed-by": reportSource, seriesLabel: p.Series},
		},
		Source:  reportSource,
		Results: results,
	}
	if namespace == "" {
		report.Kind = clusterReportKind
	}
	for i := range results {
		// Policy Reporter takes a report's source from its first result.
		results[i].Source, results[i].Category = reportSource, p.Series
		results[i].Timestamp = metav1.Timestamp{Seconds: p.Time.Unix()}
		switch results[i].Result {
		case resultPass:
			report.Summary.Pass++
		case resultFail:
			report.Summary.Fail++
		case resultWarn:
			report.Summary.Warn++
		case resultError:
			report.Summary.Error++
		}
	}
	return report
}

// ofScan says when the scan ran and whether it saw everything. It also keeps the output from being
// empty, which kubectl apply would call an error.
func (p PolicyReports) ofScan(found *Report) *reports.Report {
	result := reports.ReportResult{
		Policy: reportSource, Rule: "scan", Result: resultPass, Description: "The scan read every kind that templates reach.",
		Properties: map[string]string{"checked": strconv.Itoa(found.Checked), "found": strconv.Itoa(found.Found)},
	}
	if found.Untried > 0 {
		result.Properties["untried"] = strconv.Itoa(found.Untried)
	}
	switch {
	case p.IsIncomplete:
		result.Result, result.Description = resultError, "The scan could not read every kind, so findings may be missing or outdated. The command's errors say why."
	case p.HasWarnings:
		result.Result, result.Description = resultWarn, "The scan may have had other templates or options than the webhook has. The command's warnings say why."
	case found.Untried > 0:
		result.Result, result.Description = resultWarn, "The scan left out the objects that the templates in force would refuse."
	}
	report := p.newReport(p.Namespace, p.baseName(), []reports.ReportResult{result})
	if p.Namespace != "" {
		report.Scope = &corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: p.Namespace}
	}
	return report
}

// ofOwner makes the owner own its report, so that the garbage collector deletes the two together.
func (p PolicyReports) ofOwner(group *Group, results []reports.ReportResult) *reports.Report {
	const longestName = 253
	owner := group.Owner
	// A cluster-scoped owner can have objects in other namespaces too. A scan of one must not replace the report on all.
	report := p.newReport(cmp.Or(owner.Namespace, p.Namespace), p.nameFor(owner), results)
	// An owner reference can hold any text.
	scope := &corev1.ObjectReference{Kind: shownText(owner.Kind, longestName), Namespace: owner.Namespace, Name: shownText(owner.Name, longestName)}
	report.Scope = scope
	// An owner that is gone or cannot be read still gets its report, which a later scan empties.
	mapping, err := p.Objects.mapper.RESTMapping(owner.kind())
	if err != nil {
		return report
	}
	scope.APIVersion, scope.UID = mapping.GroupVersionKind.GroupVersion().String(), group.ownerUID
	if scope.UID != "" {
		report.OwnerReferences = []metav1.OwnerReference{{APIVersion: scope.APIVersion, Kind: mapping.GroupVersionKind.Kind, Name: owner.Name, UID: scope.UID}}
	}
	return report
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

// nameFor returns a valid name that is the same in every scan. Its hash tells apart the owners whose
// names read the same once they are cut and cleaned.
func (p PolicyReports) nameFor(owner Owner) string {
	const longestReadable = 80
	readable := notInAName.ReplaceAllString(strings.ToLower(p.baseName()+"-"+owner.Kind+"-"+owner.Name), "-")
	readable = strings.TrimSuffix(readable[:min(len(readable), longestReadable)], "-")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", owner.Group, owner.Kind, owner.Name))
	return fmt.Sprintf("%s-%x", readable, sum[:6])
}

// eachStored visits the reports of the series in the scanned namespaces. Without the CRDs there are none.
func (p PolicyReports) eachStored(ctx context.Context, visit func(*reports.Report) error) error {
	selector := labels.Set{seriesLabel: p.Series}.String()
	var errs []error
	for _, kind := range []string{reportKind, clusterReportKind} {
		mapping, err := p.Objects.mappingIn(schema.GroupKind{Group: reports.GroupName, Kind: kind}, p.Namespace)
		if mapping != nil {
			err = resource{client: p.Objects.client, mapping: mapping}.eachPage(ctx, p.Namespace, selector, func(items []json.RawMessage) error {
				for _, item := range items {
					var stored reports.Report
					if err := json.Unmarshal(item, &stored); err != nil {
						return err
					}
					if err := visit(&stored); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("findings that have been fixed stay in the stored %ss: %w", kind, err))
		}
	}
	return errors.Join(errs...)
}

// shownText makes anybody's text one line of a bounded length.
func shownText(text string, limit int) string { return excerpt.Within(printable.Line(text), limit) }
