package templates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// MaxRequestBytes is the size of the largest request.
const MaxRequestBytes = 7 << 20

// maxWarnings is far more than the API server passes on.
const maxWarnings = 500

// Request is an object about to be created.
type Request struct {
	// Object is its JSON, with apiVersion and kind.
	Object []byte
	// Parsed takes the place of Object for Undercoat's own webhook, which has read it already.
	// The result then lives only as long as that tree.
	Parsed *jsontree.Node
	// Namespace is where it goes. When empty, the object's own counts.
	Namespace string
	// Use names templates as if the annotation ended with them, on everything that is or holds a Pod.
	Use []string

	// LookUpNamespace is called when a template needs the namespace's labels or annotations. When it
	// is nil or returns nil, the Namespaces in the sources stand in.
	LookUpNamespace func(ctx context.Context, name string) (*metav1.ObjectMeta, error)
	// Admission is called when a template needs the request around the object, and returns the JSON
	// of an AdmissionRequest. When it is nil, the request is a CREATE by nobody.
	Admission func() []byte
}

// Conflict is a template's value that would have made the object invalid.
type Conflict struct{ Template, Path, Reason string }

// Audit is what a template in Audit mode would change.
type Audit struct {
	Template string
	// Paths are JSON pointers. There are none if the template would refuse the object.
	Paths []string
}

// Result is what an object becomes.
type Result struct {
	// Patch is an RFC 6902 patch of the request's object, or nil when nothing changes.
	Patch []byte
	// Warnings are for the object's author.
	Warnings []string
	// Applied are the names of the templates in force, lowest first.
	Applied []string
	Audits  []Audit
	// Conflicts are the values that were left out. Warnings tell of each.
	Conflicts []Conflict

	before, after *jsontree.Node
	passes        []*pass // the object's, then its pod templates', kept to explain them on demand
}

// Object returns the patched object as JSON on one line.
func (r *Result) Object() []byte { return []byte(r.after.String()) }

// Apply admits an object that comes from the API server. An error is the reason to refuse it.
func (c *Catalog) Apply(ctx context.Context, request Request) (*Result, error) {
	return c.answer(request, func(object *jsontree.Node, result *Result) (*jsontree.Node, error) {
		return c.newAdmission(ctx, &request, object, authorship.Admitted, result).run()
	})
}

func (c *Catalog) answer(request Request, admit func(*jsontree.Node, *Result) (*jsontree.Node, error)) (*Result, error) {
	if len(request.Object) > MaxRequestBytes {
		return nil, errors.New("the object is over the limit of 7 MiB for a request")
	}
	var err error
	object := request.Parsed
	if object == nil {
		object, err = jsontree.Parse(request.Object)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the object cannot be read: %w", err)
	case object.Kind() != jsontree.Object:
		return nil, fmt.Errorf("the object is %s, not a map", object.Kind())
	}
	result := &Result{before: object}
	if result.after, err = admit(object, result); err != nil {
		return nil, err
	}
	result.Patch = jsontree.Patch(object, result.after)
	return result, nil
}

func (r *Result) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); len(r.Warnings) < maxWarnings && !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

func (c *Catalog) newAdmission(ctx context.Context, request *Request, object *jsontree.Node, arrival authorship.Arrival, result *Result) *admission {
	kind := kube.KindOf(object)
	known := c.kindOf(kind.GroupKind())
	namespace := cmp.Or(request.Namespace, object.At("metadata", "namespace").Text())
	if known != nil && !known.Namespaced {
		namespace = ""
	}
	return &admission{
		ctx: ctx, catalog: c, request: request, result: result, object: object, use: request.Use, arrival: arrival,
		namespace:     namespace,
		kind:          kind.GroupKind(),
		shape:         kube.ShapeOf(known, kind.Version),
		podTemplateAt: c.settings.sandboxes[kind.GroupKind()],
	}
}
