package cases

import (
	"strings"
	"testing"
)

func testASandboxsPodPassesTheRestrictedLevel(t *testing.T, s *server) {
	must(t, s.CreateNamespace(t.Context(), "restricted", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	podOf := func(template string) outcome {
		sandbox := s.admit(t, tree(`{"apiVersion": "agents.x-k8s.io/v1", "kind": "Sandbox",
			"metadata": {"name": "s", "namespace": "restricted", "annotations": {"undercoat.dev/template": %q}},
			"spec": {"podTemplate": {"spec": {"containers": [{"name": "agent", "image": "agent:1"}]}}}}`, template), "")
		must(t, sandbox.refusal)
		return s.admit(t, tree(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "s", "namespace": "restricted"}, "spec": %s}`,
			sandbox.object.At("spec", "podTemplate", "spec")), "")
	}
	for _, template := range []string{"builtin.restricted", "builtin.sandbox"} {
		if got := podOf(template); got.refusal != nil {
			t.Errorf("%s: %v", template, got.refusal)
		}
	}
	if got := podOf(""); got.refusal == nil || !strings.Contains(got.refusal.Error(), "PodSecurity") {
		t.Errorf("with no template, got %v, want Pod Security's refusal", got.refusal)
	}
}
