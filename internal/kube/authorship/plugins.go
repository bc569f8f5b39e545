package authorship

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

const (
	tokenVolumePrefix    = "kube-api-access-"
	limitRangeAnnotation = "kubernetes.io/limit-ranger"
)

// pluginFields say whether a value could be an admission plugin's.
var pluginFields = map[field]func(a *Author, at kube.Shape, path kube.Path, value *jsontree.Node) bool{
	{kube.PodSpecType, "serviceAccountName"}:                  defaultAccount,
	{kube.PodSpecType, "serviceAccount"}:                      defaultAccount,
	{kube.PodSpecType, "priorityClassName"}:                   defaultClassOf("Pod"),
	{"core/v1.PersistentVolumeClaimSpec", "storageClassName"}: defaultClassOf("PersistentVolumeClaim"),
	{"networking/v1.IngressSpec", "ingressClassName"}:         defaultClassOf("Ingress"),
}

func defaultAccount(a *Author, at kube.Shape, path kube.Path, value *jsontree.Node) bool {
	spec := path[:len(path)-1]
	return at.Kind() == kube.Pod.Kind && value.Text() == "default" &&
		!a.sent(spec.With("serviceAccountName")) && !a.sent(spec.With("serviceAccount"))
}

// defaultClassOf goes by managedFields alone, since the cluster's default class can have any name.
func defaultClassOf(kind string) func(*Author, kube.Shape, kube.Path, *jsontree.Node) bool {
	return func(a *Author, at kube.Shape, _ kube.Path, _ *jsontree.Node) bool {
		return at.Kind() == kind && a.hasManagedFields()
	}
}

// fromLimitRange reads an annotation such as "LimitRanger plugin set: cpu, memory request for
// container app; cpu limit for init container setup".
func (a *Author) fromLimitRange(at kube.Shape, path kube.Path) bool {
	if !at.InPod() || len(path) != 6 || path[3].Key != "resources" {
		return false
	}
	_, sentences, found := strings.Cut(a.object.At("metadata", "annotations", limitRangeAnnotation).Text(), ": ")
	if !found {
		return false
	}
	sortOfContainer := map[string]string{"containers": " for container ", "initContainers": " for init container "}[path[1].Key]
	ending := " " + strings.TrimSuffix(path[4].Key, "s") + sortOfContainer + path[2].Item.Get("name").Text()
	for sentence := range strings.SplitSeq(sentences, "; ") {
		if names, ok := strings.CutSuffix(sentence, ending); ok {
			return slices.Contains(strings.Split(names, ", "), path[5].Key)
		}
	}
	return false
}

// pluginItems say whether an item of a Pod's list is one that a plugin added.
var pluginItems = map[field]func(a *Author, path kube.Path, list *jsontree.Node, i int) bool{
	{kube.PodSpecType, "tolerations"}:     (*Author).isAddedToleration,
	{kube.PodSpecType, "volumes"}:         (*Author).isToken,
	{"core/v1.Container", "volumeMounts"}: (*Author).isToken,
	{kube.PodSpecType, "imagePullSecrets"}: func(a *Author, path kube.Path, _ *jsontree.Node, _ int) bool {
		return a.hasManagedFields() && !a.sent(path) // The plugin copies them from the service account.
	},
}

// AddedItem reports whether an item of the list at path is a plugin's and not the author's.
func (a *Author) AddedItem(at kube.Shape, path kube.Path, list *jsontree.Node, i int) bool {
	if a.arrival != Admitted || at.Kind() != kube.Pod.Kind || !at.IsBuiltin() || !list.Items()[i].IsOwn() {
		return false
	}
	added := pluginItems[field(at.FieldID())]
	return added != nil && added(a, path, list, i)
}

func (a *Author) isToken(_ kube.Path, list *jsontree.Node, i int) bool {
	name := list.Items()[i].Get("name")
	if !strings.HasPrefix(name.Text(), tokenVolumePrefix) {
		return false
	}
	volume := jsontree.NewObject(jsontree.Member{Key: "name", Value: name})
	return !a.sent(kube.Path{{Key: "spec"}, {Key: "volumes"}, {Item: volume}})
}
