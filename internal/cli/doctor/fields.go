package doctor

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

const plainPod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"undercoat-doctor"},"spec":{"containers":[{"name":"probe","image":"never-pulled:1"}]}}`

// checkFields reports the fields that Undercoat knows to leave out. It then makes a dry run of each
// Pod template, which also finds those of a feature gate that this build has never heard of.
func (in *Install) checkFields(ctx context.Context) (findings []Finding) {
	catalog, err := in.Catalog()
	if apierrors.IsForbidden(err) {
		return []Finding{forbidden("the templates")}
	}
	if err != nil {
		return []Finding{warning("fix the templates", "not checked: %v", err)}
	}
	var unchecked []Finding
	for _, info := range catalog.Templates() {
		for _, problem := range info.Warnings {
			if problem.Reason == templates.FieldDropped {
				findings = append(findings, warning("objects do without it until the template or the cluster changes", "%v", problem))
			}
		}
		if info.Builtin || !info.Ready() || !slices.ContainsFunc(info.Targets, isPod) || unchecked != nil {
			continue
		}
		dropped, err := in.droppedInDryRun(ctx, catalog, info)
		if err != nil {
			unchecked = []Finding{warning("give -n with a namespace where you can create a PodTemplate or a ReplicationController", "no dry run was made: %v", err)}
		}
		for _, field := range dropped {
			findings = append(findings, warning("turn on the field's feature gate, or remove the field",
				"template %q: the API server dropped %s in a dry run", path.Join(info.Namespace, info.Name), field))
		}
	}
	return append(findings, unchecked...)
}

func isPod(target templates.Target) bool { return target.Kind == kube.Pod }

// droppedInDryRun returns the fields that a template gives a plain Pod and that the API server does not keep.
func (in *Install) droppedInDryRun(ctx context.Context, catalog *templates.Catalog, info templates.Info) ([]string, error) {
	request := templates.Request{Object: []byte(plainPod), Namespace: cmp.Or(info.Namespace, in.ProbeNamespace), Use: []string{info.Name}}
	// A template may need more than a plain Pod has, such as a parameter or a volume. That is no fault.
	result, refusal := catalog.Preview(ctx, request)
	if refusal != nil {
		return nil, nil //nolint:nilerr // See above.
	}
	sent := jsontree.MustParse(string(result.Object())).Get("spec")
	stored, err := in.DryRun(ctx, sent)
	if apierrors.IsInvalid(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	changes := result.Changes()
	var fields []string
	findMissing(sent, stored, kube.Path{{Key: "spec"}}, "/spec", func(field kube.Path, pointer string) {
		if slices.ContainsFunc(changes, func(change templates.Change) bool {
			return change.Template == path.Join(info.Namespace, info.Name) && strings.HasPrefix(change.Path+"/", pointer+"/")
		}) {
			fields = append(fields, field.String())
		}
	})
	return fields, nil
}

// findMissing reports each outermost value that was sent and not stored. The API server never stores
// an empty value, so those do not count.
func findMissing(sent, stored *jsontree.Node, at kube.Path, pointer string, report func(at kube.Path, pointer string)) {
	if stored.IsNull() {
		if !isEmpty(sent) {
			report(at, pointer)
		}
		return
	}
	for _, member := range sent.Members() {
		findMissing(member.Value, stored.Get(member.Key), at.With(member.Key), pointer+"/"+jsontree.EscapeKey(member.Key), report)
	}
	rest := stored.Items()
	for i, item := range sent.Items() {
		// The server keeps the order, and may leave items out.
		var partner *jsontree.Node
		if len(rest) > 0 && rest[0].Get("name").Text() == item.Get("name").Text() {
			partner, rest = rest[0], rest[1:]
		}
		findMissing(item, partner, append(slices.Clip(at), kube.Step{Item: item, Index: i}), pointer+"/"+strconv.Itoa(i), report)
	}
}

func isEmpty(value *jsontree.Node) bool {
	return value.Len() == 0 && (value.Text() == "" || value.Text() == "0" || value.IsFalse())
}
