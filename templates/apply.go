package templates

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/mutate"
)

// MaxRequestBytes is the size of the largest request.
const MaxRequestBytes = 7 << 20

// Request is an object about to be created or updated.
type Request struct {
	// Object is its JSON, with apiVersion and kind.
	Object []byte
	// OldObject is the JSON of the stored object that Object updates. It is empty for a new object.
	OldObject []byte
	// Subresource is the one that an update is sent to. Only a Pod's ephemeralcontainers is changed.
	Subresource string
	// Parsed takes the place of Object for Undercoat's own webhook, which has read it already.
	// The result then lives only as long as that tree.
	//
	// Deprecated: its type is internal, so no other program can set it. Use Object.
	Parsed *jsontree.Node
	// Namespace is where it goes. When empty, the object's own counts.
	Namespace string
	// Use names templates as if the annotation ended with them, on everything that is or holds a Pod.
	Use []string

	// LookUpNamespace is called when a template needs the namespace's labels or annotations. When it
	// is nil or returns nil, the Namespaces in the sources stand in.
	LookUpNamespace func(ctx context.Context, name string) (*metav1.ObjectMeta, error)
	// LookUpOwner is called when a template would replace a value of a Pod that may be the API server's
	// default, and a built-in workload controls that Pod. It returns the JSON of a pod template with
	// the values that the workload's author wrote. When it is nil, fails or returns nil, the template wins.
	LookUpOwner func(ctx context.Context, owner Owner) ([]byte, error)
	// LookUpRuntimeClass is called when an override changes the runtime class of a Pod that has a node
	// selector of its own. It returns the selector of the named class. When it is nil or fails, that stays.
	LookUpRuntimeClass func(ctx context.Context, name string) (map[string]string, error)
	// IsReinvoked promises that the request comes from a webhook with reinvocationPolicy IfNeeded. A value
	// that would keep an admission plugin from doing its work is then left to the second call.
	IsReinvoked bool
	// Admission is called when a template needs the request around the object, and returns the JSON
	// of an AdmissionRequest. When it is nil, the request is one by User.
	Admission func() []byte
	// User and Groups are who sends the object when Admission is nil, and may be empty. A user also gets
	// the groups that the API server adds, such as system:authenticated.
	User   string
	Groups []string
}

// Owner is the workload that controls a Pod, as the Pod's owner reference names it.
type Owner struct {
	// Namespace is always the Pod's own.
	Namespace              string
	Group, Kind, Name, UID string
	// Revision is the Pod's label controller-revision-hash, which StatefulSets and DaemonSets set.
	Revision string
}

// Apply admits an object that comes from the API server. An error is the reason to refuse it.
func (c *Catalog) Apply(ctx context.Context, request Request) (*Result, error) {
	parsed, err := request.parse()
	if err != nil {
		return nil, err
	}
	return newResult(c.engine.Apply(ctx, parsed))
}

// Preview is [Catalog.Apply] for an object from a file, as if it were sent with kubectl apply.
// The pod templates of a workload show what its Pods will get. With an OldObject, the object takes
// that one's place whole, as with kubectl replace.
func (c *Catalog) Preview(ctx context.Context, request Request) (*Result, error) {
	parsed, err := request.parse()
	if err != nil {
		return nil, err
	}
	return newResult(c.engine.Preview(ctx, parsed))
}

// Reapply says what brings a stored object up to date. The object gets every template that it names
// or matches, whatever their onUpdate, in the fields that can change without restarting a container.
// The request's OldObject is not read.
func (c *Catalog) Reapply(ctx context.Context, request Request) (*Result, error) {
	request.OldObject = nil
	parsed, err := request.parse()
	if err != nil {
		return nil, err
	}
	return newResult(c.engine.Reapply(ctx, parsed))
}

// Matching returns the templates whose match selects a new object, those in Audit mode included. A
// BaseTemplate is given as namespace/name. It also answers for an object that would be refused.
func (c *Catalog) Matching(ctx context.Context, request Request) ([]string, error) {
	request.OldObject = nil
	parsed, err := request.parse()
	if err != nil {
		return nil, err
	}
	return c.engine.Matching(ctx, parsed)
}

// Hints returns warnings about the annotations that a write sets or changes, and that will not work:
// those that reach no Pod, and those for which the object's Pods will be refused. It is for an object
// that has been through [Catalog.Apply], or that no template targets. [Catalog.Preview] includes them.
//
// Missing names the templates whose absence is the cause of a warning.
func (c *Catalog) Hints(ctx context.Context, request Request) (warnings, missing []string) {
	parsed, err := request.parse()
	if err != nil {
		return []string{err.Error()}, nil
	}
	warnings, faults := c.engine.Hints(ctx, parsed)
	for _, fault := range faults {
		if unknown, ok := errors.AsType[*UnknownTemplateError](publicError(fault)); ok {
			missing = append(missing, unknown.Name)
		}
	}
	return warnings, missing
}

func (r Request) parse() (mutate.Request, error) {
	parsed := mutate.Request{
		Subresource:        r.Subresource,
		Namespace:          r.Namespace,
		Use:                r.Use,
		LookUpNamespace:    r.LookUpNamespace,
		LookUpRuntimeClass: r.LookUpRuntimeClass,
		IsReinvoked:        r.IsReinvoked,
		AdmissionRequest:   r.Admission,
		User:               r.User,
		Groups:             r.Groups,
	}
	if lookUp := r.LookUpOwner; lookUp != nil {
		parsed.LookUpOwner = func(ctx context.Context, owner mutate.Owner) ([]byte, error) { return lookUp(ctx, Owner(owner)) }
	}
	var err error
	if parsed.Object, err = parseObject("the object", r.Object, r.Parsed); err != nil || len(r.OldObject) == 0 {
		return parsed, err
	}
	if parsed.OldObject, err = parseObject("the old object", r.OldObject, nil); err != nil {
		return parsed, err
	}
	if old, kind := kube.KindOf(parsed.OldObject).GroupKind(), kube.KindOf(parsed.Object).GroupKind(); old != kind {
		return parsed, fmt.Errorf("the old object is of the kind %.80q, and the object of %.80q: an update keeps the kind", old, kind)
	}
	return parsed, nil
}

func parseObject(name string, data []byte, parsed *jsontree.Node) (*jsontree.Node, error) {
	if len(data) > MaxRequestBytes {
		return nil, errors.New(name + " is over the limit of 7 MiB for a request")
	}
	if parsed == nil {
		var err error
		if parsed, err = jsontree.Parse(data); err != nil {
			return nil, fmt.Errorf("%s cannot be read: %w", name, err)
		}
	}
	if parsed.Kind() != jsontree.Object {
		return nil, fmt.Errorf("%s is %s, not a map", name, parsed.Kind())
	}
	return parsed, nil
}
