package importer

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// comparison holds Undercoat's result against another tool's. Empty values, the default namespace and
// the order of lists do not count, except in a command line.
type comparison struct {
	// reordered are the paths of the lists that have the same items in another order.
	reordered []string
	// mismatch is the path of the first value that differs.
	mismatch string
}

func (c *comparison) same(path string, want, got *jsontree.Node) bool {
	switch {
	case isBlank(path, want) && isBlank(path, got):
		return true
	case want.Kind() == jsontree.Object && got.Kind() == jsontree.Object:
		for _, member := range slices.Concat(want.Members(), got.Members()) {
			if !c.same(strings.TrimPrefix(path+"."+member.Key, "."), want.Get(member.Key), got.Get(member.Key)) {
				return false
			}
			// Each key is compared once, though both sides list it.
			want, got = want.With(member.Key, nil), got.With(member.Key, nil)
		}
		return true
	case jsontree.Equal(want, got):
		return true
	case want.Kind() == jsontree.Array && want.Len() == got.Len() && !strings.HasSuffix(path, ".args") && !strings.HasSuffix(path, ".command"):
		return c.sameItems(path, want.Items(), got.Items())
	}
	c.mismatch = path
	return false
}

func (c *comparison) sameItems(path string, want, got []*jsontree.Node) bool {
	unmatched := slices.Clone(got)
	for _, wanted := range want {
		var inner comparison
		at := slices.IndexFunc(unmatched, func(item *jsontree.Node) bool {
			inner = comparison{}
			return inner.same(path+"[]", wanted, item)
		})
		if at < 0 {
			c.mismatch = path
			return false
		}
		if at > 0 {
			inner.reordered = append(inner.reordered, path)
		}
		c.reordered = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.reordered, inner.reordered))))
		unmatched = slices.Delete(unmatched, at, at+1)
	}
	return true
}

// isBlank reports whether a value says the same as its absence. An empty emptyDir is a volume's source.
func isBlank(path string, value *jsontree.Node) bool {
	if value.Kind() == jsontree.Object {
		return !strings.HasSuffix(path, ".emptyDir") && !slices.ContainsFunc(value.Members(), func(m jsontree.Member) bool { return !isBlank(path+"."+m.Key, m.Value) })
	}
	return value.IsNull() || value.Kind() == jsontree.Array && value.Len() == 0 || path == "metadata.namespace" && value.Text() == metav1.NamespaceDefault
}

// withoutRecords removes the annotations that Undercoat writes for its own use, and the maps that only they needed.
func withoutRecords(result, input *jsontree.Node) *jsontree.Node {
	return result.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if key == v1alpha1.AppliedAnnotation || key == v1alpha1.StampAnnotation {
			return nil
		}
		rest := withoutRecords(value, input.Get(key))
		if rest.Len() == 0 && value.Len() > 0 && input.Get(key).Len() == 0 {
			return input.Get(key)
		}
		return rest
	})
}
