package laws

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// method is a way to send a manifest, named by its kubectl command.
type method string

const (
	clientSideApply method = "apply"
	serverSideApply method = "apply --server-side"
	replace         method = "replace"
)

var methods = []method{clientSideApply, serverSideApply, replace}

// sender sends manifests of one kind by one method. It makes kubectl's requests itself, since
// starting kubectl costs more than all that the server does.
type sender struct {
	server server
	kind   kind
	method method
	// runsKubectl leaves the writes and the diff to the real program.
	runsKubectl bool
}

// answer is what the API server made of a manifest.
type answer struct {
	object   tree
	warnings []string
}

func nameOf(object tree) string { return fmt.Sprint(fields(object["metadata"])["name"]) }

func versionOf(object tree) any { return fields(object["metadata"])["resourceVersion"] }

// write sends a manifest over the stored object, which is nil at first.
func (s sender) write(ctx context.Context, stored, manifest tree) (answer, error) {
	if !s.runsKubectl {
		return s.request(ctx, stored, manifest, false)
	}
	command := string(s.method)
	if stored == nil && s.method == replace {
		command = "create"
	}
	output, warnings, err := s.kubectl(ctx, command+" --output json --show-managed-fields", manifest)
	if err != nil {
		return answer{}, err
	}
	object, err := decode(output)
	return answer{object: object, warnings: warnings}, err
}

// diff returns what kubectl diff would show. That command has no form for replace, which gets a dry run.
func (s sender) diff(ctx context.Context, stored, manifest tree) (string, error) {
	if s.runsKubectl && s.method != replace {
		output, _, err := s.kubectl(ctx, strings.Replace(string(s.method), "apply", "diff", 1), manifest)
		var exit *exec.ExitError
		if errors.As(err, &exit) && exit.ExitCode() == 1 && len(output) > 0 {
			return string(output), nil
		}
		return "", err
	}
	dry, err := s.request(ctx, stored, manifest, true)
	if err != nil {
		return "", err
	}
	before, after := clone(stored), clone(dry.object)
	delete(mapAt(before, "metadata"), "managedFields")
	delete(mapAt(after, "metadata"), "managedFields")
	return difference("", before, after), nil
}

func (s sender) kubectl(ctx context.Context, command string, manifest tree) (output []byte, warnings []string, err error) {
	cluster := s.server.cluster
	run := cluster.Command(ctx, cluster.Programs.Kubectl, append(strings.Fields(command), "--filename", "-")...)
	var complaint strings.Builder
	run.Stdin, run.Stderr = strings.NewReader(encode(manifest)), &complaint
	if output, err = run.Output(); err != nil {
		return output, nil, fmt.Errorf("kubectl: %w: %s", err, complaint.String())
	}
	return output, strings.Split(complaint.String(), "\n"), nil
}

func (s sender) request(ctx context.Context, stored, manifest tree, dryRun bool) (answer, error) {
	client, name, body := s.server.client, nameOf(manifest), clone(manifest)
	manager := "kubectl-create"
	if s.method == clientSideApply {
		manager = "kubectl-client-side-apply"
		annotations := mapAt(body, "metadata", "annotations")
		annotations[lastApplied] = encode(body) + "\n"
	}
	var request *rest.Request
	switch {
	case s.method == serverSideApply:
		request, manager = client.Patch(types.ApplyPatchType).AbsPath(s.kind.url(), name), "kubectl"
	case stored == nil:
		request = client.Post().AbsPath(s.kind.url()).SetHeader("Content-Type", "application/json")
	case s.method == replace:
		mapAt(body, "metadata")["resourceVersion"] = versionOf(stored)
		request, manager = client.Put().AbsPath(s.kind.url(), name).SetHeader("Content-Type", "application/json"), "kubectl-replace"
	default:
		patchType, patch, err := s.threeWayPatch(stored, body)
		if err != nil || string(patch) == "{}" {
			return answer{object: stored}, err
		}
		if body, err = decode(patch); err != nil {
			return answer{}, err
		}
		request = client.Patch(patchType).AbsPath(s.kind.url(), name)
	}
	if dryRun {
		request.Param("dryRun", "All")
	}
	result := request.SetHeader("Accept", "application/json").Param("fieldManager", manager).
		Param("fieldValidation", "Strict").Body([]byte(encode(body))).Do(ctx)
	if err := result.Error(); err != nil {
		return answer{}, err
	}
	data, _ := result.Raw()
	object, err := decode(data)
	got := answer{object: object}
	for _, warning := range result.Warnings() {
		got.warnings = append(got.warnings, warning.Text)
	}
	return got, err
}

func (s sender) threeWayPatch(stored, manifest tree) (types.PatchType, []byte, error) {
	original, modified, current := []byte(fmt.Sprint(annotationsOf(stored)[lastApplied])), []byte(encode(manifest)), []byte(encode(stored))
	if s.kind.isCustom() {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		return types.MergePatchType, patch, err
	}
	typed, err := scheme.Scheme.New(runtimeschema.GroupVersionKind{Group: s.kind.group, Version: s.kind.version, Kind: s.kind.name})
	if err != nil {
		return "", nil, err
	}
	strategies, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, strategies, true)
	return types.StrategicMergePatchType, patch, err
}
