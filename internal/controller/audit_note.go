package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

// Together these leave room in a note for the removals and the advice, which come last.
const (
	maxSubjectBytes = 160
	maxFieldsBytes  = 345
)

// auditNote is what an event says of one finding.
type auditNote struct{ eventType, reason, note string }

// storedTemplate finds the object behind an audit's template. One from the library or the chart has none.
func storedTemplate(catalog *templates.Catalog, key string) (templates.Info, bool) {
	namespace, name, isTenants := strings.Cut(key, "/")
	if !isTenants {
		namespace, name = "", key
	}
	layers := catalog.TemplatesNamed(namespace, name)
	if len(layers) == 0 || layers[0].Namespace != namespace {
		return templates.Info{}, false // It has been deleted since the request began.
	}
	// A finding has the key of the highest layer, also if that is in Apply mode and only the one beneath audits.
	if len(layers) > 1 && !layers[0].Audit && layers[1].Audit {
		layers = layers[1:]
	}
	return layers[0], layers[0].UID != ""
}

// describeAudit words a finding for people who may not be allowed to read the object. The object is named
// only in an event of its own namespace. A refusal's reason is left out, since it can name the object's parts.
// The namespace is the template's, and empty for one of the cluster.
func describeAudit(audit templates.Audit, object *jsontree.Node, shape kube.Shape, namespace string) auditNote {
	subject, scope := "a "+object.Get("kind").Text(), "-A"
	if namespace != "" {
		subject, scope = subjectOf(object), "-n "+namespace
	}
	subject = excerpt.Within(printable.Line(subject), maxSubjectBytes)
	advice := "undercoat drift " + scope + " --audit has the details"
	if len(audit.Paths) == 0 {
		return auditNote{corev1.EventTypeWarning, "WouldRefuse", fmt.Sprintf("would refuse %s; %s", subject, advice)}
	}
	var effects []string
	// Paths ends with the removed ones.
	if changed := audit.Paths[:len(audit.Paths)-len(audit.Removed)]; len(changed) > 0 {
		effects = append(effects, "would change "+schemaFields(changed, object, shape))
	}
	if len(audit.Removed) > 0 {
		effects = append(effects, "would remove "+schemaFields(audit.Removed, object, shape))
	}
	return auditNote{corev1.EventTypeNormal, "WouldChange", fmt.Sprintf("in %s, %s; %s", subject, strings.Join(effects, " and "), advice)}
}

// subjectOf names an object by its controller if it has one, so that all Pods of a rollout give one event.
func subjectOf(object *jsontree.Node) string {
	kind, metadata := object.Get("kind").Text(), object.Get("metadata")
	for _, owner := range metadata.Get("ownerReferences").Items() {
		if owner.Get("controller").IsTrue() {
			return fmt.Sprintf("a %s of %s %s", kind, owner.Get("kind").Text(), owner.Get("name").Text())
		}
	}
	return kind + " " + cmp.Or(metadata.Get("name").Text(), metadata.Get("generateName").Text()+"*")
}

// schemaFields lists as many of the pointers as fit, each as [schemaField] spells it.
func schemaFields(pointers []string, object *jsontree.Node, shape kube.Shape) string {
	var fields []string
	length := 0
	for _, pointer := range pointers {
		field := excerpt.Within(printable.Line(schemaField(pointer, object, shape)), maxFieldsBytes)
		if slices.Contains(fields, field) {
			continue
		}
		if length += len(field); length > maxFieldsBytes {
			fields = append(fields, "...")
			break
		}
		fields, length = append(fields, field), length+len(", ")
	}
	return strings.Join(fields, ", ")
}

// schemaField keeps of a pointer only the names that the kind's schema has. Any other key, such as a
// label's, may be the object's own text. It becomes a star, as a position in a list does.
func schemaField(pointer string, value *jsontree.Node, shape kube.Shape) string {
	var field strings.Builder
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		key, known := jsontree.UnescapeKey(token), shape.Schema()
		if at, err := strconv.Atoi(token); err == nil && known.Item() != nil {
			field.WriteString("/*")
			items := value.Items()
			if value, shape = nil, shape.Item(); at >= 0 && at < len(items) {
				value = items[at]
			}
			continue
		}
		isFixed := known != nil && known.Fields[key] != nil
		value = value.Get(key)
		// Without a schema, a pod template is known by what it holds.
		isPodTemplatesField := key == "spec" && shape.Field(key).Seeing(value).IsPodSpec()
		if !isFixed && !isPodTemplatesField {
			return field.String() + "/*"
		}
		field.WriteString("/" + token)
		shape = shape.Field(key).Seeing(value)
	}
	return field.String()
}
