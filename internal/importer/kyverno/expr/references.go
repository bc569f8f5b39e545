package expr

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

var (
	// reference runs to the last parenthesis before a space, as in Kyverno.
	reference        = regexp.MustCompile(`(^|[^\\])\$\((.[^ ]*)\)`)
	escapedReference = regexp.MustCompile(`\\(\$\(.[^ )]*\))`)
	anchoredKey      = regexp.MustCompile(`^[+<=X^]?\((.+)\)$`)
)

// ResolveReferences replaces each $(...) in a patch with the string that it points to, and unescapes
// \$(...). For patchesJson6902, pass the text as one string.
func ResolveReferences(patch *jsontree.Node) (*jsontree.Node, error) {
	// The patch is deep inside its rule. A reference that leaves it finds nothing here.
	const base = "/rule/mutate/patch"
	texts := map[string]string{}
	eachString(patch, base, func(text, place string) string {
		texts[place] = text
		return text
	})
	var failed error
	resolved := eachString(patch, base, func(text, place string) string {
		text = reference.ReplaceAllStringFunc(text, func(match string) string {
			parts := reference.FindStringSubmatch(match)
			target, isFound := texts[path.Join(place, parts[2])]
			if !isFound || path.IsAbs(parts[2]) {
				failed = fmt.Errorf(`the reference $(%s) points to no string in the patch: Kyverno wants \$(...) for plain text`, parts[2])
			}
			return parts[1] + target
		})
		return escapedReference.ReplaceAllString(text, "$1")
	})
	return resolved, failed
}

// eachString replaces every string value, given its path without anchors.
func eachString(value *jsontree.Node, place string, change func(text, place string) string) *jsontree.Node {
	switch value.Kind() {
	case jsontree.String:
		if changed := change(value.Text(), place); changed != value.Text() {
			return jsontree.NewString(changed).WithOrigin(value.Origin())
		}
	case jsontree.Array:
		return value.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			return eachString(item, place+"/"+strconv.Itoa(i), change)
		})
	case jsontree.Object:
		return value.MapMembers(func(key string, member *jsontree.Node) *jsontree.Node {
			return eachString(member, place+"/"+strings.ReplaceAll(anchoredKey.ReplaceAllString(key, "$1"), "/", `\/`), change)
		})
	}
	return value
}
