package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// advice says how to bring a group's objects up to date. It is empty if they are.
func advice(group *Group) string {
	has := func(test func(*Finding) bool) bool { return slices.ContainsFunc(group.Findings, test) }
	command := "undercoat drift --fix -A"
	if group.Owner.Namespace != "" {
		command = "undercoat drift --fix -n " + printable.ShellWord(group.Owner.Namespace)
	}
	rollsPods := has(func(f *Finding) bool { return f.RollsPods })
	if rollsPods {
		command += " --rollout"
	}
	// Nothing is restarted for a doubt alone.
	findings := slices.DeleteFunc(slices.Clone(group.Findings), func(f *Finding) bool { return f.Unknown != "" && !f.differs() && !f.Fixable })
	unfixable := slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return f.Fixable })
	switch {
	case len(group.Findings) == 0:
		return ""
	case has(func(f *Finding) bool { return f.Refusal != "" }):
		return "fix the cause of the refusal first: a replacement could not be created"
	case has(func(f *Finding) bool { return f.Failure != "" && !f.isInvalid }):
		return "remove the cause of the failure, then run " + command
	case has(func(f *Finding) bool { return f.isInvalid }):
		return "correct the template if its value is wrong. If the field cannot change, " +
			recreation(group.Owner, slices.DeleteFunc(slices.Clone(group.Findings), func(f *Finding) bool { return f.Fixable }))
	case len(findings) == 0 && isSandboxOwner(group.Owner) && hasOnlySandboxKinds(group.Findings):
		return onlyIfEdited + sandboxAdvice(group, group.Findings, command)
	case len(findings) == 0:
		return onlyIfEdited + recreation(group.Owner, group.Findings)
	case isSandboxOwner(group.Owner) && hasOnlySandboxKinds(findings):
		// A new Pod would get the old values of a sandbox that has only part of its template.
		isPartial := func(old Revision) bool { return old.Applied == v1alpha1.PartialRevision }
		return sandboxAdvice(group, slices.DeleteFunc(slices.Clone(group.Findings), func(f *Finding) bool {
			return !slices.Contains(findings, f) && !slices.ContainsFunc(f.Outdated, isPartial)
		}), command)
	case len(unfixable) == len(findings):
		return recreation(group.Owner, unfixable)
	case len(unfixable) > 0:
		return command + "; for what is left, " + recreation(group.Owner, unfixable)
	case rollsPods:
		return command + "  # " + rolloutNote
	}
	return command
}

const onlyIfEdited = "none, unless the edit changed or dropped a value. If it did, "

const rolloutNote = "the pod template changes, which starts a rollout"

// recreation says how to have the objects of some findings created again, and what that costs a sandbox.
func recreation(owner Owner, findings []*Finding) string {
	steps := recreationSteps(owner, findings)
	if isSandboxOwner(owner) {
		return withNote(steps, "a sandbox loses its processes and files with its Pod, and deleting a Sandbox deletes its volume claims too")
	}
	return steps
}

// recreationSteps quotes the owner's kind and name even in a sentence, because an owner reference can
// hold any text, and scripts run what they find here.
func recreationSteps(owner Owner, findings []*Finding) string {
	has := func(test func(*Finding) bool) bool { return slices.ContainsFunc(findings, test) }
	switch {
	case owner.kind() != kube.Pod && has(func(f *Finding) bool { return f.kind == owner.kind() && len(f.Dropped) > 0 }):
		return fmt.Sprintf("remove the dropped fields from this %s and run drift again. If they cannot change, delete it and create it again from its manifest",
			printable.ShellWord(owner.Kind))
	case has(func(f *Finding) bool { return f.kind == owner.kind() }):
		return fmt.Sprintf("delete this %s and create it again from its manifest", printable.ShellWord(owner.Kind))
	case has(func(f *Finding) bool { return f.kind != kube.Pod }):
	case slices.Contains(restartable, owner.kind()):
		// After its kind, a name that starts with a dash is no flag.
		workload := strings.ToLower(owner.Kind) + "/" + owner.Name
		return fmt.Sprintf("kubectl rollout restart %s -n %s", printable.ShellWord(workload), printable.ShellWord(owner.Namespace))
	case owner.kind() == cronJobKind:
		return "wait for the next run"
	case owner.kind() == jobKind:
		return "let the Job finish, or delete it and create it again"
	}
	return fmt.Sprintf("delete the objects listed, if this %s makes them again", printable.ShellWord(owner.Kind))
}
