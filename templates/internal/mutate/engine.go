package mutate

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// Engine is a catalog with the options that matter at request time. It never changes, and is safe
// for concurrent use.
type Engine struct {
	Catalog *catalog.Catalog
	// Annotations are the keys that name templates, lowest first.
	Annotations []Annotation
	// ExcludedNamespaces are where no policy applies.
	ExcludedNamespaces []string
	// Builders run for every object, lowest first.
	Builders []Builder
}

// Annotation is a key whose value names templates.
type Annotation struct {
	Key string
	// Glob limits the names. Empty allows any.
	Glob string
}

// Builder is a program's own source of values, above the templates and beneath the object.
type Builder struct {
	// Template is empty, and stands for the builder in origins and messages.
	Template *compile.Template
	Build    func(ctx context.Context, object []byte) ([]byte, error)
}

// Request is one object, and the means to learn more about it. The functions may be nil, and are
// called only if a template needs their answer.
type Request struct {
	Object *jsontree.Node
	// OldObject is the stored object that Object updates, and nil for one that is being created.
	OldObject *jsontree.Node
	// Subresource is the one that an update is sent to, if any.
	Subresource string
	// Namespace is where the object goes. When it is empty, the object's own counts.
	Namespace string
	// Use names templates as if the annotation ended with them.
	Use []string
	// LookUpNamespace returns a namespace's metadata, or nil to use the Namespaces in files.
	LookUpNamespace func(ctx context.Context, name string) (*metav1.ObjectMeta, error)
	// LookUpOwner returns the JSON of what the author wrote in the pod template of a Pod's workload, or nil.
	LookUpOwner func(ctx context.Context, owner Owner) ([]byte, error)
	// LookUpRuntimeClass returns the node selector that a runtime class gives its Pods.
	LookUpRuntimeClass func(ctx context.Context, name string) (map[string]string, error)
	// IsReinvoked says that the API server calls again if its plugins change the result.
	IsReinvoked bool
	// AdmissionRequest returns the JSON of the request around the object.
	AdmissionRequest func() []byte
	// User and Groups are who sends the object, where there is no AdmissionRequest.
	User   string
	Groups []string

	// onUnknownNamespace is set in a preview. It is called when a selector needs labels that are not known.
	onUnknownNamespace func(name string)
}

// Result is what an object becomes. Its trees live only as long as the request's.
type Result struct {
	Before, After *jsontree.Node
	Warnings      []string
	// Applied are the keys of the templates in force, lowest first.
	Applied   []string
	Audits    []Audit
	Conflicts []conflict.Conflict
	// UnknownNamespace names the namespace whose labels a preview needed and did not have.
	UnknownNamespace string

	// passes are those whose results count: the object's own, then in a preview its pod templates'.
	// They are kept so that the result can be explained.
	passes []*pass
}

// maxWarnings is far more than the API server passes on.
const maxWarnings = 500

func (r *Result) warn(format string, args ...any) {
	if len(r.Warnings) >= maxWarnings {
		return
	}
	if warning := fmt.Sprintf(format, args...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// Apply admits an object that comes from the API server. An error is the reason to refuse it.
func (e *Engine) Apply(ctx context.Context, request Request) (*Result, error) {
	result := &Result{Before: request.Object}
	var err error
	if result.After, err = e.newAdmission(ctx, request, authorship.Admitted, result).admit(); err != nil {
		return nil, err
	}
	return result, nil
}

// Reapply brings a stored object up to date: it gets every template that a new object would, in the
// fields that can change without a restart.
func (e *Engine) Reapply(ctx context.Context, request Request) (*Result, error) {
	result := &Result{Before: request.Object}
	request.OldObject = request.Object
	u := e.newAdmission(ctx, request, authorship.Admitted, result).newUpdating()
	u.takesAll = true
	var err error
	if result.After, err = u.admit(); err != nil {
		return nil, err
	}
	return result, nil
}
