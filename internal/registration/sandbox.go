package registration

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// sandboxHooks returns the entries for what passes from a sandbox to its Pods: its parameters and
// its stamp. They come after all others and ask for what any earlier call has already done, so an
// object that is sent anyway costs no further call.
func (c Config) sandboxHooks() []registrationv1.MutatingWebhook {
	paths := c.sandboxes()
	maps.DeleteFunc(paths, func(kind schema.GroupKind, _ []string) bool { return !slices.Contains(c.Kinds, kind) })
	if len(paths) == 0 {
		return nil
	}
	kinds := slices.SortedFunc(maps.Keys(paths), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
	// forEach writes a test once for all kinds that have their pod template in the same place.
	forEach := func(test func(podTemplate []string) string) string {
		byPath := map[string][]schema.GroupKind{}
		for _, kind := range kinds {
			path := strings.Join(paths[kind], ".")
			byPath[path] = append(byPath[path], kind)
		}
		var terms []string
		for _, path := range slices.Sorted(maps.Keys(byPath)) {
			terms = append(terms, and(isOneOf(byPath[path]).Expression, test(strings.Split(path, "."))))
		}
		return or(terms...)
	}

	// A stamp is only a record, so an outage never refuses an object for it.
	isUnseen := "!" + hasAnnotation("object", v1alpha1.AppliedAnnotation)
	// The pattern is one name@revision, since a record that holds none must not hide the stamp.
	hasInherited := annotation("object", v1alpha1.InheritedAnnotation) + `.matches("(^|,) *[^,@ ]{1,253}@[^, ]{1,32}(,|$)")`
	stampedPod := and(hasAnnotation("object", v1alpha1.StampAnnotation), "!"+hasInherited, notMirror.Expression)
	stampedSandbox := and("oldObject == null", isUnseen, forEach(func(podTemplate []string) string {
		return annotationIn("object", podTemplate, v1alpha1.StampAnnotation) + ` != ""`
	}))

	hasParams := or(hasAnnotation("object", v1alpha1.ParamsAnnotation), and("oldObject != null", hasAnnotation("oldObject", v1alpha1.ParamsAnnotation)))
	uncopied := and(hasParams, forEach(lacksCopyOfParams))
	needed := and(hasParams, forEach(func(podTemplate []string) string {
		return and(lacksCopyOfParams(podTemplate), c.podsNeedTemplate(podTemplate))
	}))

	writes := rules([]registrationv1.OperationType{registrationv1.Create, registrationv1.Update}, kinds)
	strict := c.mutating("sandbox-params", kinds, registrationv1.MatchCondition{Name: "its-pods-need-its-params", Expression: needed})
	lenient := c.mutating("sandboxes", kinds, registrationv1.MatchCondition{Name: "has-params-or-a-stamp", Expression: or(uncopied, stampedSandbox)})
	strict.Rules, lenient.Rules = writes, slices.Clone(writes)
	pods := c.mutating("stamped-pods", []schema.GroupKind{podKind}, registrationv1.MatchCondition{Name: "has-a-stamp", Expression: stampedPod})
	return []registrationv1.MutatingWebhook{strict, asLenient(lenient), asLenient(pods)}
}

// lacksCopyOfParams returns CEL that is true when a write sets, changes or removes a sandbox's
// parameters, or drops their stored copy, and its pod template does not say the same.
func lacksCopyOfParams(podTemplate []string) string {
	params := func(object string) string { return annotation(object, v1alpha1.ParamsAnnotation) + ".trim()" }
	copied := func(object string) string {
		return annotationIn(object, podTemplate, v1alpha1.SandboxParamsAnnotation)
	}
	changes := and("!has(oldObject.metadata.deletionTimestamp)",
		or(params("object")+" != "+params("oldObject"), copied("object")+" != "+copied("oldObject")))
	return and(params("object")+" != "+copied("object"), or("oldObject == null", changes))
}

// podsNeedTemplate returns CEL that is true when the sandbox's Pods may get a template that they must
// not miss. To store it without the copy would give them the wrong parameters once the outage is over.
func (c Config) podsNeedTemplate(podTemplate []string) string {
	makesPods := and(fieldAt("object", podTemplate)+".?spec.hasValue()", `object.?spec.?poolRef.orValue("") == ""`)
	if slices.ContainsFunc(c.Policies, func(policy Policy) bool { return policy.Kind == podKind && policy.Namespace == "" && policy.IsStrict() }) {
		return makesPods
	}
	var names []string
	for _, key := range c.Annotations {
		names = append(names, annotationIn("object", podTemplate, key)+` != ""`)
	}
	return and(makesPods, or(names...))
}

// annotationIn is annotation for a pod template, which may be missing or have no metadata.
func annotationIn(object string, podTemplate []string, key string) string {
	return fieldAt(object, slices.Concat(podTemplate, []string{"metadata", "annotations", key})) + `.orValue("")`
}

// fieldAt returns CEL for the optional value at a path.
func fieldAt(object string, path []string) string {
	for _, field := range path {
		object += fmt.Sprintf("[?%q]", field)
	}
	return object
}
