package registration

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

// This file holds the CEL that compares the two objects of an update. An error in a strict entry
// refuses the write, so none of it can fail, and every loop is bounded to stay inside CEL's cost
// limit. What is too large to look through counts as a match.

const (
	maxAnnotationBytes = 16_000
	maxAnnotationItems = 200
	// maxComparedBytes bounds the one test whose cost is the product of two annotations' lengths.
	maxComparedBytes = 1000
	maxFields        = 1000

	isSubresource = `request.?subResource.orValue("") != ""`
)

// annotation returns CEL for an annotation's text, which is empty if there is none.
func annotation(object, key string) string {
	return fmt.Sprintf(`%s.metadata.?annotations[?%q].orValue("")`, object, key)
}

// hasOurAnnotations is the first test of an update, and the only one that a bystander pays for.
func (c Config) hasOurAnnotations() string {
	tests := []string{hasAnnotation("oldObject", v1alpha1.AppliedAnnotation), hasAnnotation("object", v1alpha1.AppliedAnnotation)}
	for _, key := range c.Annotations {
		tests = append(tests, hasAnnotation("object", key))
	}
	return or(tests...)
}

// anyItem returns CEL that is true when the test holds for a name in a list with commas.
func anyItem(text, nameOfItem, test string) string { return anyItemOf(text, text, nameOfItem, test) }

// anyItemOf is anyItem for a part of the text.
func anyItemOf(text, part, nameOfItem, test string) string {
	if test == alwaysFalse {
		return alwaysFalse
	}
	return fmt.Sprintf(`(size(%[1]s) > %[2]d || size(%[1]s.split(",")) > %[3]d || %[6]s.split(",").map(item, %[4]s).exists(name, %[5]s))`,
		text, maxAnnotationBytes, maxAnnotationItems, nameOfItem, and(`name != ""`, test), part)
}

// hasTemplate returns CEL that is true when the test holds for a name in the applied annotation.
// The items that the object has only inherited come first there, and do not count.
func hasTemplate(object, test string) string {
	own := fmt.Sprintf(`%s.replace(%s, "", 1)`, annotation(object, v1alpha1.AppliedAnnotation), annotation(object, v1alpha1.InheritedAnnotation))
	return anyItemOf(annotation(object, v1alpha1.AppliedAnnotation), own, `item.split("@", 2)[0].trim()`, test)
}

// namesTemplate returns CEL that is true when the test holds for a template that the write names.
func (c Config) namesTemplate(test string) string {
	if test == alwaysFalse || len(c.Annotations) == 0 {
		return alwaysFalse
	}
	// The loop over the keys keeps the test's lists from being written once for each.
	return fmt.Sprintf("%s.exists(key, %s)", celList(c.Annotations), anyItem(`object.metadata.?annotations[?key].orValue("")`, "item.trim()", test))
}

// changesNames returns CEL that is true when the write changes which templates or parameters are asked for.
func (c Config) changesNames() string {
	var tests []string
	for _, key := range append(slices.Clone(c.Annotations), v1alpha1.ParamsAnnotation) {
		tests = append(tests, annotation("object", key)+" != "+annotation("oldObject", key))
	}
	return or(tests...)
}

// addsToApplied returns CEL that is true when the write's applied annotation has an item that the stored one lacks.
func addsToApplied() string {
	return fmt.Sprintf(`%[1]s != "" && %[1]s != %[2]s && (size(%[1]s) > %[3]d || size(%[2]s) > %[3]d || %[1]s.split(", ").exists(item, !(item in %[2]s.split(", "))))`,
		annotation("object", v1alpha1.AppliedAnnotation), annotation("oldObject", v1alpha1.AppliedAnnotation), maxComparedBytes)
}

// changesContent returns CEL that is true when the write changes anything that a template can give
// and keep: all but the status, the scheduling gates, and the metadata besides labels and annotations.
func changesContent(kind schema.GroupKind) string {
	body := changesFields("object", "oldObject", "apiVersion", "kind", "metadata", "status")
	if kind == podKind {
		body = changesPodSpec()
	}
	return or(
		"object.metadata.?labels.orValue({}) != oldObject.metadata.?labels.orValue({})",
		"object.metadata.?annotations.orValue({}) != oldObject.metadata.?annotations.orValue({})",
		body,
	)
}

// mayBeBlocked returns CEL that is false for the writes that an outage never blocks.
func mayBeBlocked(kind schema.GroupKind) string {
	if kind == podKind {
		return changesPodSpec()
	}
	return changesContent(kind)
}

func changesPodSpec() string {
	return changesFields("object.?spec.orValue({})", "oldObject.?spec.orValue({})", "schedulingGates")
}

// changesFields returns CEL that is true when two maps differ in a field other than the given ones.
func changesFields(after, before string, except ...string) string {
	return fmt.Sprintf("(size(%[1]s) > %[4]d || size(%[2]s) > %[4]d"+
		" || %[1]s.exists(field, !(field in %[3]s) && (!(field in %[2]s) || %[1]s[field] != %[2]s[field]))"+
		" || %[2]s.exists(field, !(field in %[3]s) && !(field in %[1]s)))", after, before, celList(except), maxFields)
}

// and joins tests, none of which may have an "or" outside parentheses.
func and(tests ...string) string {
	if slices.Contains(tests, alwaysFalse) {
		return alwaysFalse
	}
	tests = slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return test == alwaysTrue })
	if len(tests) == 0 {
		return alwaysTrue
	}
	return strings.Join(tests, " && ")
}

func or(tests ...string) string {
	if slices.Contains(tests, alwaysTrue) {
		return alwaysTrue
	}
	tests = slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return test == alwaysFalse })
	switch len(tests) {
	case 0:
		return alwaysFalse
	case 1:
		return tests[0]
	}
	return "(" + strings.Join(tests, " || ") + ")"
}

func isIn(value string, list []string) string {
	if len(list) == 0 {
		return alwaysFalse
	}
	return value + " in " + celList(list)
}
