package e2e

import (
	"errors"
	"strings"
	"testing"
)

func TestSavingAClusterTemplateWarnsOfTenantsThatHaveItsName(t *testing.T) {
	const name = "taken-by-tenant"
	namespace := newNamespace(t, "has-the-name")
	saveTenants := func(spec, ready string) {
		check(t, apply(namespace, template("BaseTemplate", name, spec)).err)
		awaitReady(t, ready, "-n", namespace, "basetemplate", name)
	}
	saveTenants(`{template: {spec: {hostname: tenant}}}`, "True")
	t.Cleanup(func() { check(t, kubectl("", "delete", "basetemplate", name, "-n", namespace).err) })

	manifest := template("ClusterBaseTemplate", name, `{template: {spec: {subdomain: cluster}}}`)
	tried := kubectl(manifest, "create", "--dry-run=server", "-f", "-")
	check(t, errors.Join(tried.err, mentions(tried.stderr, "Warning", namespace)))
	saved := apply("default", manifest)
	t.Cleanup(func() { check(t, kubectl("", "delete", "cbt", name).err) })
	check(t, errors.Join(saved.err, mentions(saved.stderr, "Warning", namespace, "not be Ready", "another name", "Merge or Replace")))

	// What the warning says comes true.
	conditions := awaitReady(t, "False", "-n", namespace, "basetemplate", name).object.At("status", "conditions")
	check(t, mentions(conditions.String(), "NameTaken"))
	check(t, dryRun(namespace, pod("p", name)).refused(name))
	listed := get("basetemplates", "-A", "--field-selector", "metadata.name="+name)
	check(t, errors.Join(listed.err, mentions(listed.object.String(), namespace)))

	// Its fix works, and ends it.
	saveTenants(`{behavior: Merge, template: {spec: {hostname: tenant}}}`, "True")
	edited := apply("default", strings.Replace(manifest, "subdomain: cluster", "subdomain: edited", 1))
	if check(t, edited.err); strings.Contains(edited.stderr, "Warning") {
		t.Errorf("a tenant's layer causes %s", edited.stderr)
	}
}
