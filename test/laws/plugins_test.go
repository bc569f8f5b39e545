package laws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

// asAlwaysPulled returns the Pod as AlwaysPullImages leaves it, which no webhook can undo.
func asAlwaysPulled(pod tree) tree {
	pod = clone(pod)
	for _, container := range draw.Containers(fields(pod["spec"])) {
		container["imagePullPolicy"] = "Always"
	}
	return pod
}

// checkAlwaysPull covers what the generator does not draw: an image whose default policy is Always,
// so that the plugin's value looks like one that a template may replace.
func checkAlwaysPull(t *testing.T, s server) {
	t.Helper()
	template := tree{"spec": tree{"containers": []any{tree{"name": "*", "imagePullPolicy": "IfNotPresent"}}}}
	must(t, s.save(t.Context(), resource("cached", template)))
	must(t, s.awaitTemplates(t.Context(), "marker-cached"))
	pod := tree{"spec": tree{"containers": []any{tree{"name": "app", "image": "app:latest"}}}}
	for _, pass := range []string{"first", "second"} {
		stored, warnings, err := s.admit(t.Context(), naming(pod, "cached"), false)
		if err != nil {
			t.Fatalf("the %s pass is refused: %v", pass, err)
		}
		if !slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, "AlwaysPullImages") }) {
			t.Errorf("the %s pass warns %s, want the plugin named", pass, fmt.Sprint(warnings))
		}
		pod = stored
	}
}
