package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kylelemons/godebug/diff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const demoDir = "hack/demo/"

// demo has a cluster of its own, so it does not disturb the one from `make up`.
func demo(ctx context.Context) (err error) {
	heading("Starting etcd and kube-apiserver, and installing the chart")
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if _, err := cluster.Kubectl(ctx, "create", "--filename", demoDir+"sandbox-crd.yaml"); err != nil {
		return err
	}
	if _, err := deploy(ctx, cluster); err != nil {
		return err
	}
	if err := showFile("The platform team writes a template once", "template.yaml"); err != nil {
		return err
	}
	if _, err := cluster.Kubectl(ctx, "create", "--filename", demoDir+"template.yaml"); err != nil {
		return err
	}
	for _, kind := range []string{"Pod", "Sandbox"} {
		if err := showAdmission(ctx, cluster, kind); err != nil {
			return err
		}
	}
	heading("Stopping the cluster. `make up` starts one that stays.")
	return nil
}

// showAdmission creates an object, and compares it with a dry run that names no template.
func showAdmission(ctx context.Context, cluster *localcluster.Cluster, kind string) error {
	file := strings.ToLower(kind) + ".yaml"
	if err := showFile("A "+kind+" names it", file); err != nil {
		return err
	}
	unannotated, err := cluster.Kubectl(ctx, "annotate", "--local", "--filename", demoDir+file, "--output=json", v1alpha1.TemplateAnnotation+"-")
	if err != nil {
		return err
	}
	plain, err := cluster.Apply(ctx, unannotated, "--server-side", "--dry-run=server", "--output=json")
	if err != nil {
		return err
	}
	stored, err := cluster.Kubectl(ctx, "apply", "--server-side", "--filename", demoDir+file, "--output=json")
	if err != nil {
		return err
	}
	if !strings.Contains(stored, v1alpha1.AppliedAnnotation) {
		return fmt.Errorf("the %s was stored without its template:\n%s", kind, stored)
	}
	before, beforeErr := readable(plain)
	after, afterErr := readable(stored)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	heading("What the API server stored, against the same " + kind + " without the annotation")
	fmt.Println(diff.Diff(strings.TrimSpace(before), strings.TrimSpace(after)))
	return nil
}

// readable returns an object as YAML, less the fields that differ between any two objects.
func readable(object string) (string, error) {
	var parsed unstructured.Unstructured
	if err := parsed.UnmarshalJSON([]byte(object)); err != nil {
		return "", err
	}
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "generation"} {
		unstructured.RemoveNestedField(parsed.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(parsed.Object, "status")
	text, err := yaml.Marshal(parsed.Object)
	return string(text), err
}

func showFile(title, name string) error {
	text, err := os.ReadFile(demoDir + name)
	if err != nil {
		return err
	}
	heading(title + " (" + demoDir + name + ")")
	fmt.Print(string(text))
	return nil
}

func heading(text string) { fmt.Printf("\n== %s\n\n", text) }
