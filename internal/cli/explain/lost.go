package explain

import (
	"fmt"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// Loss is a template's value that the result does not have. Path is spelled as in an [Omission].
type Loss struct {
	Path  string         `json:"path"`
	Value *jsontree.Node `json:"value"`
	Writer
	To Winner `json:"to"`

	// objectPath is the JSON pointer of the object's own value, if that won.
	objectPath string
}

// Winner is what a value lost to. Value is nil if the result has nothing in its place.
type Winner struct {
	Writer
	Value *jsontree.Node `json:"value,omitempty"`
	// Reason is set for a conflict that has a warning.
	Reason string `json:"reason,omitempty"`
}

func (r *Report) addLosses(result *templates.Result) {
	for _, lost := range result.Lost() {
		to := Winner{Writer: writerOfOffer(lost.Winner), Reason: lost.Reason}
		if lost.InConflict {
			to.Origin = FromConflict
		}
		if lost.Winner.Value != nil {
			to.Value = jsontree.MustParse(string(lost.Winner.Value))
		}
		r.Lost = append(r.Lost, Loss{lost.Path, jsontree.MustParse(string(lost.Value)), writerOfOffer(lost.Offer), to, lost.ObjectPath})
	}
}

func writerOfOffer(offer templates.Offer) Writer {
	if offer.Template == "" {
		return Writer{Origin: FromObject}
	}
	return writerOf(&jsontree.Origin{Template: offer.Template, File: offer.File, Line: offer.Line, Override: offer.Override})
}

// inferWinners is for a stored object, in which every value counts as the object's own until the
// fields' origins have been inferred.
func (r *Report) inferWinners() {
	for i, loss := range r.Lost {
		if loss.objectPath == "" {
			continue
		}
		for _, f := range r.Fields {
			isWinner := f.Path == loss.objectPath || strings.HasPrefix(f.Path, loss.objectPath+"/")
			if isWinner && f.Origin != FromObject && f.Origin != FromDefault {
				r.Lost[i].To.Writer = f.Writer
				break
			}
		}
	}
}

func (l Loss) text() string {
	winner := l.To.label()
	switch l.To.Origin {
	case FromConflict:
		winner = "a conflict"
	case FromObject:
		winner = "the object"
	case FromUnknown:
		winner = "an unknown writer"
	}
	if l.To.Value != nil {
		winner += ", which has " + brief(l.To.Value)
	} else if l.To.Origin == FromOverride {
		winner += ", which removes it"
	}
	return fmt.Sprintf("%s: %s from %s lost to %s", l.Path, brief(l.Value), l.label(), winner)
}
