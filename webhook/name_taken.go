package webhook

import (
	"fmt"
	"strings"
)

// maxNamespacesNamed is how many namespaces a warning lists.
const maxNamespacesNamed = 3

// nameTakenWarning says that saving a ClusterBaseTemplate takes its name from BaseTemplates in these
// namespaces. That is never a reason to refuse, or a tenant could keep a name from the platform team.
// It lists fewer namespaces where their names are long, so that the fix is not cut off.
func nameTakenWarning(namespaces []string) string {
	var warning string
	for named := min(len(namespaces), maxNamespacesNamed); named > 0; named-- {
		where := "namespace "
		if len(namespaces) > 1 {
			where = "namespaces "
		}
		where += strings.Join(namespaces[:named], ", ")
		if more := len(namespaces) - named; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		warning = fmt.Sprintf("the BaseTemplate of this name in %s will not be Ready, and new objects that name it will be refused: "+
			"use another name, or set its behavior to Merge or Replace", where)
		if len(warning) <= maxWarningBytes {
			break
		}
	}
	return warning
}
