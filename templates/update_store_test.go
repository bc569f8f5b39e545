package templates_test

import (
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// store holds one object and takes writes to it through a catalog. It records owners with the API
// server's own field manager, and neither defaults nor validates: test/laws does that on a real server.
type store struct {
	t        *testing.T
	catalog  *templates.Catalog
	managers *managedfields.FieldManager
	object   *jsontree.Node
	user     string

	// These are from the last write.
	warnings string
	patch    []byte
	err      error
}

var typeConverter = applyconfigurations.NewTypeConverter(scheme.Scheme)

// setTemplates takes pairs of a name and a spec.
func (s *store) setTemplates(namesAndSpecs ...string) {
	text := "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n"
	for i := 0; i < len(namesAndSpecs); i += 2 {
		text += fmt.Sprintf("---\n%smetadata: {name: %s}\nspec: %s\n", header, namesAndSpecs[i], namesAndSpecs[i+1])
	}
	s.catalog = catalogOf(s.t, text)
}

func (s *store) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *store) decode(text string) *unstructured.Unstructured {
	s.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	s.must(err)
	object := &unstructured.Unstructured{}
	s.must(object.UnmarshalJSON(data))
	return object
}

func (s *store) live(like *unstructured.Unstructured) *unstructured.Unstructured {
	if s.object != nil {
		return s.decode(s.object.String())
	}
	s.managers = managedfieldstest.NewFakeFieldManager(typeConverter, like.GroupVersionKind())
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(like.GroupVersionKind())
	return empty
}

// apply is server-side apply.
func (s *store) apply(manifest string) {
	s.t.Helper()
	object := s.decode(manifest)
	live := s.live(object)
	s.admit(s.managers.Apply(live, object, "gitops", true))
}

// replace creates the object, or replaces it whole.
func (s *store) replace(manifest string) {
	s.t.Helper()
	object := s.decode(manifest)
	live := s.live(object)
	s.admit(s.managers.Update(live, object, fmt.Sprint("replace-", s.object != nil)))
}

// edit sends a JSON merge patch.
func (s *store) edit(patch string) {
	s.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	s.must(err)
	data, err = jsonpatch.MergePatch(s.object.Append(nil), data)
	s.must(err)
	s.admit(s.managers.Update(s.live(nil), s.decode(string(data)), "edit"))
}

func (s *store) admit(write runtime.Object, err error) {
	s.t.Helper()
	s.must(err)
	operation := "CREATE"
	if s.object != nil {
		operation = "UPDATE"
	}
	request := templates.Request{Object: jsonOf(write), Namespace: "shop", Admission: func() []byte {
		return fmt.Appendf(nil, `{"operation":%q,"userInfo":{"username":%q}}`, operation, s.user)
	}}
	if s.object != nil {
		request.OldObject = s.object.Append(nil)
	}
	var result *templates.Result
	if result, s.err = s.catalog.Apply(s.t.Context(), request); s.err != nil {
		return
	}
	s.warnings, s.patch = strings.Join(result.Warnings, "\n"), result.Patch
	if result.Patch != nil {
		patch, err := jsonpatch.DecodePatch(result.Patch)
		s.must(err)
		request.Object, err = patch.Apply(request.Object)
		s.must(err)
	}
	s.object = jsontree.MustParse(string(request.Object))

	// The API server calls again after a patch, and that call must change nothing.
	again, err := s.catalog.Apply(s.t.Context(), request)
	s.must(err)
	if again.Patch != nil {
		s.t.Errorf("the second call gives %s", again.Patch)
	}
}

// want checks the value at a path whose keys are separated by spaces. Absent is null.
func (s *store) want(path, value string) {
	s.t.Helper()
	s.must(s.err)
	got := s.object
	for key := range strings.FieldsSeq(path) {
		if items := got.Items(); len(items) > 0 {
			got = items[key[0]-'0']
		} else {
			got = got.Get(key)
		}
	}
	data, err := yaml.YAMLToJSON([]byte(value))
	s.must(err)
	if !jsontree.Equal(got, jsontree.MustParse(string(data))) {
		s.t.Errorf("%s is %s, want %s", path, got, data)
	}
}

// wantApplied takes items in which "now" stands for the catalog's current revision.
func (s *store) wantApplied(items ...string) {
	s.t.Helper()
	for i, item := range items {
		if name, isCurrent := strings.CutSuffix(item, "@now"); isCurrent {
			items[i] = name + "@" + infoOf(s.t, s.catalog, name).Revision
		}
	}
	if got, want := s.applied(), strings.Join(items, ", "); got != want {
		s.t.Errorf("applied is %q, want %q", got, want)
	}
}

func (s *store) applied() string {
	return s.object.At("metadata", "annotations", "undercoat.dev/applied").Text()
}

func (s *store) wantWarning(words ...string) {
	s.t.Helper()
	for _, word := range words {
		if !strings.Contains(s.warnings, word) {
			s.t.Errorf("no %q in the warnings: %s", word, s.warnings)
		}
	}
}

func (s *store) wantUnpatched() {
	s.t.Helper()
	if s.must(s.err); s.patch != nil || s.warnings != "" {
		s.t.Errorf("the write got the patch %s and the warnings %q", s.patch, s.warnings)
	}
}
