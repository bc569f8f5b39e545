package laws

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	// immutable matches the API server's words for a field that cannot change.
	immutable = regexp.MustCompile(`field is immutable|pod updates may not|can not be modified|updates to statefulset spec|only deletion is allowed|may not (add|remove|change)|must be less than or equal to previous`)
	tokenName = regexp.MustCompile(`kube-api-access-\w+`)
)

// content is a stored object less what differs between any two: its identity, and the records of how it was written.
func content(object tree) tree {
	metadata := fields(object["metadata"])
	annotations := clone(annotationsOf(object))
	for _, key := range []string{lastApplied, "undercoat.dev/applied", "undercoat.dev/overridden"} {
		delete(annotations, key)
	}
	text := encode(tree{
		"apiVersion": object["apiVersion"], "kind": object["kind"], "spec": object["spec"],
		"metadata": tree{"labels": metadata["labels"], "annotations": annotations},
	})
	text = strings.NewReplacer(nameOf(object), "name", fmt.Sprint(metadata["uid"]), "uid").Replace(text)
	// The text was JSON, and only letters inside its strings have changed.
	plain, _ := decode([]byte(tokenName.ReplaceAllString(text, "kube-api-access-token")))
	for _, key := range []string{"template", "podTemplate"} {
		dropStamp(fields(fields(plain["spec"])[key]))
	}
	return plain
}

// dropStamp takes the stamp off a sandbox's pod template, with the maps that it leaves empty.
func dropStamp(podTemplate tree) {
	metadata := fields(podTemplate["metadata"])
	if delete(annotationsOf(podTemplate), "undercoat.dev/stamp"); len(annotationsOf(podTemplate)) == 0 {
		delete(metadata, "annotations")
	}
	if len(metadata) == 0 {
		delete(podTemplate, "metadata")
	}
}

// mismatch is one place where two objects differ. A step of its path is a key or a position.
type mismatch struct {
	path      []any
	got, want any
}

func (m mismatch) String() string {
	return fmt.Sprintf("%v: %.350s against %.350s", m.path, encode(m.got), encode(m.want))
}

// isInSameField ignores positions, since templates move a list's items.
func (m mismatch) isInSameField(other mismatch) bool {
	return slices.EqualFunc(m.path, other.path, func(a, b any) bool {
		_, isPosition := a.(int)
		return isPosition || a == b
	})
}

// appliedTo returns a copy of the object that has the wanted value.
func (m mismatch) appliedTo(object tree) tree {
	object = clone(object)
	var parent any = object
	for i, step := range m.path {
		isLast := i == len(m.path)-1
		switch step := step.(type) {
		case int:
			if isLast {
				items(parent)[step] = m.want
			}
			parent = items(parent)[step]
		case string:
			if isLast {
				fields(parent)[step] = m.want
			} else if fields(parent)[step] == nil {
				fields(parent)[step] = tree{}
			}
			parent = fields(parent)[step]
		}
	}
	return object
}

// differences lists every place where two values differ.
func differences(path []any, got, want any) (all []mismatch) {
	path = slices.Clip(path)
	switch {
	case fields(got) != nil && fields(want) != nil:
		both := maps.Clone(fields(got))
		maps.Copy(both, fields(want))
		for _, key := range slices.Sorted(maps.Keys(both)) {
			all = append(all, differences(append(path, key), fields(got)[key], fields(want)[key])...)
		}
	case len(items(got)) > 0 && slices.EqualFunc(items(got), items(want), func(a, b any) bool { return fields(a)["name"] == fields(b)["name"] }):
		for i := range items(got) {
			all = append(all, differences(append(path, i), items(got)[i], items(want)[i])...)
		}
	case encode(got) != encode(want):
		all = []mismatch{{path: path, got: got, want: want}}
	}
	return all
}

// missing describes a wanted value that the object lacks, or returns "". Lists may be in any order.
func missing(path string, want, got any) string {
	switch want := want.(type) {
	case nil:
	case tree:
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if where := missing(path+"/"+key, want[key], fields(got)[key]); where != "" {
				return where
			}
		}
	case []any:
		for _, item := range want {
			if slices.ContainsFunc(items(got), func(other any) bool { return missing("", item, other) == "" }) {
				continue
			}
			name := fields(item)["name"]
			if at := slices.IndexFunc(items(got), func(other any) bool { return name != nil && fields(other)["name"] == name }); at >= 0 {
				return missing(fmt.Sprint(path, "/", name), item, items(got)[at])
			}
			return fmt.Sprintf("%s: the item %.200s", path, encode(item))
		}
	default:
		if want != got {
			return fmt.Sprintf("%s: %s, and has %s", path, encode(want), encode(got))
		}
	}
	return ""
}

// hasSameValues reports whether two objects differ at most in the order of their lists.
func hasSameValues(a, b tree) bool { return missing("", a, b) == "" && missing("", b, a) == "" }

// leaves returns each scalar of a value as "path: value", in the form that missing uses.
func leaves(path string, value any) (all []string) {
	switch value := value.(type) {
	case tree:
		for key, member := range value {
			all = append(all, leaves(path+"/"+key, member)...)
		}
	case []any:
		for _, item := range value {
			if name := fields(item)["name"]; name != nil {
				all = append(all, leaves(fmt.Sprint(path, "/", name), item)...)
			} else {
				all = append(all, leaves(path, item)...)
			}
		}
	default:
		all = []string{path + ": " + encode(value)}
	}
	return all
}
