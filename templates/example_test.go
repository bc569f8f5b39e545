package templates_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/undercoat-dev/undercoat/templates"
)

const examplePod = `{"apiVersion": "v1", "kind": "Pod",
	"metadata": {"name": "shop", "annotations": {"undercoat.dev/template": "web"}},
	"spec": {"containers": [{"name": "app", "image": "nginx:1.27"}]}}`

// printSpec applies a template named web to examplePod.
func printSpec(options templates.Options, spec string) {
	source, err := templates.Parse("web.yaml", []byte("apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\nmetadata: {name: web}\n"+spec))
	if err != nil {
		log.Fatal(err)
	}
	compiler, err := templates.NewCompiler(options)
	if err != nil {
		log.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{Sources: []*templates.Source{source}})
	result, err := catalog.Apply(context.Background(), templates.Request{Object: []byte(examplePod)})
	if err != nil {
		log.Fatal(err)
	}
	var pod struct{ Spec json.RawMessage }
	if err := json.Unmarshal(result.Object(), &pod); err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(pod.Spec))
}

func Example() {
	// templates.Load reads a file or a folder in the same way.
	source, err := templates.Parse("web.yaml", []byte("spec:\n  hostname: shop\n"))
	if err != nil {
		log.Fatal(err)
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		log.Fatal(err)
	}
	catalog := compiler.Compile(templates.Contents{Sources: []*templates.Source{source}})

	result, err := catalog.Apply(context.Background(), templates.Request{Object: []byte(examplePod)})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range result.Changes() {
		if change.Template != "" {
			fmt.Printf("%s from %s:%d\n", change.Path, change.File, change.Line)
		}
	}
	// Output: /spec/hostname from web.yaml:2
}

func ExampleOptions_functions() {
	printSpec(templates.Options{Functions: map[string]any{
		"repository": func(image string) string {
			name, _, _ := strings.Cut(image, ":")
			return name
		},
	}}, `
spec:
  goTemplate: true
  template: {spec: {containers: [{name: "*", workingDir: "/srv/{{ repository .item.image }}"}]}}`)
	// Output: {"containers":[{"name":"app","image":"nginx:1.27","workingDir":"/srv/nginx"}]}
}

func ExampleGenerator() {
	zones := func(config []byte) ([]map[string]string, error) {
		var c struct{ Region string }
		err := json.Unmarshal(config, &c)
		return []map[string]string{{"zone": c.Region + "-a"}, {"zone": c.Region + "-b"}}, err
	}
	printSpec(templates.Options{Generators: map[string]templates.Generator{"zones": zones}}, `
spec:
  goTemplate: true
  generators: [{custom: {name: zones, config: {region: eu}}}]
  template: {spec: {nodeSelector: {zone: "{{ .params.zone }}"}}}`)
	// Output: {"containers":[{"name":"app","image":"nginx:1.27"}],"nodeSelector":{"zone":"eu-a"}}
}

func ExampleBuilder() {
	hostname := templates.Builder{Name: "hostname", Build: func(_ context.Context, object []byte) ([]byte, error) {
		var pod struct{ Metadata struct{ Name string } }
		if err := json.Unmarshal(object, &pod); err != nil {
			return nil, err
		}
		return json.Marshal(map[string]map[string]string{"spec": {"hostname": pod.Metadata.Name}})
	}}
	printSpec(templates.Options{Builders: []templates.Builder{hostname}}, `
spec:
  template: {spec: {hostname: default, subdomain: web}}`)
	// Output: {"containers":[{"name":"app","image":"nginx:1.27"}],"hostname":"shop","subdomain":"web"}
}
