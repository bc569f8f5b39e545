package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// platformKinds stands in for the platforms' CRDs until the test ends.
func platformKinds(t *testing.T) {
	t.Helper()
	var documents string
	names := []string{"delete", "crd"}
	for _, words := range []string{
		"Sandbox sandboxes agents.x-k8s.io", "SandboxTemplate sandboxtemplates extensions.agents.x-k8s.io",
		"SandboxWarmPool sandboxwarmpools extensions.agents.x-k8s.io", "SandboxClaim sandboxclaims extensions.agents.x-k8s.io",
		"BatchSandbox batchsandboxes sandbox.opensandbox.io", "Pool pools sandbox.opensandbox.io",
	} {
		word := strings.Fields(words)
		names = append(names, word[1]+"."+word[2])
		documents += fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]s.%[3]s, annotations: {api-approved.kubernetes.io: unapproved}},
  spec: {group: %[3]s, scope: Namespaced, names: {kind: %[1]s, plural: %[2]s},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`, word[0], word[1], word[2])
	}
	applyEventually(t, documents)
	t.Cleanup(func() { mustKubectl(t, names...) })
}

// platforms does what the two controllers do: it makes each missing copy from the stored pod template.
type platforms struct{ t *testing.T }

func (p platforms) stored() map[string]*jsontree.Node {
	objects := map[string]*jsontree.Node{}
	list := mustKubectl(p.t, "get", "-n", "boxes", "-o", "json", "pods,sandboxes,sandboxtemplates,sandboxwarmpools,sandboxclaims,batchsandboxes,pools")
	for _, object := range jsontree.MustParse(list).Get("items").Items() {
		objects[object.TextOf("kind")+"/"+object.At("metadata", "name").Text()] = object
	}
	return objects
}

func (p platforms) create(objects []string) {
	if len(objects) > 0 {
		mustKubectl(p.t, "create", "-n", "boxes", "-f", writeFile(p.t, "objects.json", strings.Join(objects, "\n")))
	}
}

func madeBy(owner, object *jsontree.Node, apiVersion, kind string, labels map[string]string) string {
	reference := jsontree.MustParse(fmt.Sprintf(`[{"apiVersion":%s,"kind":%s,"name":%s,"uid":%s,"controller":true}]`,
		owner.Get("apiVersion"), owner.Get("kind"), owner.At("metadata", "name"), owner.At("metadata", "uid")))
	metadata := object.Get("metadata").With("name", owner.At("metadata", "name")).With("ownerReferences", reference)
	for key, value := range labels {
		metadata = metadata.WithAt([]string{"labels", key}, jsontree.NewString(value))
	}
	return object.With("apiVersion", jsontree.NewString(apiVersion)).With("kind", jsontree.NewString(kind)).With("metadata", metadata).String()
}

func (p platforms) reconcile() {
	stored := p.stored()
	var missing []string
	for owner, labels := range map[string]map[string]string{"SandboxWarmPool/warm": {"agents.x-k8s.io/warm-pool-sandbox": "1f"}, "SandboxClaim/claimed": nil} {
		if _, name, _ := strings.Cut(owner, "/"); stored["Sandbox/"+name] == nil {
			podTemplate := stored["SandboxTemplate/base"].At("spec", "podTemplate")
			podTemplate = podTemplate.With("spec", podTemplate.Get("spec").With("automountServiceAccountToken", jsontree.NewBool(false)).
				With("dnsPolicy", jsontree.NewString("None")).With("dnsConfig", jsontree.MustParse(`{"nameservers":["192.0.2.1"]}`)))
			sandbox := jsontree.MustParse(`{"metadata":{"annotations":{"agents.x-k8s.io/sandbox-template-ref":"base"}},"spec":{"podTemplate":` + podTemplate.String() + `}}`)
			missing = append(missing, madeBy(stored[owner], sandbox, "agents.x-k8s.io/v1", "Sandbox", labels))
			// The garbage collector may not know the kind yet.
			mustKubectl(p.t, "delete", "pod", name, "-n", "boxes", "--ignore-not-found")
		}
	}
	p.create(missing)
	mustKubectl(p.t, "delete", "pods", "-n", "boxes", "-l", "pool.opensandbox.io/evict")

	stored, missing = p.stored(), nil
	for key, owner := range stored {
		kind, name, _ := strings.Cut(key, "/")
		if stored["Pod/"+name] != nil {
			continue
		}
		switch kind {
		case "Sandbox":
			missing = append(missing, madeBy(owner, owner.At("spec", "podTemplate"), "v1", "Pod", owner.At("metadata", "labels").StringMap()))
		case "BatchSandbox":
			missing = append(missing, madeBy(owner, owner.At("spec", "template"), "v1", "Pod", nil))
		case "Pool":
			missing = append(missing, madeBy(owner, owner.At("spec", "template"), "v1", "Pod", map[string]string{"sandbox.opensandbox.io/pool-name": name}))
		}
	}
	p.create(missing)
}

// follow runs the kubectl command at the end of each cure.
func (p platforms) follow(cures map[string]string) {
	for _, cure := range cures {
		steps, _, _ := strings.Cut(cure, "  # ")
		if at := strings.LastIndex(steps, "kubectl "); at >= 0 && !strings.Contains(steps[at:], "replace") {
			mustKubectl(p.t, strings.Fields(strings.ReplaceAll(steps[at:], "'", ""))[1:]...)
		}
	}
	p.reconcile()
}

func TestDriftsAdviceRenewsSandboxes(t *testing.T) {
	save := editsIn(t, "boxes")
	platformKinds(t)
	revision := func(grace int, env string) string {
		return fmt.Sprintf(`template: {spec: {terminationGracePeriodSeconds: %d, containers: [{name: "*", env: [%s]}]}}`, grace, env)
	}
	const token, named = "{name: TOKEN, value: s3cret}", "annotations: {undercoat.dev/template: t}"
	save(revision(1, token))
	sandbox := func(group, kind, name, metadata, field, podMetadata string) string {
		return fmt.Sprintf("---\n{apiVersion: %s/v1, kind: %s, metadata: {name: %s, namespace: boxes, %s}, spec: {%s: {metadata: {%s}, spec: {containers: [{name: app, image: 'app:1'}]}}}}\n",
			group, kind, name, metadata, field, podMetadata)
	}
	const agents, extensions, open = "agents.x-k8s.io", "extensions.agents.x-k8s.io", "sandbox.opensandbox.io"
	sources := []string{
		sandbox(agents, "Sandbox", "outer", named, "podTemplate", ""), sandbox(extensions, "SandboxTemplate", "base", named, "podTemplate", ""),
		sandbox(open, "Pool", "pool", named, "template", ""), sandbox(open, "BatchSandbox", "batch", named, "template", ""),
	}
	for _, source := range sources {
		awaitDryRun(t, source, "TOKEN", true)
	}
	applyEventually(t, strings.Join(sources, "")+sandbox(agents, "Sandbox", "inner", "", "podTemplate", named)+`---
{apiVersion: extensions.agents.x-k8s.io/v1, kind: SandboxWarmPool, metadata: {name: warm, namespace: boxes}, spec: {}}
---
{apiVersion: extensions.agents.x-k8s.io/v1, kind: SandboxClaim, metadata: {name: claimed, namespace: boxes}, spec: {}}`)
	p := platforms{t}
	p.reconcile()
	driftSays(t, "-n boxes", 0, "0 of 13 objects")

	save(revision(1, token) + ", onUpdate: Keep, skipContainers: [other]")
	driftSays(t, "-n boxes", 0, "0 of 13 objects", "would come out the same")

	save(revision(2, token))
	const fix = "undercoat drift --fix -n boxes"
	cures := curesIn(t, "boxes")
	for owner, want := range map[string]string{
		"Sandbox/outer": fix + "; kubectl delete pod outer", "Sandbox/inner": "kubectl delete pod inner", "SandboxTemplate/base": fix + "  # ",
		"SandboxWarmPool/warm": "bring the SandboxTemplate base up to date, then kubectl delete sandboxes.agents.x-k8s.io -l ",
		"SandboxClaim/claimed": "bring the SandboxTemplate base up to date, then kubectl delete sandboxes.agents.x-k8s.io claimed",
		"BatchSandbox/batch":   fix + "; kubectl delete pod batch", "Pool/pool": fix + "; kubectl label pod -l ",
	} {
		if !strings.HasPrefix(cures[owner], want) {
			t.Errorf("%s: the cure is %q, want %q...", owner, cures[owner], want)
		}
	}
	driftSays(t, "-n boxes --fix", 1, "4 of 13 objects patched", "!drop /", "!cannot tell")
	driftSays(t, "-n boxes", 1, "8 of 13 objects", "!bring the", "!--fix")
	p.follow(cures)
	driftSays(t, "-n boxes", 0, "0 of 13 objects out of date\n")

	save(revision(2, ""))
	driftSays(t, "-n boxes", 1, "12 of 13 objects", "drop /spec/podTemplate/spec/containers/0/env/0 (TOKEN)", "drop /spec/containers/0/env/0 (TOKEN)",
		"cure: replace this Pool from its manifest", "cure: delete this BatchSandbox and create it again", "!dns", "!automount", "!/labels/")
	cures = curesIn(t, "boxes")
	mustKubectl(t, "replace", "-f", writeFile(t, "sources.yaml", strings.Join(sources[:3], "")))
	mustKubectl(t, "delete", "-n", "boxes", "batchsandbox/batch", "pod/batch", "--ignore-not-found")
	applyEventually(t, sources[3])
	p.follow(cures)
	driftSays(t, "-n boxes", 0, "0 of 13 objects out of date\n")
	if pods := mustKubectl(t, "get", "pods", "-n", "boxes", "-o", "json"); strings.Contains(pods, "TOKEN") {
		t.Errorf("a Pod has kept the variable:\n%s", pods)
	}
}

func TestDriftKeepsListingASandboxWhoseContainersItCannotFix(t *testing.T) {
	save := editsIn(t, "whole")
	platformKinds(t)
	const revision = `template: {spec: {terminationGracePeriodSeconds: %[1]d, containers: [{name: "*", env: [{name: HOME, value: /home%[1]d}]}]}}`
	const batch = `{apiVersion: sandbox.opensandbox.io/v1, kind: BatchSandbox, metadata: {name: batch, namespace: whole, annotations: {undercoat.dev/template: t}},
  spec: {template: {spec: {containers: [{name: app, image: 'app:1'}]}}}}`
	create := func() { mustKubectl(t, "create", "-f", writeFile(t, "batch.yaml", batch)) }
	save(fmt.Sprintf(revision, 1))
	awaitDryRun(t, batch, "/home1", true)
	create()
	stored := jsontree.MustParse(mustKubectl(t, "get", "-n", "whole", "batchsandbox/batch", "-o", "json"))
	mustKubectl(t, "create", "-n", "whole", "-f", writeFile(t, "pod.json", madeBy(stored, stored.At("spec", "template"), "v1", "Pod", nil)))

	save(fmt.Sprintf(revision, 2))
	driftSays(t, "-n whole --fix", 1, "1 of 2 objects patched")
	driftSays(t, "-n whole", 1, "2 of 2 objects", "only part of t", "cannot tell", "cure: delete this BatchSandbox and create it again")
	driftSays(t, "-n whole --fix", 1, "0 of 2 objects patched")

	mustKubectl(t, "delete", "-n", "whole", "batchsandbox/batch", "pod/batch", "--ignore-not-found")
	create()
	driftSays(t, "-n whole", 0, "0 of 1 object")
}
