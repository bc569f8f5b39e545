package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Step leads into a map by Key, or into a list when Item is set.
type Step struct {
	Key   string
	Item  *jsontree.Node
	Index int
}

// Path leads from an object's root to a position in it.
type Path []Step

// NewPath returns an empty path for a walk to append to. It has room to reach a workload's requests.
func NewPath() Path { return make(Path, 0, 8) }

// Is reports whether the path is exactly these keys, with Star for any item.
func (p Path) Is(keys []string) bool {
	return slices.EqualFunc(p, keys, func(step Step, key string) bool {
		return step.Item == nil && step.Key == key || step.Item != nil && key == Star
	})
}

// String spells the path for people, with items by name where they have one:
// spec.containers[app].image.
func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		switch name := cmp.Or(step.Item.Get("name"), step.Item.At("metadata", "name")).Text(); {
		case name != "":
			text.WriteString("[" + name + "]")
		case step.Item != nil:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case text.Len() > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// With returns the path to a key of the map at p, and leaves p as it is.
func (p Path) With(key string) Path { return append(slices.Clip(p), Step{Key: key}) }
