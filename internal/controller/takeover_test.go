package controller

import (
	"strconv"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/internal/registration"
)

func TestACacheIsNoOlderOnlyIfItShowsEveryWrite(t *testing.T) {
	type versions = map[types.UID]int
	list := func(objects versions) *metav1.PartialObjectMetadataList {
		all := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "100"}}
		for uid, version := range objects {
			all.Items = append(all.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: uid, ResourceVersion: strconv.Itoa(version)}})
		}
		return all
	}
	for _, c := range []struct {
		name   string
		cached versions
		want   bool
	}{
		{"it is the same", versions{"a": 9, "b": 20}, true},
		{"it lacks an edit", versions{"a": 9, "b": 3}, false},
		{"it lacks a new object", versions{"a": 9}, false},
		{"it lacks a deletion", versions{"a": 9, "b": 20, "c": 5}, false},
		{"it has a later deletion and a later object", versions{"a": 9, "c": 101}, true},
	} {
		if got := isNoOlder(list(c.cached), list(versions{"a": 9, "b": 20})); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestARecordCountsOnlyOnTheConfigurationThatItWasWrittenFor(t *testing.T) {
	written := record{UID: "first", Registered: registration.Position{ClusterTemplates: 7, Templates: 8}}
	read := func(uid types.UID, annotation string) record {
		return recordOf(&registrationv1.MutatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{UID: uid, Annotations: map[string]string{recordAnnotation: annotation}},
		})
	}
	if got := read("first", written.String()); got != written {
		t.Errorf("read %v, want %v", got, written)
	}
	for _, got := range []record{read("restored", written.String()), read("restored", "{"), read("restored", "")} {
		if got != (record{UID: "restored"}) {
			t.Errorf("read %v, want an empty record", got)
		}
	}
}
