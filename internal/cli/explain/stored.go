package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates"
)

var (
	appliedPointer    = keyPointer("/metadata/annotations", v1alpha1.AppliedAnnotation)
	overriddenPointer = keyPointer("/metadata/annotations", v1alpha1.OverriddenAnnotation)
)

// isPassedOn reports whether a pointer leads to one of the annotations that go from a sandbox to its Pods.
func isPassedOn(pointer string) bool {
	keys := []string{v1alpha1.StampAnnotation, v1alpha1.InheritedAnnotation, v1alpha1.SandboxParamsAnnotation}
	return slices.ContainsFunc(keys, func(key string) bool { return strings.HasSuffix(pointer, keyPointer("/metadata/annotations", key)) })
}

// limits is what a stored object cannot tell.
var limits = []string{
	"the object as it was sent is not stored: origins are inferred from managedFields and the templates as they are now",
	"not known: what was removed or replaced, who sent the request, and what other webhooks or later edits changed",
}

// Stored explains an object from a cluster, given as request.Parsed. It does so also when the
// templates would refuse the object today.
func Stored(ctx context.Context, catalog *templates.Catalog, request templates.Request) *Report {
	object := request.Parsed
	r := newReport(object.With("status", nil).WithAt([]string{"metadata", "managedFields"}, nil))
	root := evidence{shape: catalog.Shape(object), value: r.Object}
	for _, entry := range object.At("metadata", "managedFields").Items() {
		root.managed = append(root.managed, entry.Get("fieldsV1"))
	}

	applied := object.At("metadata", "annotations", v1alpha1.AppliedAnnotation).Text()
	var workload workloadRead
	request.LookUpOwner = workload.through(request.LookUpOwner)
	result, err := catalog.Apply(ctx, request)
	if err != nil {
		r.isRefused = true
		r.Notes = append(r.Notes, fmt.Sprintf("the object would be refused today, so no field is traced to a template: %v", err))
	} else {
		r.addVerdicts(result)
		r.retryAudits(ctx, catalog, request, result)
		r.addPending(result)
		if applied != "" { // else no template has had a part in it
			if root.offered, err = result.Offered(); err != nil {
				r.Notes = append(r.Notes, fmt.Sprintf("no field is traced to a template: %v", err))
			}
		}
	}
	root.stale = r.compareRevisions(catalog, applied)
	if inherited := object.At("metadata", "annotations", v1alpha1.InheritedAnnotation).Text(); inherited != "" {
		r.inherited = inherited
		root.inheritsStale = !catalog.HasRevisions(r.Namespace, inherited)
		r.Notes = append(r.Notes, fmt.Sprintf(
			"it was made from a pod template that had %s: a value that equals one of theirs is credited to them, even if it was also written there", inherited))
		if root.inheritsStale {
			r.Notes = append(r.Notes, "an inherited template has changed, and is not applied to this object again: undercoat drift says what differs and what to do")
		}
	}
	r.infer(authorship.New(object, authorship.Admitted).In(&workload), root)
	r.inferWinners()
	r.Changed = r.Changed || applied != ""
	if len(root.managed) == 0 {
		r.Notes = append(r.Notes, "the object has no managedFields, so its author's values cannot be told from others")
	}
	holdsPods := false
	kube.EditPodTemplates(object, func(_ []string, template *jsontree.Node) *jsontree.Node {
		holdsPods = true
		return template
	})
	if holdsPods {
		r.Notes = append(r.Notes, "its Pods are mutated when they are created: explain one of them to see what they get")
	}
	r.Notes = append(r.Notes, limits...)
	return r
}

// workloadRead keeps what the engine has read of a Pod's workload, so that a written default which
// held against a template is credited to its author. It implements [authorship.Circumstances].
type workloadRead struct{ written *jsontree.Node }

type ownerLookup = func(context.Context, templates.Owner) ([]byte, error)

func (w *workloadRead) through(lookUp ownerLookup) ownerLookup {
	if lookUp == nil {
		return nil
	}
	return func(ctx context.Context, owner templates.Owner) ([]byte, error) {
		written, err := lookUp(ctx, owner)
		if len(written) > 0 && err == nil {
			w.written, err = jsontree.Parse(written)
		}
		return written, err
	}
}

func (w *workloadRead) WrittenPodTemplate() *jsontree.Node            { return w.written }
func (w *workloadRead) RuntimeClassSelector(string) map[string]string { return nil }
func (w *workloadRead) Call() authorship.Call                         { return authorship.FirstCall }
func (w *workloadRead) DefaultTolerationSeconds() int                 { return 0 }

func (r *Report) addPending(result *templates.Result) {
	for _, change := range result.Changes() {
		if isAppliedAnnotation(change.Path) || change.Path == overriddenPointer || isPassedOn(change.Path) {
			continue
		}
		writer := Writer{Origin: FromUndercoat}
		if change.Template != "" {
			writer = writerOf(&jsontree.Origin{Template: change.Template, File: change.File, Line: change.Line, Override: change.Override})
		}
		r.Pending = append(r.Pending, Pending{change.Path, change.Removed, writer})
	}
}

// compareRevisions holds the applied annotation against the templates of today.
func (r *Report) compareRevisions(catalog *templates.Catalog, applied string) (stale bool) {
	revisions := map[string][]string{}
	for _, t := range catalog.Templates() {
		if t.Namespace == "" || t.Namespace == r.Namespace {
			revisions[t.Name] = append(revisions[t.Name], t.Revision)
		}
	}
	var recorded []string
	for entry := range strings.SplitSeq(applied, ",") {
		name, revision, _ := strings.Cut(strings.TrimSpace(entry), "@")
		recorded = append(recorded, name)
		switch now := revisions[name]; {
		case name == "":
		case len(now) == 0:
			stale = true
			r.Notes = append(r.Notes, fmt.Sprintf("template %q was applied and no longer exists: what it wrote cannot be traced", name))
		case revision == v1alpha1.PartialRevision:
			stale = true
			r.Notes = append(r.Notes, fmt.Sprintf(
				"the object has only part of template %q: an update could not give or keep the rest. undercoat drift says what to do", name))
		case !slices.Contains(now, revision):
			stale = true
			r.Notes = append(r.Notes, fmt.Sprintf(
				"template %q was applied at an older revision, %s, and is now at %s: values that it no longer has cannot be traced",
				name, revision, now[len(now)-1]))
		}
	}
	for _, name := range r.Templates {
		if !slices.Contains(recorded, strings.TrimPrefix(name, r.Namespace+"/")) {
			r.Notes = append(r.Notes, fmt.Sprintf("template %q is in force now, and was not applied when the object was created", name))
		}
	}
	return stale
}
