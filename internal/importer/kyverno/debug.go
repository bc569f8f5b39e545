package kyverno

import (
	"errors"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Kyverno selects a Pod anew on the update that adds a debug container. Here that container gets the
// templates which the Pod already has, so their match must hold for the Pod before it is debugged.

var debugContainers = field{"spec", "ephemeralContainers"}

func (s step) changesDebugContainers() bool {
	return s.kind.GroupKind == kube.Pod && slices.ContainsFunc(s.change.writes().fields, isInDebugContainers)
}

func isInDebugContainers(f field) bool {
	return slices.Equal(f, debugContainers) || f.isBeneath(debugContainers)
}

// holdsBeforeDebugging reports whether a part of the step's selection can stay in the match.
func (s step) holdsBeforeDebugging(part selection) bool {
	return !s.changesDebugContainers() || !overlap(part.reads(), []field{debugContainers})
}

// reachDebugContainers makes a step for updates also select new Pods, which have no debug containers to change.
func (s *step) reachDebugContainers() error {
	if !s.changesDebugContainers() {
		return nil
	}
	s.differences = appendNew(s.differences, "Only a debug container that is being added changes, in a Pod that already has this template.")
	if s.operation != update {
		return nil
	}
	if len(slices.DeleteFunc(s.change.writes().fields, isInDebugContainers)) > 0 {
		return errors.New("it changes debug containers and other fields only on updates, and a debug container gets the templates that its Pod was created with: split the rule")
	}
	s.operation = ""
	return nil
}
