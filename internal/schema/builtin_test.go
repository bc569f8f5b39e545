package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestEveryRecordDecodesFromManyGoroutines(t *testing.T) {
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for _, name := range BuiltinKinds() {
				kind, group, _ := strings.Cut(name, ".")
				k := Builtin(group, kind)
				for _, version := range k.Versions {
					if s := k.Schema(version); !strings.HasSuffix(s.Name, "/"+version+"."+kind) || s.Child("metadata") != Named("meta/v1.ObjectMeta") {
						t.Errorf("%s %s has the root %q", name, version, s.Name)
					}
				}
			}
			for name := range index().types {
				if got := Named(name).Name; got != name {
					t.Errorf("%s is named %q", name, got)
				}
			}
		})
	}
	readers.Wait()
}

func TestFieldsAreThoseOfTheGoTypes(t *testing.T) {
	var compare func(path string, goType reflect.Type, s *Schema) int
	compare = func(path string, goType reflect.Type, s *Schema) (fields int) {
		switch {
		case s == nil:
			t.Errorf("%s is missing", path)
		case goType.Kind() == reflect.Pointer:
			return compare(path, goType.Elem(), s)
		case goType.Implements(reflect.TypeFor[json.Marshaler]()), s.format == "byte":
		case goType.Kind() == reflect.Slice:
			compare(path+"[]", goType.Elem(), s.Items)
		case goType.Kind() == reflect.Map:
			compare(path+".*", goType.Elem(), s.Values)
		case goType.Kind() == reflect.Struct:
			for field := range goType.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if key == "" {
					fields += compare(path, field.Type, s)
					continue
				}
				fields++
				child := s.Child(key)
				if n := compare(path+"."+key, field.Type, child); n > 0 && n != len(child.Fields) {
					t.Errorf("%s.%s has %d fields, want %d", path, key, len(child.Fields), n)
				}
			}
		default:
			want := map[reflect.Kind]Type{reflect.String: String, reflect.Bool: Boolean, reflect.Int32: Integer, reflect.Int64: Integer}
			if s.Type != want[goType.Kind()] {
				t.Errorf("%s is %s, but %s in Go", path, s.Type, goType)
			}
		}
		return fields
	}
	for group, objects := range map[string][]any{
		"":      {corev1.Pod{}, corev1.Service{}, corev1.Secret{}, corev1.PersistentVolume{}},
		"apps":  {appsv1.Deployment{}, appsv1.StatefulSet{}},
		"batch": {batchv1.CronJob{}},
	} {
		for _, object := range objects {
			goType := reflect.TypeOf(object)
			compare(goType.Name(), goType, Builtin(group, goType.Name()).Schema("v1"))
		}
	}
}

type fact struct {
	sentence string
	holds    bool
}

func checkFacts(t *testing.T, facts []fact) {
	t.Helper()
	for _, f := range facts {
		if !f.holds {
			t.Errorf("not so: %s", f.sentence)
		}
	}
}

func TestBuiltinMarkers(t *testing.T) {
	spec := Named("core/v1.PodSpec")
	container := spec.Child("containers").Item()
	ports := container.Child("ports")
	autoscaler := Builtin("autoscaling", "HorizontalPodAutoscaler")
	recursive := Named("apiextensions/v1.JSONSchemaProps")
	checkFacts(t, []fact{
		{"ports have two keys", ports.ListType == "map" && slices.Equal(ports.ListKeys, []string{"containerPort", "protocol"})},
		{"the protocol has a default", ports.Item().Child("protocol").Default.Text() == "TCP"},
		{"a default may name a constant", Named("core/v1.AzureDiskVolumeSource").Child("kind").Default.Text() == "Shared"},
		{"finalizers are a set", Named("meta/v1.ObjectMeta").Child("finalizers").ListType == "set"},
		{"selectors are atomic", Named("meta/v1.LabelSelector").Atomic && spec.Child("nodeSelector").Atomic && !spec.Atomic},
		{"only plain scalars omit zero", spec.Child("hostNetwork").OmitsZero && !spec.Child("enableServiceLinks").OmitsZero},
		{"a container needs a name", slices.Equal(container.Required, []string{"name"})},
		{"a type may contain itself", recursive.Child("not") == recursive},
		{"the newest stable version is preferred", autoscaler.Versions[0] == "v2" && autoscaler.Schema("v9") == autoscaler.Schema("v2")},
		{"older versions have their own schema", autoscaler.Schema("v1").Name == "autoscaling/v1.HorizontalPodAutoscaler"},
		{"resources are plural", Builtin("networking.k8s.io", "Ingress").Resource == "ingresses" && Builtin("networking.k8s.io", "NetworkPolicy").Resource == "networkpolicies"},
		{"scopes are known", Builtin("", "Pod").Namespaced && !Builtin("", "Namespace").Namespaced},
		{"removed groups are left out", Builtin("extensions", "Deployment") == nil},
		{"a group is no part of a kind", Builtin("", "Deployment.apps") == nil},
		{"built-in kinds are not custom", !autoscaler.Custom()},
		{"the unknown is nil", Named("core/v1.Nothing").Child("a").Item() == nil},
	})
}

func BenchmarkDecodePod(b *testing.B) {
	decoding.Lock()
	defer decoding.Unlock()
	defer func(kept map[string]*Schema) { decodedTypes = kept }(decodedTypes)
	for b.Loop() {
		decodedTypes = map[string]*Schema{}
		decodeStruct("core/v1.Pod")
	}
}
