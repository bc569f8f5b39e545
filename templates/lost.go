package templates

import (
	"encoding/json"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates/internal/mutate"
)

// Loss is a value of a template in force that the result does not have.
type Loss struct {
	// Path is spelled as in a [Conflict], such as spec.containers[app].image.
	Path string
	Offer
	// Winner is what took the value's place. Its Template is empty if that is the object's own value,
	// and its Value is nil if the result has nothing there.
	Winner Offer
	// ObjectPath is the JSON pointer of the object's own value, if that won. For a workload's Pods
	// it starts at the pod template.
	ObjectPath string
	// InConflict is set in place of Winner for a value that was left out. Reason says why, if a warning does.
	InConflict bool
	Reason     string
}

// Offer is a value, with where it was written.
type Offer struct {
	Value    json.RawMessage
	Template string
	// File and Line are set for a template from a file, except for an override that removed a value.
	File     string
	Line     int
	Override bool
}

// Lost lists the templates' values that lost to the object, to a higher template, to an override or
// to a conflict. It runs the overrides again: call it while the request's context is live, and from
// one goroutine.
func (r *Result) Lost() []Loss {
	return convertAll(r.details.Lost(), func(l mutate.Loss) Loss {
		return Loss{
			Path: l.Path, Offer: offerOf(l.Value, l.Origin), Winner: offerOf(l.WinningValue, l.Winner),
			ObjectPath: l.ObjectPath, InConflict: l.InConflict, Reason: l.Reason,
		}
	})
}

func offerOf(value *jsontree.Node, origin *jsontree.Origin) (offer Offer) {
	if value != nil {
		offer.Value = json.RawMessage(value.String())
	}
	if origin != nil {
		offer.Template, offer.File, offer.Line, offer.Override = origin.Template, origin.File, origin.Line, origin.Override
	}
	return offer
}
