package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// ParseQuantity parses a quantity such as 500m. It refuses one that is so long, or has so large an
// exponent, that parsing or comparing it would take minutes.
func ParseQuantity(text string) (resource.Quantity, bool) {
	const longest, longestExponent = 64, 4
	if at := strings.IndexAny(text, "eE"); text == "" || len(text) > longest || at >= 0 && len(text)-at > longestExponent {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

func quantityOf(value *jsontree.Node) (resource.Quantity, bool) { return ParseQuantity(value.Text()) }

// Exceeds reports whether a and b are both quantities, and a is the larger.
func Exceeds(a, b *jsontree.Node) bool {
	if a.IsNull() || b.IsNull() {
		return false
	}
	x, okX := quantityOf(a)
	y, okY := quantityOf(b)
	return okX && okY && x.Cmp(y) > 0
}

// IsHugePages reports whether a resource's name is that of a size of huge pages.
func IsHugePages(name string) bool { return strings.HasPrefix(name, "hugepages-") }

// WithRequestsFromLimits returns a container in which each limit that has no request is also the
// request, as the API server makes it in a Pod.
func WithRequestsFromLimits(container *jsontree.Node) *jsontree.Node {
	return container.With("resources", copyMissing(container.Get("resources"), "limits", "requests"))
}

// DerivedPodRequest returns the pod-level request that Kubernetes gives a spec with pod-level limits.
// It holds for versions that derive it before admission: see [Server.DerivesPodResourcesLate].
func DerivedPodRequest(spec *jsontree.Node, name string) (resource.Quantity, bool) {
	limits := PodLimits(spec)
	if limits.Len() == 0 {
		return resource.Quantity{}, false
	}
	if total, containers := PeakRequest(spec, name, nil); len(containers) > 0 && !IsHugePages(name) {
		return total, true
	}
	return quantityOf(limits.Get(name))
}

// PodLimits returns the pod-level limits, with those that Kubernetes derives from the containers'
// huge pages once a Pod has any pod-level resources.
func PodLimits(spec *jsontree.Node) *jsontree.Node {
	limits, requests := spec.At("resources", "limits"), spec.At("resources", "requests")
	if limits.Len()+requests.Len() == 0 {
		return nil
	}
	for _, list := range containerLists {
		for _, container := range spec.Get(list).Items() {
			for _, member := range container.At("resources", "limits").Members() {
				if IsHugePages(member.Key) && limits.Get(member.Key) == nil && requests.Get(member.Key) == nil {
					total, _ := PeakRequest(spec, member.Key, nil)
					limits = limits.With(member.Key, jsontree.NewString(total.String()))
				}
			}
		}
	}
	return limits
}

// PeakRequest returns the most of a resource that a pod spec's containers request at any one time,
// and the positions of the containers that make it up, counting init containers first. A limit
// stands in for a missing request. The values that skip picks do not count, and skip may be nil.
func PeakRequest(spec *jsontree.Node, name string, skip func(*jsontree.Node) bool) (peak resource.Quantity, atPeak []int) {
	// Sidecars and ordinary containers keep running, and other init containers run one at a time.
	var running resource.Quantity
	var runningContainers []int
	position := -1
	for _, list := range containerLists {
		for _, container := range spec.Get(list).Items() {
			position++
			request := container.At("resources", "requests", name)
			if request.IsNull() {
				request = container.At("resources", "limits", name)
			}
			total, ok := quantityOf(request)
			if !ok || skip != nil && skip(request) {
				continue
			}
			total.Add(running)
			together := append(slices.Clip(runningContainers), position)
			if list == "containers" || container.Get("restartPolicy").Text() == "Always" {
				running, runningContainers = total.DeepCopy(), together
			}
			if atPeak == nil || total.Cmp(peak) > 0 {
				peak, atPeak = total, together
			}
		}
	}
	return peak, atPeak
}
