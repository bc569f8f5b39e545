package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// Neither platform changes a Pod that is in use when its pod template changes, and each makes a new
// Pod from the stored pod template. So the advice renews the source first, and then its copies.

const (
	// warmLabel is on a warm pool's Sandboxes and Pods, until a claim takes them.
	warmLabel = "agents.x-k8s.io/warm-pool-sandbox"
	// poolLabel is on all of a Pool's Pods. The Pool replaces one with evictLabel as soon as it is idle.
	poolLabel  = "sandbox.opensandbox.io/pool-name"
	evictLabel = "pool.opensandbox.io/evict"
)

const recreateBatchSandbox = "delete this BatchSandbox and create it again  # its processes are lost, and all files but those in volume claims"

// sandboxFacts are what the advice for a sandbox needs beyond the findings.
type sandboxFacts struct {
	// warmLabel is the value by which a warm pool's Sandboxes are selected.
	warmLabel string
	// poolRef is the Pool from which a BatchSandbox takes its Pods.
	poolRef string
	// sandboxTemplate is the SandboxTemplate that the group's Sandboxes are made from.
	sandboxTemplate string
}

// noteSandboxFacts adds what one of the group's objects shows.
func (c *comparer) noteSandboxFacts(ctx context.Context, facts *sandboxFacts, object *jsontree.Node) {
	if value := object.At("metadata", "labels", warmLabel).Text(); value != "" {
		facts.warmLabel = strings.Clone(value)
	}
	if kube.TakesPodsFromPool(object) {
		facts.poolRef = strings.Clone(object.At("spec", "poolRef").Text())
	}
	for source := c.sourceOf(ctx, object); source != nil; source = c.sourceOf(ctx, source) {
		if kube.KindOf(source).GroupKind() == sandboxTemplateKind {
			facts.sandboxTemplate = strings.Clone(source.At("metadata", "name").Text())
		}
	}
}

// sandboxAdvice says how to renew what is beneath one of the platforms' kinds, and what that costs.
// fix is the command that patches.
func sandboxAdvice(group *Group, findings []*Finding, fix string) string {
	owner := group.Owner
	names := func(kind schema.GroupKind) (words []string) {
		for _, finding := range findings {
			if finding.kind == kind {
				for _, name := range finding.Names {
					words = append(words, printable.ShellWord(name))
				}
			}
		}
		return words
	}
	kubectl := func(format string, args ...any) string {
		return "kubectl " + fmt.Sprintf(format, args...) + " -n " + printable.ShellWord(owner.Namespace)
	}
	pods, sandboxes := strings.Join(names(kube.Pod), " "), strings.Join(names(sandboxKind), " ")

	var renew, note string
	switch owner.kind() {
	case sandboxTemplateKind:
		note = "Sandboxes made earlier keep their values, unless a pool with updateStrategy Recreate holds them"
	case warmPoolKind:
		// A claim may take a listed Sandbox before the command runs, so it selects by the label.
		renew, note = kubectl("delete sandboxes.agents.x-k8s.io -l %s", printable.ShellWord(warmLabel+"="+group.facts.warmLabel)),
			"only unclaimed Sandboxes go, and claims start cold until the pool is full again"
		if group.facts.warmLabel == "" {
			renew = "scale this SandboxWarmPool to 0 and back"
		}
	case claimKind:
		if sandboxes != "" {
			renew = kubectl("delete sandboxes.agents.x-k8s.io %s", sandboxes)
			note = "renew the claim's warm pool first. The claim gets another Sandbox, and loses its processes, files and volume claims"
			break
		}
		fallthrough
	case sandboxKind:
		if pods != "" {
			renew = kubectl("delete pod %s", pods)
			note = "the Sandbox makes a new Pod. Its processes are lost, and all files but those in volume claims"
		}
	case batchSandboxKind:
		if group.facts.poolRef != "" {
			note = "its Pods do not change: they come from the Pool " + printable.ShellWord(group.facts.poolRef)
		} else if slices.ContainsFunc(findings, func(f *Finding) bool { return f.Unknown == pausedPod }) {
			return recreateBatchSandbox
		} else if pods != "" {
			renew = kubectl("delete pod %s", pods)
			note = "the BatchSandbox makes new Pods. Their processes and addresses are lost, and all files but those in volume claims"
		}
	case poolKind:
		note = "idle Pods are replaced. One in use stays until its BatchSandbox is deleted: do not delete it, since the BatchSandbox would get no other"
		if pods != "" {
			renew = kubectl("label pod -l %s %s=true --overwrite", printable.ShellWord(poolLabel+"="+owner.Name), evictLabel)
		}
	}

	var first string
	own := slices.IndexFunc(findings, func(f *Finding) bool { return f.kind == owner.kind() })
	switch {
	case group.hasOutdatedSource:
		first = "bring the SandboxTemplate " + printable.ShellWord(group.facts.sandboxTemplate) + " up to date"
	case own >= 0 && findings[own].Fixable:
		first = fix
	case own >= 0 && owner.kind() == batchSandboxKind && group.facts.poolRef == "":
		// Most are made by OpenSandbox's server, and have no manifest to replace them with.
		return recreateBatchSandbox
	case own >= 0:
		// kubectl apply would leave the values that nobody owns. The fix is for templates that ignore updates.
		first = "replace this " + owner.Kind + " from its manifest (kubectl replace -f), run " + fix
	}
	return withNote(inOrder(first, renew, first == fix), note)
}

// inOrder joins two steps, of which either may be empty. Only commands are joined so that a shell
// runs both, and with a semicolon, because a fix exits with 1 while the Pods are left.
func inOrder(first, second string, isCommand bool) string {
	switch {
	case first == "" || second == "":
		return first + second
	case isCommand:
		return first + "; " + second
	}
	return first + ", then " + second
}

func withNote(steps, note string) string {
	if note == "" {
		return steps
	}
	return steps + "  # " + note
}

// hasOnlySandboxKinds is false if a template for another kind, such as a Sandbox's Service, has a finding.
func hasOnlySandboxKinds(findings []*Finding) bool {
	return !slices.ContainsFunc(findings, func(f *Finding) bool { return f.kind != kube.Pod && podTemplateAt(f.kind) == nil })
}
