package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func TestAnOutageRefusesAnnotatedPodsAndNothingElse(t *testing.T) {
	ns := newNamespace(t, "outage")
	check(t, apply(ns, poolTemplate("outage", "general")).err)
	// A custom kind that shares a group with a sandbox kind.
	check(t, apply(ns, crd("agents.x-k8s.io", "Neighbour", "neighbours")).err)
	stopReplica(t)

	eventually(t, func() error {
		return apply(ns, `---
{apiVersion: agents.x-k8s.io/v1, kind: Neighbour, metadata: {name: next-door, annotations: {undercoat.dev/template: outage}}}`).err
	})
	check(t, apply(ns, pod("annotated", "outage")).refused("failed calling webhook"))
	check(t, apply(ns, pod("plain", "")).err)
	check(t, apply(ns, strings.Replace(pod("other", "outage"), "undercoat.dev/", "example.com/", 1)).err)
	check(t, apply(ns, deployment("misplaced", "outage", "")).err)
	check(t, kubectl("", "label", "cbt", "outage", "team=platform").err)
	check(t, kubectl("", "delete", "cbt", "outage").err)
}

func TestAnOutageRefusesAWorkloadOnlyForATemplateOfItsKind(t *testing.T) {
	ns := newNamespace(t, "targeted")
	check(t, apply(ns, poolTemplate("for-pods", "general")).err)
	for name, kind := range map[string]string{"rollout": "Deployment", "replicas": "ReplicaSet"} {
		check(t, apply(ns, template("ClusterBaseTemplate", name, `{target: {group: apps, kind: `+kind+`}, template: {spec: {minReadySeconds: 7}}}`)).err)
		t.Cleanup(func() { check(t, kubectl("", "delete", "cbt", name).err) })
		awaitReady(t, "True", "cbt", name)
	}
	eventually(t, func() error { return dryRun(ns, deployment("shop", "rollout", "")).has("spec.minReadySeconds", "7") })
	hinted := dryRun(ns, deployment("shop", "for-pods", ""))
	check(t, errors.Join(hinted.has("spec.template."+poolPath, ""), mentions(hinted.stderr, "spec.template.metadata.annotations")))
	check(t, dryRun(ns, deployment("shop", "rolout", "")).refused("did you mean rollout"))

	stopReplica(t)
	for _, names := range []string{"", "for-pods", "for-pods, rollout-2"} {
		check(t, dryRun(ns, deployment("shop", names, "")).has("spec.minReadySeconds", ""))
	}
	for _, names := range []string{"rollout", "for-pods,  rollout ,"} {
		check(t, dryRun(ns, deployment("shop", names, "")).refused("failed calling webhook"))
	}
	// The Deployment controller copies annotations to ReplicaSets.
	replicaSet := func(names string) string {
		return strings.Replace(deployment("shop", names, ""), "Deployment", "ReplicaSet", 1)
	}
	check(t, dryRun(ns, replicaSet("rollout")).err)
	check(t, dryRun(ns, replicaSet("replicas")).refused("failed calling webhook"))
}

func TestOverwrittenRegistrationAndStatusArePutBack(t *testing.T) {
	// Once this is Ready, the registration has also lost the templates that earlier tests deleted.
	check(t, apply("default", poolTemplate("repaired", "first")).err)
	awaitReady(t, "True", "cbt", "repaired")
	for _, kind := range []string{"mutatingwebhookconfiguration", "validatingwebhookconfiguration"} {
		want := get(kind, localcluster.Release).object.Get("webhooks").String()
		for _, damage := range []string{
			`[{"op": "remove", "path": "/webhooks"}]`,
			`[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`,
		} {
			check(t, kubectl("", "patch", kind, localcluster.Release, "--type=json", "-p", damage).err)
			eventually(t, func() error {
				if got := get(kind, localcluster.Release).object.Get("webhooks").String(); got != want {
					return fmt.Errorf("after %s the webhooks are %s", damage, got)
				}
				return nil
			})
		}
	}
	eventually(t, func() error { return cluster.CheckAdmission(t.Context()) })

	// A registration that differs from its stored form would be written again for every edit of a template.
	writes := strings.Count(replica.Logs(), "Registered the webhooks")
	check(t, apply("default", poolTemplate("repaired", "general")).err)
	awaitReady(t, "True", "cbt", "repaired")
	check(t, kubectl("", "patch", "cbt", "repaired", "--subresource=status", "--type=merge", "-p", `{"status": null}`).err)
	awaitReady(t, "True", "cbt", "repaired")
	if again := strings.Count(replica.Logs(), "Registered the webhooks") - writes; again > 0 {
		t.Errorf("an unchanged registration was written %d times", again)
	}
}

func TestADeletedOrCorruptCASecretGetsTheSameCABack(t *testing.T) {
	secret := []string{"-n", localcluster.Namespace, "secret", "undercoat-ca"}
	want := get(secret...).object.Get("data").String()
	check(t, mentions(want, "ca.crt", "ca.key"))
	for _, damage := range [][]string{{"patch", "-p", `{"stringData": {"ca.key": "junk"}}`}, {"delete"}} {
		check(t, kubectl("", append(damage, secret...)...).err)
		eventually(t, func() error {
			if get(secret...).object.Get("data").String() != want {
				return fmt.Errorf("the CA is not back after %s", damage[0])
			}
			return nil
		})
		check(t, cluster.CheckAdmission(t.Context()))
	}
	check(t, cluster.InstallChart(t.Context(), values))
}

func TestEveryReplicaServesAndAnotherTakesOverTheLead(t *testing.T) {
	address, err := localcluster.FreeAddress()
	check(t, err)
	other, err := cluster.StartWebhook(t.Context(), localcluster.WebhookOptions{Listen: address})
	check(t, err)
	check(t, replica.Stop())
	eventually(t, func() error { return mentions(other.Logs(), "cquired lease") })

	// The replica behind the Service is now a follower.
	check(t, startReplica(t.Context()))
	check(t, apply("default", poolTemplate("followed", "general")).err)
	check(t, dryRun("default", pod("shop", "followed")).has(poolPath, "general"))
	awaitReady(t, "True", "cbt", "followed")

	check(t, other.Stop())
	check(t, apply("default", poolTemplate("followed", "other")).err)
	awaitReady(t, "True", "cbt", "followed")
}

func TestUninstallingLeavesNoWebhookConfigurationAndKeepsTemplates(t *testing.T) {
	check(t, apply("default", poolTemplate("kept", "general")).err)
	// The replica outlives the release, as a terminating Pod does, and must not register again.
	check(t, cluster.UninstallChart(t.Context()))
	t.Cleanup(func() { check(t, install(context.Background())) })
	eventually(t, func() error { return dryRun("default", pod("shop", "kept")).has(poolPath, "") })
	check(t, replica.Stop())

	left := get("mutatingwebhookconfigurations,validatingwebhookconfigurations")
	check(t, errors.Join(left.err, get("cbt", "kept").err))
	if items := left.object.Get("items"); items.Len() > 0 {
		t.Errorf("left behind: %s", items)
	}
}
