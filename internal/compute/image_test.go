package compute

import (
	"strings"
	"testing"
)

func TestImageTakesAReferenceApart(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	const invalid = "the text is no image reference"
	partial := compileString(t, &Compiler{}, `{{ with image .object.image }}{{ .registry }}|{{ .repository }}|{{ .tag }}|{{ .digest }}|{{ .suffix }}{{ end }}`)
	for image, want := range map[string]string{
		"nginx":                        `"docker.io|library/nginx|latest||"`,
		"nginx:5000":                   `"docker.io|library/nginx|5000||:5000"`,
		"acme/tool:2":                  `"docker.io|acme/tool|2||:2"`,
		"index.docker.io/nginx":        `"docker.io|library/nginx|latest||"`,
		"localhost/own":                `"localhost|own|latest||"`,
		"host:5000/a/b":                `"host:5000|a/b|latest||"`,
		"[::1]:5000/a:1":               `"[::1]:5000|a|1||:1"`,
		"example.com/a@" + digest:      `"example.com|a||` + digest + `|@` + digest + `"`,
		"example.com/a:1@" + digest:    `"example.com|a|1|` + digest + `|:1@` + digest + `"`,
		"":                             `"||||"`,
		"example.com/SECRET":           invalid,
		"a:SECRET:b":                   invalid,
		"a@sha256:SECRET":              invalid,
		strings.Repeat("secret", 1000): invalid,
	} {
		evaluation := round(newSession(t), `{"image": "`+image+`"}`)
		got := outcome(evaluation, evaluation.Value(partial))
		if !strings.Contains(got, want) || strings.Contains(strings.ToLower(got), "secret") {
			t.Errorf("%.50s gives %s, want %s", image, got, want)
		}
	}
}
