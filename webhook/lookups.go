package webhook

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/templates"
)

// maxFinds allows for a full annotation and a full chain of parents, all new.
const maxFinds = 32

// errPending says that a review cannot finish until a lookup has run.
var errPending = errors.New("a lookup is pending")

var appliedPath = []string{"metadata", "annotations", v1alpha1.AppliedAnnotation}

// noWaiting is a context that has ended, so a call that is given it answers from memory or fails.
var noWaiting = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// lookups stands between one request and every call to [Catalogs] that can wait.
//
// A review runs in a work slot, where it must not wait. The first time that it asks for something,
// the call is only noted as pending, and whatever the review then decides is thrown away. The
// endpoint makes the call outside the slot and runs the review again, which now gets the result.
//
// A pending call clones its strings, because they may point into the request's tree.
type lookups struct {
	catalogs Catalogs
	pending  func(context.Context)
	// panicked is set when a pending call hit a bug, for which the request is refused.
	panicked bool
	// onlyWarns is set by a review that must allow the request even then.
	onlyWarns bool

	finds      int
	namespaces map[string]*lookup[*metav1.ObjectMeta]
	owners     map[templates.Owner]*lookup[[]byte]
	classes    map[string]*lookup[map[string]string]
	firstCall  lookup[*templates.Catalog]
	latest     lookup[*templates.Catalog]
	crds       lookup[[]*templates.CRD]
	schemas    lookup[struct{}]
	chart      lookup[[]string]
}

// lookup is the result of one call.
type lookup[T any] struct {
	done  bool
	value T
	err   error
}

// get returns the result if the call has been made. Otherwise it notes the call and returns errPending.
func (l *lookup[T]) get(owner *lookups, call func(context.Context) (T, error)) (T, error) {
	if l.done {
		return l.value, l.err
	}
	owner.pending = func(ctx context.Context) {
		l.value, l.err = call(ctx)
		l.done = true
	}
	return l.value, errPending
}

func (l *lookups) isPending() bool { return l.pending != nil }

// runPending makes the call that the last review asked for. The caller must hold no work slot.
func (l *lookups) runPending(ctx context.Context) {
	call := l.pending
	l.pending = nil
	l.panicked = panics(ctx, func() { call(ctx) })
}

// namespace answers at once for a namespace that is cached, as nearly all are.
func (l *lookups) namespace(_ context.Context, name string) (*metav1.ObjectMeta, error) {
	if l.namespaces[name] == nil {
		if cached, err := l.catalogs.Namespace(noWaiting, name); err == nil {
			return cached, nil
		}
		if l.namespaces == nil {
			l.namespaces = map[string]*lookup[*metav1.ObjectMeta]{}
		}
		l.namespaces[strings.Clone(name)] = &lookup[*metav1.ObjectMeta]{}
	}
	cloned := strings.Clone(name)
	return l.namespaces[name].get(l, func(ctx context.Context) (*metav1.ObjectMeta, error) {
		return l.catalogs.Namespace(ctx, cloned)
	})
}

// owner answers at once for a workload that was read a moment ago, as for most Pods of a rollout.
func (l *lookups) owner(_ context.Context, owner templates.Owner) ([]byte, error) {
	owners, canRead := l.catalogs.(Owners)
	if !canRead {
		return nil, nil
	}
	for _, text := range []*string{&owner.Namespace, &owner.Group, &owner.Kind, &owner.Name, &owner.UID, &owner.Revision} {
		*text = strings.Clone(*text)
	}
	if l.owners[owner] == nil {
		if l.owners == nil {
			l.owners = map[templates.Owner]*lookup[[]byte]{}
		}
		// The answer is kept either way, so that all passes of one request see the same.
		cached, err := owners.WrittenPodTemplate(noWaiting, owner)
		l.owners[owner] = &lookup[[]byte]{done: err == nil, value: cached}
	}
	return l.owners[owner].get(l, func(ctx context.Context) ([]byte, error) {
		// A read that fails refuses nothing, so it must leave time for the review to run again.
		if deadline, ok := ctx.Deadline(); ok {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
			defer cancel()
		}
		return owners.WrittenPodTemplate(ctx, owner)
	})
}

// runtimeClass answers at once for a class that was read lately, and the same in all passes of one request.
func (l *lookups) runtimeClass(_ context.Context, name string) (map[string]string, error) {
	classes, canRead := l.catalogs.(RuntimeClasses)
	if !canRead {
		return nil, nil
	}
	name = strings.Clone(name)
	if l.classes[name] == nil {
		if l.classes == nil {
			l.classes = map[string]*lookup[map[string]string]{}
		}
		cached, err := classes.RuntimeClassSelector(noWaiting, name)
		l.classes[name] = &lookup[map[string]string]{done: err == nil, value: cached}
	}
	return l.classes[name].get(l, func(ctx context.Context) (map[string]string, error) {
		return classes.RuntimeClassSelector(ctx, name)
	})
}

// find asks for a template that the catalog lacks, unless an earlier search came back empty.
func (l *lookups) find(lacking *templates.Catalog, namespace, name string) {
	if l.finds == maxFinds {
		return
	}
	l.finds++
	namespace, name = strings.Clone(namespace), strings.Clone(name)
	l.pending = func(ctx context.Context) {
		if !l.catalogs.Find(ctx, lacking, namespace, name) {
			l.finds = maxFinds
		}
	}
}

// catalogOfFirstCall returns the catalog to go on with. When a template is edited between the API
// server's two calls for one object, the new revision would be merged under the old one's values,
// and the object would be a mix. An annotation that the object's author sent counts for nothing.
func (l *lookups) catalogOfFirstCall(current *templates.Catalog, namespace string, object, oldObject *jsontree.Node) (*templates.Catalog, error) {
	applied := addedToApplied(object, oldObject)
	history, hasHistory := l.catalogs.(History)
	if applied == "" || !hasHistory || current.HasRevisions(namespace, applied) || !authorship.AddedInAdmission(object, appliedPath...) {
		return current, nil
	}
	clonedNamespace, clonedApplied := strings.Clone(namespace), strings.Clone(applied)
	earlier, err := l.firstCall.get(l, func(ctx context.Context) (*templates.Catalog, error) {
		return history.WithRevisions(ctx, clonedNamespace, clonedApplied), nil
	})
	if earlier == nil {
		return current, err
	}
	return earlier, nil
}

// addedToApplied returns the items of the applied annotation that this request has added. Those that
// the stored object had, those that it inherits and those that name no revision say nothing about the first call's catalog.
func addedToApplied(object, oldObject *jsontree.Node) string {
	applied := object.At(appliedPath...).Text()
	if inherited := object.At("metadata", "annotations", v1alpha1.InheritedAnnotation).Text(); inherited != "" {
		applied = strings.TrimPrefix(strings.TrimPrefix(applied, inherited), ", ")
	}
	if oldObject == nil {
		return applied
	}
	stored := sets.New(strings.Split(oldObject.At(appliedPath...).Text(), ", ")...)
	return strings.Join(slices.DeleteFunc(strings.Split(applied, ", "), func(item string) bool {
		return stored.Has(item) || strings.HasSuffix(item, "@"+v1alpha1.PartialRevision)
	}), ", ")
}

func (l *lookups) latestCatalog() (*templates.Catalog, error) {
	return l.latest.get(l, l.catalogs.Latest)
}

// schemaReader is a [Catalogs] that reads the API server's own schemas of built-in kinds as they are needed.
type schemaReader interface {
	ReadSchemas(ctx context.Context, kinds ...schema.GroupKind)
}

// readSchemasOf has the latest catalog know a kind as the API server does. Its only error is errPending.
func (l *lookups) readSchemasOf(kinds []schema.GroupKind) error {
	reader, ok := l.catalogs.(schemaReader)
	if !ok {
		return nil
	}
	_, err := l.schemas.get(l, func(ctx context.Context) (struct{}, error) {
		reader.ReadSchemas(ctx, kinds...)
		return struct{}{}, nil
	})
	return err
}

// definitionsOf returns the CRDs of those of a template's targets that have one. It is nil while the call is pending.
func (l *lookups) definitionsOf(kinds []schema.GroupKind) []*templates.CRD {
	crds, _ := l.crds.get(l, func(ctx context.Context) ([]*templates.CRD, error) {
		var found []*templates.CRD
		for _, kind := range kinds {
			if crd := l.catalogs.CRD(ctx, kind); crd != nil {
				found = append(found, crd)
			}
		}
		return found, nil
	})
	return crds
}
