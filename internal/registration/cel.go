package registration

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/condition"
)

var notMirror = registrationv1.MatchCondition{
	Name:       "is-not-a-mirror-pod",
	Expression: "!" + hasAnnotation("object", corev1.MirrorPodAnnotationKey),
}

func isOneOf(kinds []schema.GroupKind) registrationv1.MatchCondition {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = strconv.Quote(kind.Group + "/" + kind.Kind)
	}
	return registrationv1.MatchCondition{
		Name:       "is-a-known-kind",
		Expression: `request.kind.group + "/" + request.kind.kind in [` + strings.Join(names, ", ") + "]",
	}
}

// anyAnnotation returns CEL that is true when the test holds for one of the keys that name templates.
func (c Config) anyAnnotation(test func(key string) string) string {
	tests := make([]string, len(c.Annotations))
	for i, key := range c.Annotations {
		tests[i] = test(key)
	}
	return strings.Join(tests, " || ")
}

func hasAnnotation(object, key string) string {
	return fmt.Sprintf("(has(%[1]s.metadata.annotations) && %[2]q in %[1]s.metadata.annotations)", object, key)
}

func isAnnotated(key string) string {
	return fmt.Sprintf(`%s && object.metadata.annotations[%q] != ""`, hasAnnotation("object", key), key)
}

// anyName returns CEL that is true when the test holds for a name in the annotations, which are split as the engine does.
func (c Config) anyName(test string) string {
	return c.anyAnnotation(func(key string) string {
		return fmt.Sprintf(`%s && object.metadata.annotations[%q].split(",").exists(name, %s)`, hasAnnotation("object", key), key, test)
	})
}

// labelExpression is the CEL for one requirement of an object selector. It cannot fail.
func labelExpression(requirement metav1.LabelSelectorRequirement) string {
	test := fmt.Sprintf("has(object.metadata.labels) && %q in object.metadata.labels", requirement.Key)
	if len(requirement.Values) > 0 {
		test += fmt.Sprintf(" && object.metadata.labels[%q] in %s", requirement.Key, celList(requirement.Values))
	}
	if isNegative(requirement) {
		return not(test)
	}
	return test
}

// conditionsExpression is the CEL for all of a policy's conditions. It is empty if there are none.
func conditionsExpression(policy Policy) string {
	tests := make([]string, len(policy.Match.Conditions))
	for i, written := range policy.Match.Conditions {
		// The line break ends a trailing comment.
		tests[i] = "(" + written.Expression + "\n)"
		switch {
		case policy.lenient():
			// Nobody sees the error of a lenient entry, so it needs no name.
		case !condition.RunsTwice(written.Expression):
			// A second run would halve the cost limit. The API server's error quotes this comment.
			tests[i] = fmt.Sprintf("(// template %q: match condition %s\n%s\n)", policy.Name, written.Name, written.Expression)
		default:
			// CEL cannot catch an error, so the API server refuses the object without calling us. But &&
			// and || report their first error, and drop it once the result is known: this lookup always
			// fails, and shows only when the condition does. It takes the place of CEL's own error,
			// which can quote a secret, at the price of a second run of the condition.
			message := fmt.Sprintf("template %s: match condition %s failed on this object", policy.Name, written.Name)
			tests[i] = fmt.Sprintf(`({"": true}[%q] && %[2]s || %[2]s)`, message, tests[i])
		}
	}
	return strings.Join(tests, " && ")
}

func not(test string) string {
	switch test {
	case alwaysTrue:
		return alwaysFalse
	case alwaysFalse:
		return alwaysTrue
	}
	return "!(" + test + ")"
}

func celList(texts []string) string {
	quoted := sortedSet(texts)
	for i, text := range quoted {
		quoted[i] = strconv.Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
