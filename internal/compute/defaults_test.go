package compute

import "testing"

func TestOnlySomeExpressionsNeedDefaults(t *testing.T) {
	for text, want := range map[string]bool{
		`{{ .item.imagePullPolicy }}`:                          true,
		`{{ range .object.spec.containers }}{{ end }}`:         true,
		`{{ toJson .item }}`:                                   true,
		`{{ toJson . }}`:                                       true,
		`{{ .params.size }}-{{ .namespace.name }}`:             false,
		`{{ index .object.metadata.labels "app" }}`:            false,
		`{{ .item.name }}={{ .item.image }}`:                   false,
		`{{ dig "resources" "requests" "cpu" "" .item }}`:      false,
		`{{ $own := .item.resources }}{{ $own.requests.cpu }}`: false,
	} {
		var compiler Compiler
		if _, err := compiler.Compile(text); err != nil {
			t.Fatal(err)
		}
		if got := compiler.ReadsDefaults(); got != want {
			t.Errorf("%s: needs defaults %t, want %t", text, got, want)
		}
	}
}
