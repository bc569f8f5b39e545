package drift

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// What the text shows of one finding. JSON has it all.
const mostNames, mostChanges, longestValue = 5, 10, 80

// WriteJSON writes a line for each group, so that no report is ever whole in memory as text.
func (r *Report) WriteJSON(w io.Writer) error {
	return printable.WriteJSONLines(w, r.Groups)
}

// WriteText writes a paragraph for each group.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) {
		// Annotations and keys are anybody's text, and must not steer the terminal. Flush reports a failure.
		_, _ = fmt.Fprintln(out, printable.Linef(format, args...))
	}
	for _, group := range r.Groups {
		line("%s %s", group.Owner.Kind, path.Join(group.Owner.Namespace, group.Owner.Name))
		for _, patch := range group.Patched {
			patch.describePatch(line, r.PatchedText())
		}
		for _, finding := range group.Findings {
			finding.describe(line)
		}
		if group.Fix != "" {
			line("  cure: %s", group.Fix)
		}
		line("")
	}
	return out.Flush()
}

// PatchedText says what has happened to the patched objects.
func (r *Report) PatchedText() string {
	if r.dryRun {
		return "would be patched"
	}
	return "patched"
}

func (f *Finding) shownNames() string {
	names := strings.Join(f.Names[:min(len(f.Names), mostNames)], ", ")
	if more := len(f.Names) - mostNames; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return names
}

// describePatch lists every change, since someone may be about to approve them.
func (f *Finding) describePatch(line func(format string, args ...any), state string) {
	line("  %s %s: %s", f.Kind, f.shownNames(), state)
	for _, change := range f.Changes {
		line("    %s", change)
	}
	if f.RollsPods {
		line("    %s", rolloutNote)
	}
}

func (f *Finding) describe(line func(format string, args ...any)) {
	line("  %s %s", f.Kind, f.shownNames())
	if f.NextPod {
		line("    audit %s, on its next Pod", f.Audit)
	} else if f.Audit != "" {
		line("    audit %s", f.Audit)
	}
	if f.Failure != "" {
		line("    not fixed: %s", f.Failure)
	}
	if f.Refusal != "" {
		line("    would be refused: %s", f.Refusal)
	}
	for _, entry := range f.Missed {
		line("    missed %s", entry)
	}
	for _, old := range f.Outdated {
		if now := cmp.Or(old.Current, "gone"); old.Applied == v1alpha1.PartialRevision {
			line("    only part of %s, now %s", old.Template, now)
		} else {
			line("    old revision %s@%s, now %s", old.Template, old.Applied, now)
		}
	}
	for _, entry := range f.Stopped {
		line("    no longer gets %s", entry)
	}
	printSome(line, "", f.Changes)
	printSome(line, "drop ", f.Dropped)
	printSome(line, "unexplained ", f.Unexplained)
	if f.Unknown != "" {
		line("    cannot tell: %s", f.Unknown)
	}
}

func printSome[T fmt.Stringer](line func(format string, args ...any), prefix string, entries []T) {
	for _, entry := range entries[:min(len(entries), mostChanges)] {
		line("    %s%s", prefix, entry)
	}
	if more := len(entries) - mostChanges; more > 0 {
		line("    and %d more: -o json lists them", more)
	}
}

func (f Field) String() string {
	if f.Name == "" {
		return f.Path
	}
	return f.Path + " (" + excerpt.Of(f.Name, longestValue) + ")"
}

func (c *Change) String() string {
	if c.Removed {
		return "remove " + c.Path
	}
	value := cmp.Or(c.Value, "(hidden)")
	value = excerpt.Of(value, longestValue)
	if c.Template != "" {
		value += "  # " + c.Template
	}
	return "set " + c.Path + ": " + value
}
