package authorship

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Four plugins append to a Pod's tolerations, in this order: DefaultTolerationSeconds,
// PodTolerationRestriction, ExtendedResourceToleration and RuntimeClass. managedFields records the
// list as one value, so it shows only whether the author sent any.

// UsualTolerationSeconds is what DefaultTolerationSeconds gives unless the API server's flags say otherwise.
const UsualTolerationSeconds = 300

func (a *Author) isAddedToleration(path kube.Path, list *jsontree.Node, i int) bool {
	item := list.Items()[i]
	switch {
	case a.kept(path):
		return false
	case !a.sent(path):
		return a.hasManagedFields() || looksLikeDefaultToleration(item) && a.hasClustersSeconds(item)
	case a.lastApplied != nil:
		return !hasToleration(Follow(a.lastApplied, path), item)
	case !looksLikeDefaultToleration(item):
		return false
	}
	items := list.Base().Items()
	at := slices.Index(items, item)
	if !standsWherePluginPutsIt(items, at) {
		return false
	}
	// The DaemonSet controller's own tolerations have no seconds, so they do not get this far.
	if sent := a.inWorkload(path); sent != nil {
		return !hasToleration(sent, item)
	}
	// Authors write these tolerations too, in the same place, and then nothing but the seconds differs.
	return a.hasClustersSeconds(item)
}

func (a *Author) hasClustersSeconds(toleration *jsontree.Node) bool {
	seconds := UsualTolerationSeconds
	if a.circumstances != nil {
		seconds = cmp.Or(a.circumstances.DefaultTolerationSeconds(), seconds)
	}
	return secondsOf(toleration) == strconv.Itoa(seconds)
}

func hasToleration(list, item *jsontree.Node) bool {
	return slices.ContainsFunc(list.Items(), func(other *jsontree.Node) bool {
		return other.TextOf("key") == item.TextOf("key") && other.TextOf("effect") == item.TextOf("effect") &&
			other.TextOf("value") == item.TextOf("value")
	})
}

func secondsOf(toleration *jsontree.Node) string { return toleration.Get("tolerationSeconds").Text() }

func looksLikeDefaultToleration(item *jsontree.Node) bool {
	key := item.Get("key").Text()
	return (key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable) &&
		secondsOf(item) != "" && item.Get("operator").Text() == "Exists" && item.Get("effect").Text() == "NoExecute"
}

// putsOffEviction reports whether a toleration keeps DefaultTolerationSeconds from adding one for the key.
func putsOffEviction(toleration *jsontree.Node, key string) bool {
	own, effect := toleration.Get("key").Text(), toleration.Get("effect").Text()
	return (own == "" || own == key) && (effect == "" || effect == "NoExecute")
}

// standsWherePluginPutsIt takes a list that starts with the author's. The plugin adds not-ready and
// then unreachable, each unless the list has one already.
func standsWherePluginPutsIt(items []*jsontree.Node, at int) bool {
	if at <= 0 {
		return false
	}
	hasEarlier := func(key string) bool {
		return slices.ContainsFunc(items[:at], func(item *jsontree.Node) bool { return putsOffEviction(item, key) })
	}
	hasNotReady, hasUnreachable := hasEarlier(corev1.TaintNodeNotReady), hasEarlier(corev1.TaintNodeUnreachable)
	if items[at].Get("key").Text() == corev1.TaintNodeUnreachable {
		return hasNotReady && !hasUnreachable
	}
	return !hasNotReady && (hasUnreachable || at+1 < len(items) && looksLikeDefaultToleration(items[at+1]))
}

// refreshTolerations removes a default toleration that the plugin would not have added beside a
// broader one. Left in, it would still evict the Pod when its seconds are up.
func (a *Author) refreshTolerations(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	list := spec.Get("tolerations")
	if !list.IsEdited() {
		return spec
	}
	return spec.With("tolerations", list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		covers := func(other *jsontree.Node) bool {
			return !other.IsOwn() && putsOffEviction(other, item.Get("key").Text())
		}
		if looksLikeDefaultToleration(item) && slices.ContainsFunc(list.Items(), covers) && a.AddedItem(at.Field("tolerations"), path.With("tolerations"), list, i) {
			return nil
		}
		return item
	}))
}

// withoutClassTolerations removes what the plugins after DefaultTolerationSeconds have added. The
// runtime class's are among them, and the other plugins add theirs again.
func (a *Author) withoutClassTolerations(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	at, path = at.Field("tolerations"), path.With("tolerations")
	list, arrived := spec.Get("tolerations"), spec.Base().Get("tolerations")
	if a.kept(path) {
		return spec
	}
	written := Follow(a.lastApplied, path)
	if written == nil && a.sent(path) {
		written = a.inWorkload(path)
	}
	// Where nothing shows the author's entries, the plugins' are those from the first default one on.
	added := arrived.Items()
	for written == nil && len(added) > 0 && !a.AddedItem(at, path, arrived, arrived.Len()-len(added)) {
		added = added[1:]
	}
	return withList(spec, "tolerations", list.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node {
		// DefaultTolerationSeconds and the DaemonSet controller add tolerations for Kubernetes' own taints.
		isForOwnTaint := strings.HasPrefix(item.TextOf("key"), "node.kubernetes.io/")
		if !slices.Contains(added, item) || isForOwnTaint || standsForWritten(item, written, arrived) {
			return item
		}
		return nil
	}))
}

// standsForWritten reports whether a toleration is the author's, or has taken the place of one of
// theirs: the RuntimeClass plugin deletes each entry that one of its own covers.
func standsForWritten(item, written, arrived *jsontree.Node) bool {
	return hasToleration(written, item) || slices.ContainsFunc(written.Items(), func(entry *jsontree.Node) bool {
		return !hasToleration(arrived, entry) && kube.TolerationCovers(item, entry)
	})
}
