package authorship

import "github.com/undercoat-dev/undercoat/internal/kube"

// CameFromAdmission reports whether managedFields shows that nobody sent the value at path, so that
// a plugin or a webhook added it.
func (a *Author) CameFromAdmission(path kube.Path) bool {
	return a.hasManagedFields() && !manages(a.applied, path) && !manages(a.other, path)
}
