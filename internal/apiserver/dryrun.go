package apiserver

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// carrier is a kind that takes a pod spec through a dry run. The API server drops from a pod
// template what it would drop from a Pod, and no plugin adds to one.
type carrier struct {
	resource, object string
	specAt           []string
}

var (
	// A PodTemplate runs nothing, so the right to create one gives the webhook no power.
	podTemplate = carrier{
		resource: "podtemplates", specAt: []string{"template", "spec"},
		object: `{"apiVersion":"v1","kind":"PodTemplate","metadata":{"generateName":"undercoat-probe-"}}`,
	}
	// Kubernetes' edit and admin roles lack PodTemplates, so a user's dry run may need this one.
	replicationController = carrier{
		resource: "replicationcontrollers", specAt: []string{"spec", "template", "spec"},
		object: `{"apiVersion":"v1","kind":"ReplicationController","metadata":{"generateName":"undercoat-probe-"},
			"spec":{"replicas":0,"template":{"metadata":{"labels":{"undercoat.dev/probe":"true"}}}}}`,
	}
)

// DryRun returns a pod spec as the API server would store it. It stores nothing.
func (r *Reader) DryRun(ctx context.Context, spec *jsontree.Node) (*jsontree.Node, error) {
	stored, err := r.dryRunIn(ctx, podTemplate, spec)
	if !apierrors.IsForbidden(err) {
		return stored, err
	}
	stored, secondErr := r.dryRunIn(ctx, replicationController, spec)
	if apierrors.IsForbidden(secondErr) {
		return nil, err
	}
	return stored, secondErr
}

func (r *Reader) dryRunIn(ctx context.Context, c carrier, spec *jsontree.Node) (*jsontree.Node, error) {
	result := r.discovery.RESTClient().Post().AbsPath("/api/v1").Namespace(r.namespace).Resource(c.resource).
		Param("dryRun", metav1.DryRunAll).
		SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Accept", runtime.ContentTypeJSON).
		Body(jsontree.MustParse(c.object).WithAt(c.specAt, spec).Append(nil)).
		Do(ctx)
	data, err := result.Raw()
	if err != nil {
		return nil, result.Error() // This one has the server's own message.
	}
	answer, err := jsontree.Parse(data)
	return answer.At(c.specAt...), err
}

// disabledGates makes one dry run for each gate. A gate counts as off only if the server accepts its
// probe and the field is gone, so that no doubt ever costs a template a field.
func (r *Reader) disabledGates(ctx context.Context) ([]string, error) {
	var names []string
	var refusal error
	anyAccepted := false
	for _, gate := range kube.Gates {
		stored, err := r.DryRun(ctx, gate.Probe())
		switch {
		case apierrors.IsInvalid(err):
			refusal = err
			continue
		case err != nil:
			return nil, err
		case !gate.IsUsedIn(stored):
			names = append(names, gate.Name)
		}
		anyAccepted = true
	}
	if !anyAccepted {
		return nil, refusal // An admission policy refuses them all.
	}
	return names, nil
}
