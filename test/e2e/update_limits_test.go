package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func updating(object, oldObject string) string {
	return fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "UPDATE",
		"namespace": "shop", "kind": {"version": "v1", "kind": "Pod"}, "object": %s%s}}`, object, oldObject)
}

// storedPod has an old revision of the template base, and these fields in its container.
func storedPod(fields, managedFields string) string {
	return `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","annotations":{"undercoat.dev/template":"base","undercoat.dev/applied":"base@old"},
		"managedFields":[{"manager":"m","operation":"Apply","fieldsV1":{"f:metadata":{"f:annotations":{"f:undercoat.dev/template":{}}},
		"f:spec":{"f:containers":{"k:{\"name\":\"app\"}":{".":{},"f:name":{},` + managedFields + `}}}}}]},
		"spec":{"containers":[{"name":"app",` + fields + `}]}}`
}

func TestAnUpdateWithoutAProperOldObjectIsRefused(t *testing.T) {
	s := startStandalone(t)
	pod := storedPod(`"image":"a:1"`, `"f:image":{}`)
	for oldObject, want := range map[string]string{
		``:                    "request.oldObject of an update must be a map, and is null",
		`, "oldObject": null`: "request.oldObject of an update must be a map, and is null",
		`, "oldObject": "x"`:  "request.oldObject of an update must be a map, and is a string",
		`, "oldObject": {}`:   "an update keeps the kind",
	} {
		_, answer, err := s.post("application/json", updating(pod, oldObject))
		check(t, err)
		check(t, mentions(answer, `"allowed":false`, want))
	}
}

func TestTheLargestUpdatesAtOnceDoNotKillTheServer(t *testing.T) {
	s := startStandalone(t)
	s.write(t, "base.yaml", template("ClusterBaseTemplate", "base", `{onUpdate: Apply,
		template: {spec: {nodeSelector: {pool: second}, containers: [{name: "*", env: [{name: TZ, value: UTC}]}]}},
		overrides: [{patch: [{op: remove, path: "/spec/containers/*/env/[name=E7]"}]}]}`))
	eventually(t, func() error { return s.patches("second") })
	// The two versions differ in every entry, so that no step can skip them as equal text.
	update := func(entries int, managedFields string) string {
		version := func(value string) string {
			return storedPod(`"image":"a:1","env":[`+repeated(entries, ",", `{"name":"E#","value":"`+value+`"}`)+`]`, managedFields)
		}
		body := updating(version("v"), `, "oldObject": `+version("w"))
		return body + strings.Repeat(" ", 7<<20-len(body))
	}
	bodies := []string{
		update(95_000, `"f:env":{}`),
		update(25_000, `"f:env":{`+repeated(25_000, ",", `"k:{\"name\":\"E#\"}":{".":{},"f:name":{},"f:value":{}}`)+`}`),
	}
	var requests sync.WaitGroup
	for i := range 6 {
		requests.Go(func() {
			code, answer, err := s.post("application/json", bodies[i%2])
			// On a slow machine some may wait past their deadline, which is an answer too.
			if err != nil || !strings.Contains(answer, `"allowed":true`) && !strings.Contains(answer, "deadline") {
				t.Errorf("got %d %.200s, %v", code, answer, err)
			}
		})
	}
	requests.Wait()
	check(t, s.patches("second"))
}
