package kube

import (
	"encoding/base64"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// This file turns an object from a file into the one that the API server sends to a webhook.

var labelsPath = []string{"metadata", "labels"}

// alwaysSent lists, by type, the maps that are encoded even if nobody wrote them.
var alwaysSent = map[string][]string{
	"core/v1.Pod":              {"metadata", "status"},
	"core/v1.Namespace":        {"metadata", "spec", "status"},
	"core/v1.PodTemplateSpec":  {"metadata"},
	"core/v1.Container":        {"resources"},
	"batch/v1.JobTemplateSpec": {"metadata"},
}

// AsSent returns an object from a file as the API server sends it: decoded, defaulted and encoded again.
// Of what admission plugins add, it has a Pod's service account and priority. Fields that the schema
// lacks stay, since the cluster may be newer.
func AsSent(object *jsontree.Node, shape Shape) *jsontree.Node {
	return (*Sender)(nil).AsSent(object, shape)
}

// AsSent is the function of that name.
func (s *Sender) AsSent(object *jsontree.Node, shape Shape) *jsontree.Node {
	if !shape.builtin {
		return s.withDefaults(object, shape)
	}
	object = object.WithAt(labelsPath, SentLabels(object, object, shape))
	switch shape.kind {
	case Pod.Kind:
		object = object.With("spec", withAccountAndPriority(object.Get("spec")))
	case "Secret":
		for _, entry := range object.Get("stringData").Members() {
			object = object.WithAt([]string{"data", entry.Key}, jsontree.NewString(base64.StdEncoding.EncodeToString([]byte(entry.Value.Text()))))
		}
		object = object.With("stringData", nil)
	}
	// Defaults come last, because they go by what is left of the written values.
	return s.withDefaults(s.reencoded(object, shape), shape)
}

// SentLabels returns an object's labels, with those that the API server derives from the object as it was written.
func SentLabels(object, written *jsontree.Node, shape Shape) *jsontree.Node {
	labels := object.At(labelsPath...)
	switch {
	case !shape.builtin:
	case shape.kind == "Namespace" && written.At("metadata", "name").Text() != "":
		return labels.With(corev1.LabelMetadataName, written.At("metadata", "name"))
	case (shape.kind == "Job" || shape.kind == "ReplicationController") && written.At(labelsPath...).Len() == 0:
		for _, label := range written.At("spec", "template", "metadata", "labels").Members() {
			if labels.Get(label.Key) == nil {
				labels = labels.With(label.Key, label.Value)
			}
		}
	}
	return labels
}

// FilledIn returns what [AsSent] has at this position of a map that lacks it: a default, a Pod's
// service account or priority, or nil.
func (s Shape) FilledIn(parent *jsontree.Node) *jsontree.Node {
	if value := s.DefaultIn(parent); value != nil {
		return value
	}
	if s.builtin && s.kind == Pod.Kind && s.field.Owner == PodSpecType {
		return withAccountAndPriority(parent).Get(s.field.Name)
	}
	return nil
}

func withAccountAndPriority(spec *jsontree.Node) *jsontree.Node {
	account := jsontree.NewString("default")
	for _, key := range []string{"serviceAccount", "serviceAccountName"} {
		if spec.Get(key).Text() != "" {
			account = spec.Get(key)
		}
	}
	spec = spec.With("serviceAccountName", account).With("serviceAccount", account)
	// The values of a class, and whether there is a default one, are known only to the cluster.
	if spec.Get("priorityClassName").Text() == "" && spec.Get("priority").IsNull() && spec.Get("preemptionPolicy").IsNull() {
		spec = spec.With("priority", jsontree.NewInt(0)).With("preemptionPolicy", jsontree.NewString(string(corev1.PreemptLowerPriority)))
	}
	return spec
}

// reencode returns a value of a built-in kind as it comes out of Kubernetes' Go types.
func (s *Sender) reencode(value *jsontree.Node, shape Shape) *jsontree.Node {
	switch {
	case shape.served == nil:
		return value
	case shape.served.Type == schema.Quantity:
		return canonicalQuantity(value, shape)
	case value.Kind() == jsontree.Array:
		return s.eachItem(reencoding, value, shape, (*Sender).reencoded)
	case value.Kind() != jsontree.Object:
		return value
	}
	value = value.MapMembers(func(key string, child *jsontree.Node) *jsontree.Node {
		at := shape.Field(key)
		if shape.served.Fields[key] != nil && at.Drops(child) {
			return nil
		}
		return s.reencoded(child, at)
	})
	for _, key := range alwaysSent[shape.TypeName()] {
		if value.Get(key) == nil {
			value = value.With(key, emptyMap)
		}
	}
	return value
}

func canonicalQuantity(value *jsontree.Node, shape Shape) *jsontree.Node {
	quantity, ok := quantityOf(value)
	if !ok {
		return value
	}
	// A quantity that is no field of a type is in a list of resources, which is rounded up to thousandths.
	if shape.field.Owner == "" {
		quantity.RoundUp(resource.Milli)
	}
	return jsontree.NewString(quantity.String())
}

var (
	defaultTolerations = jsontree.MustParse(`[
		{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute","tolerationSeconds":300},
		{"key":"node.kubernetes.io/unreachable","operator":"Exists","effect":"NoExecute","tolerationSeconds":300}]`)
	tokenMount = jsontree.MustParse(`{"name":"kube-api-access-` + placeholderSuffix + `","readOnly":true,
		"mountPath":"/var/run/secrets/kubernetes.io/serviceaccount"}`)
	tokenVolume = jsontree.MustParse(`{"name":"kube-api-access-` + placeholderSuffix + `","projected":{"defaultMode":420,"sources":[
		{"serviceAccountToken":{"expirationSeconds":3607,"path":"token"}},
		{"configMap":{"name":"kube-root-ca.crt","items":[{"key":"ca.crt","path":"ca.crt"}]}},
		{"downwardAPI":{"items":[{"path":"namespace","fieldRef":{"apiVersion":"v1","fieldPath":"metadata.namespace"}}]}}]}}`)
)

// WithPluginItems returns a Pod with the tolerations and the token volume that a cluster with default settings adds.
func WithPluginItems(pod *jsontree.Node) *jsontree.Node {
	spec := pod.Get("spec")
	for _, toleration := range defaultTolerations.Items() {
		covers := func(own *jsontree.Node) bool {
			key, effect := own.Get("key").Text(), own.Get("effect").Text()
			return (key == "" || key == toleration.Get("key").Text()) && (effect == "" || effect == "NoExecute")
		}
		if !slices.ContainsFunc(spec.Get("tolerations").Items(), covers) {
			spec = withItem(spec, "tolerations", toleration)
		}
	}
	if spec.Get("automountServiceAccountToken").IsFalse() {
		return pod.With("spec", spec)
	}
	mounted := EditContainers(spec, func(_ string, container *jsontree.Node) *jsontree.Node {
		takesItsPath := func(mount *jsontree.Node) bool {
			return jsontree.Equal(mount.Get("mountPath"), tokenMount.Get("mountPath"))
		}
		if slices.ContainsFunc(container.Get("volumeMounts").Items(), takesItsPath) {
			return container
		}
		return withItem(container, "volumeMounts", tokenMount)
	})
	if mounted != spec {
		spec = withItem(mounted, "volumes", tokenVolume)
	}
	return pod.With("spec", spec)
}

func withItem(parent *jsontree.Node, key string, item *jsontree.Node) *jsontree.Node {
	return parent.With(key, jsontree.NewArray(append(slices.Clip(parent.Get(key).Items()), item)...))
}
