// Package glob holds the rules for the lists in match.names and match.namespaces, so that the engine
// and the API server's conditions read them alike. In a glob, * stands for any run of characters,
// ? for one, and a class such as [0-9] for one of those that it lists.
package glob

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxLength is that of the longest name of most kinds.
	MaxLength = 253
	// MaxNameLength is how many characters of a name a glob reads. Admission comes before validation, so
	// a name can be as long as its request.
	MaxNameLength = 500

	wildcards = "*?[]"
)

// class has only what path.Match and a regular expression read alike.
var class = regexp.MustCompile(`\[([a-zA-Z0-9](-[a-zA-Z0-9])?)+\]`)

// List selects the names that match one of its included globs and none of the excluded ones. Without
// included globs it selects all that are not excluded, so the zero value selects every name.
type List struct{ Included, Excluded []string }

// Check returns what is wrong with one entry of a list, and how to fix it.
func Check(entry string) error {
	glob := strings.TrimPrefix(entry, "!")
	switch {
	case glob == "":
		return errors.New(`has no name: write one, or a glob such as "web-*"; in YAML, quote an entry that starts with ! or *`)
	case len(glob) > MaxLength:
		return fmt.Errorf("is over the limit of %d bytes: shorten it with *", MaxLength)
	case strings.HasPrefix(glob, "!"):
		return errors.New("starts with two !: write one to exclude, or none to include")
	case strings.ContainsAny(glob, `{}\`):
		return errors.New(`has one of { } \, which globs do not have: give each choice its own entry, or write ? for a sign that the name holds`)
	case strings.ContainsAny(glob, "[]") && !hasValidClasses(glob):
		return errors.New("has a [ or ] that is no class of letters, digits and rising ranges: write one such as [a-c7], and put ! before a whole entry to exclude")
	case strings.Contains(glob, "/"):
		return errors.New("has a /, which no name holds: give the namespace in match.namespaces and the name in match.names")
	}
	return nil
}

func hasValidClasses(glob string) bool {
	_, err := regexp.Compile(Regexp([]string{glob})) // This finds a range that falls, such as [9-0].
	return err == nil && !strings.ContainsAny(class.ReplaceAllString(glob, "?"), "[]")
}

// NewList takes entries that have passed [Check].
func NewList(entries []string) List {
	var list List
	for _, entry := range entries {
		// This means the same, and keeps path.Match from starting a ? in the middle of a character.
		for strings.Contains(entry, "*?") {
			entry = strings.ReplaceAll(entry, "*?", "?*")
		}
		if glob, excludes := strings.CutPrefix(entry, "!"); excludes {
			list.Excluded = append(list.Excluded, glob)
		} else {
			list.Included = append(list.Included, glob)
		}
	}
	if slices.Contains(list.Included, "*") {
		list.Included = nil
	}
	return list
}

// IsEmpty reports whether the list has no globs, and so selects every name.
func (l List) IsEmpty() bool { return len(l.Included)+len(l.Excluded) == 0 }

// Selects reports whether the list selects the name.
func (l List) Selects(name string) bool {
	return (len(l.Included) == 0 || FirstMatch(l.Included, name) != "") && FirstMatch(l.Excluded, name) == ""
}

// FirstMatch returns the first of the globs that matches the name, or nothing.
func FirstMatch(globs []string, name string) string {
	name = shorten(name)
	for _, glob := range globs {
		if matches(glob, name) {
			return glob
		}
	}
	return ""
}

func matches(glob, name string) bool {
	matched, _ := path.Match(glob, name) // Check has refused all that path.Match finds malformed.
	return matched
}

func shorten(name string) string {
	if len(name) <= MaxNameLength {
		return name
	}
	characters := 0
	for at := range name {
		if characters++; characters > MaxNameLength {
			return name[:at]
		}
	}
	return name
}

// IsExact reports whether the glob is a plain name.
func IsExact(glob string) bool { return !strings.ContainsAny(glob, wildcards) }

// Searches reports whether the glob goes on after a *, so that it is tried at each place in a name.
func Searches(glob string) bool { return strings.Contains(strings.TrimRight(glob, "*"), "*") }

var wildcardsAsRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".", `\[`, "[", `\]`, "]")

// Regexp returns a regular expression for the names that match one of the globs.
func Regexp(globs []string) string {
	choices := make([]string, len(globs))
	for i, glob := range globs {
		choices[i] = wildcardsAsRegexp.Replace(regexp.QuoteMeta(glob))
	}
	return "^(?s:" + strings.Join(choices, "|") + ")$"
}
