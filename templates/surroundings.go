package templates

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

// namespaceMeta is what templates can see of a namespace.
type namespaceMeta struct {
	labels      labels.Set
	annotations map[string]string
	node        *jsontree.Node // as templates see it
}

func (a *admission) isNamespace() bool { return a.kind.Group == "" && a.kind.Kind == "Namespace" }

// homeNamespace is the namespace that selectors look at: for a Namespace, itself.
func (a *admission) homeNamespace() string {
	if a.isNamespace() {
		return a.object.At("metadata", "name").Text()
	}
	return a.namespace
}

func (a *admission) namespaceMeta() (*namespaceMeta, error) {
	if a.home != nil {
		return a.home, nil
	}
	name := a.homeNamespace()
	metadata := a.catalog.namespaces[name]
	if a.isNamespace() {
		metadata = a.object.Get("metadata")
	} else if a.request.LookUpNamespace != nil && name != "" {
		live, err := a.request.LookUpNamespace(a.ctx, name)
		if err != nil {
			return nil, fmt.Errorf("the namespace %s, whose labels select templates, cannot be read: %w", name, err)
		}
		if live != nil {
			a.home = &namespaceMeta{labels: live.Labels, annotations: live.Annotations}
			return a.home, nil
		}
	}
	a.home = &namespaceMeta{labels: metadata.Get("labels").StringMap(), annotations: metadata.Get("annotations").StringMap()}
	if name != "" {
		a.home.labels[corev1.LabelMetadataName] = name
	}
	return a.home, nil
}

// asSeen is the object as conditions and computed values read it: one from a file gets what it would have when it
// reaches the webhook, and none shows whether it has been here before.
func (a *admission) asSeen(object *jsontree.Node) *jsontree.Node {
	if object.At(appliedPath...) != nil {
		if object = object.WithAt(appliedPath, nil); object.At(appliedPath[:2]...).Len() == 0 {
			object = object.WithAt(appliedPath[:2], nil)
		}
	}
	if a.arrival == authorship.Admitted {
		return object
	}
	if a.namespace != "" {
		object = object.WithAt([]string{"metadata", "namespace"}, jsontree.NewString(a.namespace))
	}
	if spec := object.Get("spec"); a.kind == kube.Pod && spec.Get("serviceAccountName").Text() == "" {
		account := spec.Get("serviceAccount")
		if account.Text() == "" {
			account = jsontree.NewString("default")
		}
		object = object.With("spec", spec.With("serviceAccountName", account))
	}
	return kube.WithDefaults(object, a.shape)
}

// admissionRequest is the request around the object. Offline it is made up, with no user.
func (a *admission) admissionRequest() *jsontree.Node {
	if a.envelope != nil {
		return a.envelope
	}
	if a.request.Admission != nil {
		if a.envelope, _ = jsontree.Parse(a.request.Admission()); a.envelope != nil {
			return a.envelope
		}
	}
	quote := func(text string) string { return jsontree.NewString(text).String() }
	version, resource := kube.KindOf(a.object).Version, ""
	if kind := a.catalog.kindOf(a.kind); kind != nil {
		resource = kind.Resource
	}
	group := fmt.Sprintf(`"group":%s,"version":%s`, quote(a.kind.Group), quote(version))
	a.envelope = jsontree.MustParse(fmt.Sprintf(`{"kind":{%[1]s,"kind":%[2]s},"requestKind":{%[1]s,"kind":%[2]s},
		"resource":{%[1]s,"resource":%[3]s},"requestResource":{%[1]s,"resource":%[3]s},"name":%[4]s,"namespace":%[5]s,
		"operation":"CREATE","dryRun":false,"userInfo":{"username":"","groups":[]}}`,
		group, quote(a.kind.Kind), quote(resource), quote(a.object.At("metadata", "name").Text()), quote(a.namespace)))
	return a.envelope
}
