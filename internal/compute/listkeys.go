package compute

import "github.com/undercoat-dev/undercoat/internal/kube"

// keyRole says what a field of a list's item does for the item's identity.
type keyRole uint8

const (
	// notAKey is any field that does not identify the item.
	notAKey keyRole = iota
	// optionalKey identifies the item, but the item has an identity without it. If it comes out
	// empty, only the field is left out.
	optionalKey
	// requiredKey is a key without which the item would stand for something that its author did not
	// mean. If it comes out empty, the whole item is left out.
	requiredKey
)

// roleOf is the one rule for an empty list key, which Partial and Text both follow.
//
// The first key names the item, so it is always required: a toleration without its key, for example,
// would tolerate every taint. A later key is optional if it has a default, as a port's protocol
// does, or if the list allows items without their keys, as tolerations do. A map that holds a
// dotted key, such as metadata for metadata.name, has the role of that key.
func roleOf(field string, rule kube.ListRule) keyRole {
	role := notAKey
	for i, key := range rule.Keys {
		if key.Field == "" || !key.Reaches(field) {
			continue
		}
		if i == 0 || key.Default == "" && !rule.KeyOptional {
			return requiredKey
		}
		role = optionalKey
	}
	return role
}
