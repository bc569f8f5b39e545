package uses

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/printable"
)

// mostNames is how many objects of one kind the text names beneath an owner. JSON has them all.
const mostNames = 5

// WriteJSON writes a line for each group.
func (r *Report) WriteJSON(w io.Writer) error {
	return printable.WriteJSONLines(w, r.Groups)
}

// WriteText writes a paragraph for each group.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) {
		// Owner references and keys are anybody's text, and must not steer the terminal. Flush reports a failure.
		_, _ = fmt.Fprintln(out, printable.Linef(format, args...))
	}
	for _, group := range r.Groups {
		line("%s %s", group.Owner.Kind, path.Join(group.Owner.Namespace, group.Owner.Name))
		for _, users := range group.Users {
			indent := "  "
			if isOwner := users.Kind == group.Owner.Kind && len(users.Names) == 1 && users.Names[0] == group.Owner.Name; !isOwner {
				line("  %s %s", users.Kind, users.shownNames())
				indent = "    "
			}
			for _, reason := range users.Reasons {
				line("%s%s", indent, reason)
			}
		}
		line("")
	}
	return out.Flush()
}

func (u *Users) shownNames() string {
	names := strings.Join(u.Names[:min(len(u.Names), mostNames)], ", ")
	if more := len(u.Names) - mostNames; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return names
}

var wordings = map[How]string{
	Names:   "names %s",
	Match:   "is selected by the match of %s",
	Applied: "has %s applied",
	Refers:  "takes its Pods from %s",
	Extends: "extends %s",
	Layer:   "is a layer over %s",
}

func (r Reason) String() string {
	text := fmt.Sprintf(wordings[r.How], r.Template+r.Object)
	if r.At != "" {
		text += " in " + r.At
	}
	if len(r.Through) > 0 {
		text += " (" + r.Template + " -> " + strings.Join(r.Through, " -> ") + ")"
	}
	return text
}
