package cases

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kylelemons/godebug/diff"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

const contextLines = 4

var revision = regexp.MustCompile(`@[^,\s]*`)

// compare returns each way in which the outcome is not what is expected.
func (o *outcome) compare(expect *jsontree.Node) error {
	switch refusal := expect.Get("refusal").Text(); {
	case refusal == "" && o.refusal != nil:
		return fmt.Errorf("the input is refused: %w", o.refusal)
	case refusal != "" && o.refusal == nil:
		return fmt.Errorf("the input is admitted, but a refusal with %q is expected", refusal)
	case refusal != "" && !strings.Contains(o.refusal.Error(), refusal):
		return fmt.Errorf("the refusal lacks %q: %w", refusal, o.refusal)
	case refusal != "":
		return nil
	}
	errs := o.compareWarnings(textsOf(expect.Get("warnings")))
	if want := withoutRevisions(expect.Get("result")); want != nil {
		errs = append(errs, differences("expect.result", want, inOrderOf(want, o.resultFor(want))))
	}
	if want := withoutRevisions(expect.Get("contains")); want != nil {
		errs = append(errs, differences("expect.contains", want, project(want, o.object)))
	}
	if expect.Get("unchanged").IsTrue() {
		errs = append(errs, differences("expect.unchanged", o.input, o.resultFor(o.input)))
	} else if expect.Get("unchanged").IsFalse() && jsontree.Equal(o.input, o.object) {
		errs = append(errs, errors.New("nothing changes, but expect.unchanged is false"))
	}
	if expectsNothing(expect) {
		errs = append(errs, errors.New("the case expects nothing: write spec.expect, or record the result with --update"))
	}
	return errors.Join(errs...)
}

func expectsNothing(expect *jsontree.Node) bool {
	return !slices.ContainsFunc(expect.Members(), func(m jsontree.Member) bool { return m.Key == "result" || !m.Value.IsNull() })
}

func (o *outcome) compareWarnings(expected []string) []error {
	var errs []error
	for _, part := range expected {
		if !slices.ContainsFunc(slices.Concat(o.warnings, o.notices), func(warning string) bool { return strings.Contains(warning, part) }) {
			errs = append(errs, fmt.Errorf("no warning holds %q", part))
		}
	}
	for _, warning := range o.warnings {
		if !slices.ContainsFunc(expected, func(part string) bool { return strings.Contains(warning, part) }) {
			errs = append(errs, fmt.Errorf("a warning that expect.warnings lacks: %s", warning))
		}
	}
	return errs
}

// withoutRevisions keeps a case from failing on each edit of a template.
func withoutRevisions(n *jsontree.Node) *jsontree.Node {
	switch n.Kind() {
	case jsontree.Array:
		return n.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return withoutRevisions(item) })
	case jsontree.Object:
		return n.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			if slices.Contains(records, key) && key != v1alpha1.SandboxParamsAnnotation && value.Kind() == jsontree.String {
				return jsontree.NewString(revision.ReplaceAllString(value.Text(), ""))
			}
			return withoutRevisions(value)
		})
	default:
		return n
	}
}

// project returns the part of got that want speaks of. It equals want when got contains want.
func project(want, got *jsontree.Node) *jsontree.Node {
	switch {
	case got.IsNull() && (want.IsNull() || want.Kind() == jsontree.Array && want.Len() == 0):
		return want
	case want.Kind() != got.Kind():
		return got
	case want.Kind() == jsontree.Object:
		return want.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node { return project(value, got.Get(key)) })
	case want.Kind() == jsontree.Array && want.Len() > 0:
		return projectList(want, got)
	default:
		return got
	}
}

// projectList looks for want's items in their order, with any others between them.
func projectList(want, got *jsontree.Node) *jsontree.Node {
	var items []*jsontree.Node
	rest := got.Items()
	for _, wanted := range want.Items() {
		at := slices.IndexFunc(rest, func(item *jsontree.Node) bool { return jsontree.Equal(wanted, project(wanted, item)) })
		if name := wanted.Get("name"); at < 0 && name != nil {
			at = slices.IndexFunc(rest, func(item *jsontree.Node) bool { return jsontree.Equal(name, item.Get("name")) })
		}
		if at < 0 {
			return got
		}
		items, rest = append(items, project(wanted, rest[at])), rest[at+1:]
	}
	return jsontree.NewArray(items...)
}

// inOrderOf sorts got's keys as want has them, so that a diff shows only what counts.
func inOrderOf(want, got *jsontree.Node) *jsontree.Node {
	switch got.Kind() {
	case jsontree.Array:
		return got.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			if wanted := want.Items(); i < len(wanted) {
				return inOrderOf(wanted[i], item)
			}
			return item
		})
	case jsontree.Object:
		var members []jsontree.Member
		for _, member := range want.Members() {
			if value := got.Get(member.Key); value != nil {
				members = append(members, jsontree.Member{Key: member.Key, Value: inOrderOf(member.Value, value)})
			}
		}
		for _, member := range got.Members() {
			if want.Get(member.Key) == nil {
				members = append(members, member)
			}
		}
		return jsontree.NewObject(members...)
	default:
		return got
	}
}

func differences(field string, want, got *jsontree.Node) error {
	if jsontree.Equal(want, got) {
		return nil
	}
	listing := printable.Listing{field + " differs (- expected, + actual):"}
	add := func(mark string, lines []string) {
		for _, line := range lines {
			listing = append(listing, mark+" "+line)
		}
	}
	for _, chunk := range diff.DiffChunks(yamlLines(want), yamlLines(got)) {
		add("-", chunk.Deleted)
		add("+", chunk.Added)
		if n := len(chunk.Equal); n > 2*contextLines+1 {
			chunk.Equal = slices.Concat(chunk.Equal[:contextLines], []string{"..."}, chunk.Equal[n-contextLines:])
		}
		add(" ", chunk.Equal)
	}
	return listing
}

func yamlLines(n *jsontree.Node) []string {
	return strings.Split(strings.TrimSuffix(string(manifest.ToYAML(n)), "\n"), "\n")
}
