package controller

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/templates"
)

// crdReader fetches the CRDs that templates need. Clusters have hundreds of a megabyte each,
// so only their metadata is watched.
type crdReader struct {
	cached, live client.Reader
	known        map[types.UID]knownCRD
}

type knownCRD struct {
	kind       schema.GroupKind
	generation int64
	crd        *templates.CRD // nil while no template needs it
}

func crdMetadata() *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(crdKind)
	return object
}

// refresh brings the CRDs of these kinds up to date, and lets go of all others.
func (r *crdReader) refresh(ctx context.Context, kinds []schema.GroupKind) error {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(crdKind.GroupVersion().WithKind(crdKind.Kind + "List"))
	if err := r.cached.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	known := map[types.UID]knownCRD{}
	var faults []error
	for _, item := range list.Items {
		entry, seen := r.known[item.UID]
		// A CRD's name gives its group. To learn its kind takes one read.
		_, group, _ := strings.Cut(item.Name, ".")
		mayBeNeeded := !seen && slices.ContainsFunc(kinds, func(kind schema.GroupKind) bool { return kind.Group == group })
		outdated := seen && slices.Contains(kinds, entry.kind) && (entry.crd == nil || entry.generation < item.Generation)
		if mayBeNeeded || outdated {
			if fresh, err := r.fetch(ctx, item.Name); err == nil {
				entry, seen = fresh, true
			} else {
				faults = append(faults, client.IgnoreNotFound(err))
			}
		}
		if !slices.Contains(kinds, entry.kind) {
			entry.crd = nil
		}
		if seen {
			known[item.UID] = entry
		}
	}
	r.known = known
	return errors.Join(faults...)
}

func (r *crdReader) fetch(ctx context.Context, name string) (knownCRD, error) {
	object := &apiextensionsv1.CustomResourceDefinition{}
	if err := r.live.Get(ctx, client.ObjectKey{Name: name}, object); err != nil {
		return knownCRD{}, err
	}
	object.SetGroupVersionKind(crdKind)
	entry := knownCRD{kind: schema.GroupKind{Group: object.Spec.Group, Kind: object.Spec.Names.Kind}, generation: object.Generation}
	text, err := json.Marshal(object)
	if err == nil {
		entry.crd, err = templates.ParseCRD(text)
	}
	if err != nil {
		// Reading it again would not help, and one odd CRD must not stop the catalog.
		logr.FromContextOrDiscard(ctx).Error(err, "Passing over a CRD", "name", name)
	}
	return entry, nil
}

// of returns the CRDs of those kinds that have one.
func (r *crdReader) of(kinds ...schema.GroupKind) []*templates.CRD {
	var crds []*templates.CRD
	for _, entry := range r.known {
		if entry.crd != nil && slices.Contains(kinds, entry.kind) {
			crds = append(crds, entry.crd)
		}
	}
	return crds
}
