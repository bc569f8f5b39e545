package kube

import (
	"iter"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// References yields the NAME of each $(NAME) in a variable's value. $$ is a plain dollar sign.
func References(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for found := true; found; {
			_, value, found = strings.Cut(value, "$")
			if rest, escaped := strings.CutPrefix(value, "$"); escaped {
				value = rest
			} else if rest, opens := strings.CutPrefix(value, "("); opens {
				var name string
				if name, value, found = strings.Cut(rest, ")"); found && !yield(name) {
					return
				}
			}
		}
	}
}

// RefersToItself reports whether an entry of env has $(NAME) with its own name in its value. Such an
// entry extends an earlier one of that name.
func RefersToItself(entry *jsontree.Node) bool {
	own := entry.TextOf("name")
	for name := range References(entry.TextOf("value")) {
		if name == own {
			return true
		}
	}
	return false
}

// Extensions returns the positions in env of the entries that extend an earlier one.
func Extensions(env *jsontree.Node) map[int]bool {
	var seen map[string]bool
	var extensions map[int]bool
	for i, entry := range env.Items() {
		if !RefersToItself(entry) {
			continue
		}
		if seen == nil {
			seen, extensions = map[string]bool{}, map[int]bool{}
		}
		seen[entry.TextOf("name")], extensions[i] = false, true
	}
	if extensions == nil {
		return nil
	}
	for i, entry := range env.Items() {
		name := entry.TextOf("name")
		if earlier, matters := seen[name]; matters && !earlier {
			seen[name] = true
			delete(extensions, i)
		}
	}
	return extensions
}

// IsVariable reports whether this position is an entry of env, or a CRD's copy of one.
func (s Shape) IsVariable() bool {
	return s.rules != nil && s.rules.Fields["name"] != nil && s.rules.Fields["value"] != nil && s.rules.Fields["valueFrom"] != nil
}

// RefusesRepeatedKeys reports whether the API server refuses two items of one key in this list. It
// does where a CRD declares the keys, and lets a built-in kind's env through.
func (s Shape) RefusesRepeatedKeys() bool {
	return !s.builtin && s.served != nil && s.served.ListType == "map"
}
