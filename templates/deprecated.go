package templates

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// These methods serve Undercoat's own commands. They return internal types, which may change in any release.

// Trees returns the request's object and the result, whose values know their origins.
//
// Deprecated: use [Result.Object] and [Result.Changes].
func (r *Result) Trees() (before, after *jsontree.Node) { return r.details.Before, r.details.After }

// Trees returns what the object becomes today, and what it would with the template in Apply mode. After
// a trial that many templates shared, the latter has the others' changes too. Both are nil for a refusal.
//
// Deprecated: use Paths and Removed.
func (a Audit) Trees() (today, applied *jsontree.Node) { return a.before, a.after }

// Offered returns what the templates in force would write if the object had no values of its own.
//
// Deprecated: use [Result.Changes] on a preview of the object as its author wrote it.
func (r *Result) Offered() (*jsontree.Node, error) { return r.details.Offered() }

// Shape returns what the catalog knows of an object's kind.
//
// Deprecated: no other program can use its types.
func (c *Catalog) Shape(object *jsontree.Node) kube.Shape {
	kind := kube.KindOf(object)
	return kube.ShapeOf(c.engine.Catalog.KindOf(kind.GroupKind()), kind.Version).WithServer(c.engine.Catalog.Settings().Server)
}
