package override

import (
	"context"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

const (
	// trialPasses leaves time for one entry to act on what a later one has added.
	trialPasses = 5
	// maxTriedAppends bounds the size of a trial's object.
	maxTriedAppends = 100
)

// writtenAppend is an operation that adds an item to a list, and where it was written.
type writtenAppend struct {
	at []string
	op operation
}

// trial runs entries on a made-up object. All trials of a template share the limits of one request.
type trial struct {
	shape   kube.Shape
	budget  *compute.Budget
	session Session
}

func newTrial(shape kube.Shape) *trial {
	// A where may be what makes an append stop, and a made-up object cannot show that.
	never := func(*condition.Where, *jsontree.Node, Item) bool { return false }
	return &trial{shape: shape, budget: compute.NewBudget(context.Background(), compute.MaxSteps), session: Session{Room: jsontree.MaxGrowth, Decide: never}}
}

// checkAppendsSettle warns of each append whose list still grows after several passes. An append
// stops only when it finds its item, which it never does if the value depends on the list, or if
// another operation changes the item.
func (c *Compiler) checkAppendsSettle(trial *trial, entries []Entry, appends []writtenAppend) {
	if len(appends) == 0 {
		return
	}
	appends = appends[:min(len(appends), maxTriedAppends)]
	var before, after *jsontree.Node
	for _, a := range appends {
		after = withItemsFor(after, c.Shape, a.op.path)
	}
	for range trialPasses {
		before = after
		if after = trial.pass(before, entries); after == before {
			return
		}
	}
	for _, a := range appends {
		if list := a.op.path[:len(a.op.path)-1]; sizeAt(after, list) > sizeAt(before, list) {
			c.warn(a.at, "%s never settles, and adds more on every pass: append a value that does not read the list, and that no other operation changes", a.op.text)
		}
	}
}

// pass returns what the entries make of an object, as the next request would bring it. It returns the
// object itself if they change nothing or fail, since a failure may be due to what the object lacks.
func (t *trial) pass(object *jsontree.Node, entries []Entry) *jsontree.Node {
	session := &compute.Session{Budget: t.budget}
	computeValue := func(value *compute.Partial, sofar, item *jsontree.Node, place string) *jsontree.Node {
		evaluation := compute.Evaluation{Session: session, Scope: compute.Scope{Object: sofar, Item: item}, Place: place}
		return evaluation.Value(value)
	}
	t.session.Request = trialRequest{session}
	result := object
	for _, entry := range entries {
		var err error
		if result, err = entry.Apply(result, t.shape, computeValue, &t.session); err != nil {
			return object
		}
	}
	if result == object {
		return object
	}
	return jsontree.Freeze(result)
}

// trialRequest stands in for the request of a trial, which has only the object.
type trialRequest struct{ session *compute.Session }

func (r trialRequest) Evaluation(object *jsontree.Node) *compute.Evaluation {
	return &compute.Evaluation{Session: r.session, Scope: compute.Scope{Object: object}}
}

// Fail ignores the failure, which may be due to what the made-up object lacks.
func (trialRequest) Fail(error) {}

func (trialRequest) Author() *authorship.Author { return nil }

// withItemsFor gives each list on the way of an append an item that the path picks.
func withItemsFor(node *jsontree.Node, shape kube.Shape, path []token) *jsontree.Node {
	if len(path) == 1 {
		return node
	}
	t := path[0]
	if !mayBeList(shape, t) {
		if node.Kind() != jsontree.Object {
			node = jsontree.NewObject()
		}
		return node.With(t.key, withItemsFor(node.Get(t.key), shape.Field(t.key), path[1:]))
	}
	item := jsontree.NewObject()
	if shape.List().Containers {
		item = item.With("name", jsontree.NewString("app")).With("image", jsontree.NewString("app:1"))
	}
	if t.field != "" {
		item = item.WithAt(strings.Split(t.field, "."), jsontree.NewString(t.value))
	}
	return jsontree.NewArray(append(slices.Clone(node.Items()), withItemsFor(item, shape.Item(), path[1:]))...)
}

// sizeAt adds up the sizes of the values at a path, in all items of the lists on its way.
func sizeAt(node *jsontree.Node, path []token) (size int) {
	switch {
	case node == nil:
		return 0
	case len(path) == 0:
		return len(node.String())
	case node.Kind() != jsontree.Array:
		return sizeAt(node.Get(path[0].key), path[1:])
	}
	for _, item := range node.Items() {
		size += sizeAt(item, path[1:])
	}
	return size
}
