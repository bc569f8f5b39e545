package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

func repeated(count int, separator, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func naming(templates string) string {
	return strings.Replace(goodReview, `"base"`, `"`+templates+`"`, 1)
}

func withInContainer(fields string) string {
	return strings.Replace(goodReview, `"image"`, fields+`, "image"`, 1)
}

func saving(kind, spec string) string {
	namespace := map[string]string{"BaseTemplate": "full"}[kind]
	return fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE",
		"namespace": %q, "kind": {"group": "undercoat.dev", "kind": %q}, "object": {"metadata": {"name": "new"}, "spec": %s}}}`, namespace, kind, spec)
}

func (s *standalone) postTo(path, body string) (string, error) {
	at := *s
	at.address += path + "#" // what post appends becomes a fragment, which is not sent
	_, answer, err := at.post("application/json", body)
	return answer, err
}

func TestEachLimitIsRefusedByName(t *testing.T) {
	s := startStandalone(t)
	cluster := func(name, spec string) string { return template("ClusterBaseTemplate", name, spec) + "\n" }
	chain := cluster("level0", "{}")
	for i := 1; i <= 16; i++ {
		chain += cluster(fmt.Sprint("level", i), fmt.Sprintf("{extends: [level%d]}", i-1))
	}
	s.write(t, "limits.yaml", chain+
		cluster("loops", `{goTemplate: true, template: {spec: {hostname: "{{ range 999 }}{{ range 999 }}{{ end }}{{ end }}"}}}`)+
		cluster("prints", `{goTemplate: true, template: {spec: {hostname: "{{ repeat 2000000 .object.kind }}"}}}`)+
		cluster("costly", `{match: {objectSelector: {matchLabels: {costly: "1"}}, conditions: [{name: c,
			expression: "[object.spec.containers[0].args].all(l, l.all(a, l.all(b, l.all(c, c != ''))))"}]}}`)+
		repeated(100, "\n", "---\n{apiVersion: undercoat.dev/v1alpha1, kind: BaseTemplate, metadata: {name: t#, namespace: full}}"))
	eventually(t, func() error { return mentions(s.log(), "Reloaded") })

	list := func(key string) string {
		return `{"list": {"elements": [` + repeated(101, ",", `{"`+key+`": #}`) + `]}}`
	}
	costly := strings.Replace(withInContainer(`"args": [`+repeated(200, ",", `"a"`)+`]`), `"annotations"`, `"labels": {"costly": "1"}, "annotations"`, 1)
	for _, test := range []struct{ limit, path, body string }{
		{"limit of 7 MiB", "/mutate", goodReview + strings.Repeat(" ", 7<<20)},
		{"limit of 1,000 levels", "/mutate", withInContainer(`"x": ` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000))},
		{"limit of 600000 JSON values", "/mutate", withInContainer(`"env": [` + strings.Repeat("1,", 3_000_000) + `1]`)},
		{"limit of 16 names", "/mutate", naming(repeated(17, ",", "level#"))},
		{"limit of 100,000 steps", "/mutate", naming("loops")},
		{"limit of 1 MiB of text", "/mutate", naming("prints")},
		{"cost limit for CEL", "/mutate", costly},
		{"deadline", "/mutate?timeout=1ns", goodReview},
		{"limit of 1 MiB for a template", "/validate", saving("ClusterBaseTemplate", `{"template": {"spec": {"hostname": "`+strings.Repeat("a", 1<<20)+`"}}}`)},
		{"limit of 16 levels of extends", "/validate", saving("ClusterBaseTemplate", `{"extends": ["level16"]}`)},
		{"limit of 10,000 parameter sets", "/validate", saving("ClusterBaseTemplate", `{"generators": [{"matrix": {"generators": [`+list("a")+","+list("b")+`]}}]}`)},
		{"limit of 100 BaseTemplates", "/validate", saving("BaseTemplate", `{}`)},
	} {
		t.Run(test.limit, func(t *testing.T) {
			answer, err := s.postTo(test.path, test.body)
			check(t, err)
			if strings.Contains(answer, `"allowed":true`) || !strings.Contains(answer, test.limit) {
				t.Errorf("got %.500s", answer)
			}
		})
	}
	check(t, s.patches("first"))
}

func TestSixtyFourOfTheLargestRequestsAtOnceDoNotKillTheServer(t *testing.T) {
	s := startStandalone(t)
	// The override makes the engine look inside every entry.
	s.write(t, "base.yaml", template("ClusterBaseTemplate", "base", `{
		template: {spec: {nodeSelector: {pool: second}, containers: [{name: "*", env: [{name: TZ, value: UTC}]}]}},
		overrides: [{patch: [{op: remove, path: "/spec/containers/*/env/[name=E7]"}]}]}`))
	eventually(t, func() error { return s.patches("second") })
	pad := func(body string) string { return body + strings.Repeat(" ", 7<<20-len(body)) }
	bodies := []string{
		pad(withInContainer(`"env": [` + repeated(190_000, ",", `{"name":"E#","value":"v"}`) + `]`)),
		pad(withInContainer(`"workingDir": "` + strings.Repeat("a", 7<<20-1000) + `"`)),
	}
	var requests sync.WaitGroup
	for i := range 64 {
		requests.Go(func() {
			// On a slow machine some may wait past their deadline, which is an answer too.
			code, answer, err := s.post("application/json", bodies[min(i%8, 1)])
			if err != nil || !strings.Contains(answer, `"allowed":true`) && !strings.Contains(answer, "deadline") {
				t.Errorf("got %d %.200s, %v", code, answer, err)
			}
		})
	}
	check(t, s.patches("second"))
	requests.Wait()
	check(t, s.patches("second"))
}

func TestStalledUploadsHoldUpNoOtherRequest(t *testing.T) {
	s := startStandalone(t)
	for range 40 {
		connection, err := tls.Dial("tcp", s.address, s.client.Transport.(*http.Transport).TLSClientConfig)
		check(t, err)
		defer func() { _ = connection.Close() }()
		_, err = fmt.Fprintf(connection, "POST /mutate HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n{", 7<<20)
		check(t, err)
	}
	answer, err := s.postTo("/mutate", goodReview+strings.Repeat(" ", 1<<20))
	check(t, err)
	check(t, mentions(answer, `"allowed":true`))
}

func TestOnlyHTTP1OverRecentTLSIsSpoken(t *testing.T) {
	s := startStandalone(t)
	config := s.client.Transport.(*http.Transport).TLSClientConfig.Clone()
	config.NextProtos = []string{"h2", "http/1.1"}
	connection, err := tls.Dial("tcp", s.address, config)
	check(t, err)
	if protocol := connection.ConnectionState().NegotiatedProtocol; protocol == "h2" {
		t.Error("the server offers HTTP/2")
	}
	check(t, connection.Close())

	config.MinVersion, config.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	if _, err := tls.Dial("tcp", s.address, config); err == nil {
		t.Error("the server speaks TLS 1.1")
	}
}
