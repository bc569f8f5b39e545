package main

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/templates"
	"github.com/undercoat-dev/undercoat/webhook"
)

// fixedCatalog has what a Pod that names a known template needs of webhook.Catalogs.
type fixedCatalog struct {
	webhook.Catalogs
	catalog *templates.Catalog
}

func (f fixedCatalog) Current() *templates.Catalog { return f.catalog }

func (fixedCatalog) Namespace(context.Context, string) (*metav1.ObjectMeta, error) { return nil, nil }

// BenchmarkHandler is the handler without TLS and the network, for profiles and allocation counts.
func BenchmarkHandler(b *testing.B) {
	run := &bench{sizes: fullSizes}
	if err := run.captureReviews(b.Context()); err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name, template string
		pod            shape
	}{
		{"2 containers", plainTemplate, usualPod},
		{"20 containers", plainTemplate, largePod},
		{"crowded", among(run.templates, pickyTemplate), usualPod},
		{"computed", computedTemplate(mixedValues, run.sets), run.choosingPod()},
	} {
		b.Run(c.name, func(b *testing.B) {
			handler := handlerOf(b, c.template)
			body, answer := bytes.NewReader(nil), new(bytes.Buffer)
			request := httptest.NewRequest(http.MethodPost, "/mutate?timeout=10s", body)
			request.Header.Set("Content-Type", "application/json")
			request.ContentLength = int64(len(run.reviews[c.pod]))
			b.ReportAllocs()
			for b.Loop() {
				body.Reset(run.reviews[c.pod])
				answer.Reset()
				handler.ServeHTTP(&httptest.ResponseRecorder{Body: answer}, request)
			}
			if !bytes.Contains(answer.Bytes(), []byte(`"patch":`)) {
				b.Fatalf("no patch in %s", answer)
			}
		})
	}
}

func handlerOf(b *testing.B, template string) http.Handler {
	source, err := templates.Parse("template.yaml", []byte(template))
	if err != nil {
		b.Fatal(err)
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		b.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{Sources: []*templates.Source{source}})
	return webhook.NewHandler(fixedCatalog{catalog: catalog}, logr.Discard(), nil)
}
