package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const mutatingPath = "/mutatingwebhookconfigurations/"

// leaderClaim names the term that wrote the registration last.
func leaderClaim(t *testing.T) string {
	t.Helper()
	stored, err := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), localcluster.Release, metav1.GetOptions{})
	check(t, err)
	return stored.Annotations["undercoat.dev/leader"]
}

// awaitNewLeader returns the claim of the first term after the given one.
func awaitNewLeader(t *testing.T, last string) (claim string) {
	t.Helper()
	eventually(t, func() error {
		if claim = leaderClaim(t); claim == last {
			return errors.New("the registration is still that of " + last)
		}
		return nil
	})
	return claim
}

// leadThrough replaces the shared replica with one that uses a link, and returns once that one leads.
func leadThrough(t *testing.T, args ...string) (*link, *localcluster.Webhook) {
	t.Helper()
	last := leaderClaim(t)
	stopReplica(t)
	way := newLink(t)
	leader := way.start(localcluster.WebhookOptions{Args: args})
	awaitNewLeader(t, last)
	return way, leader
}

// labelPolicy is a Fail policy that marks the Pods which have its name as a label.
func labelPolicy(kind, name string) string {
	return template(kind, name, `{match: {objectSelector: {matchLabels: {`+name+`: x}}}, template: {spec: {nodeSelector: {pool: `+name+`}}}}`) + "\n"
}

func applyForTest(t *testing.T, namespace, manifests string) {
	t.Helper()
	check(t, apply(namespace, manifests).err)
	t.Cleanup(func() {
		check(t, kubectl(manifests, "delete", "--wait=false", "--ignore-not-found", "-n", namespace, "-f", "-").err)
	})
}

func awaitLog(t *testing.T, of *localcluster.Webhook, words ...string) {
	t.Helper()
	eventually(t, func() error { return mentions(of.Logs(), words...) })
}

func TestAPausedLeadersWritesAreRefusedOnceAnotherLeads(t *testing.T) {
	ns := newNamespace(t, "paused-leader")
	way, old := leadThrough(t)
	claim := leaderClaim(t)

	// The old leader is paused with two writes on their way, after every check that it can make.
	status := way.hold(http.MethodPut, "/clusterbasetemplates/paused/status")
	applyForTest(t, ns, poolTemplate("paused", "first"))
	status.awaitReached(t)
	registration := way.hold(http.MethodPatch, mutatingPath)
	applyForTest(t, ns, labelPolicy("ClusterBaseTemplate", "withdrawn"))
	registration.awaitReached(t)
	way.hold("WATCH", "basetemplates")
	way.hold(http.MethodPut, "/leases/")
	check(t, kubectl("", "delete", "cbt", "withdrawn").err)

	// Its successor finds the webhooks as they should be. Nothing in the new Lease tells of earlier terms.
	check(t, cluster.Client.CoordinationV1().Leases(localcluster.Namespace).Delete(t.Context(), localcluster.Release, metav1.DeleteOptions{}))
	startFurtherReplica(t, localcluster.WebhookOptions{Listen: freeAddress(t)})
	claim = awaitNewLeader(t, claim)
	awaitReady(t, "True", "cbt", "paused")
	before := len(way.writesTo(mutatingPath))
	registration.release()
	status.release()

	// The old leader then sees the new configuration, with its old templates, and still believes that it leads.
	awaitLog(t, old, "ending this term without writing")
	applyForTest(t, ns, labelPolicy("BaseTemplate", "later"))
	awaitReady(t, "True", "basetemplate", "later", "-n", ns)
	for _, late := range [][]write{way.writesTo(mutatingPath)[before:], way.writesTo("/paused/status")} {
		if len(late) != 1 || late[0].code != http.StatusConflict {
			t.Errorf("want one write that met a conflict, got %.300v", late)
		}
	}
	if got := mutatingWebhooks(); strings.Contains(got, "withdrawn") || !strings.Contains(got, ns) || leaderClaim(t) != claim {
		t.Errorf("the registration of %s is %s", leaderClaim(t), got)
	}
}

func TestAReplicaThatIsBehindLetsNoPodMissAPolicyAndUndoesNothingAsLeader(t *testing.T) {
	for _, c := range []struct{ kind, name, complaint string }{
		{"ClusterBaseTemplate", "behind-cluster", "waiting for the watch of ClusterBaseTemplates"},
		{"BaseTemplate", "behind-tenant", `"controller":"registration"`},
	} {
		t.Run(c.kind, func(t *testing.T) {
			ns := newNamespace(t, c.name)
			claim := leaderClaim(t)
			stopReplica(t)
			leader := startFurtherReplica(t, localcluster.WebhookOptions{Listen: freeAddress(t)})
			claim = awaitNewLeader(t, claim)
			way := newLink(t)
			follower := way.start(localcluster.WebhookOptions{})

			events := way.hold("WATCH", "/"+strings.ToLower(c.kind)+"s")
			applyForTest(t, ns, labelPolicy(c.kind, c.name))
			awaitReady(t, "True", c.kind, c.name, "-n", ns)
			registered := mutatingWebhooks()
			check(t, leader.Stop())
			selected := podWithLabels(c.name+": x", "")
			check(t, dryRun(ns, selected).refused(unreachable))
			check(t, dryRun("default", pod("bystander", "")).err)

			awaitLog(t, follower, "Refusing objects that could miss a policy", "Reconciler error", c.complaint)
			if writes := way.writesTo(mutatingPath); len(writes) > 0 {
				t.Errorf("the new leader wrote from its old catalog: %.300v", writes)
			}
			events.release()
			check(t, dryRun(ns, selected).has(poolPath, c.name))
			awaitNewLeader(t, claim)
			if got := mutatingWebhooks(); got != registered {
				t.Errorf("the registration was %s\nand is %s", registered, got)
			}
		})
	}
}

func TestAReplicaReachesAPositionThatIsThatOfADeletion(t *testing.T) {
	ns := newNamespace(t, "deleted-last")
	applyForTest(t, ns, labelPolicy("ClusterBaseTemplate", "stays"))
	for kind, name := range map[string]string{"ClusterBaseTemplate": "gone-cluster", "BaseTemplate": "gone-tenant"} {
		applyForTest(t, ns, labelPolicy(kind, name))
		awaitReady(t, "True", kind, name, "-n", ns)
	}
	check(t, kubectl("", "delete", "cbt/gone-cluster", "basetemplate/gone-tenant", "-n", ns).err)
	eventually(t, func() error {
		if registered := mutatingWebhooks(); strings.Contains(registered, "gone-cluster") || strings.Contains(registered, ns) {
			return errors.New("a deleted policy is still registered")
		}
		return nil
	})

	// The new replica gets no event of those deletions, and no template that it lists is as new as they are.
	leadThrough(t)
	check(t, mentions(mutatingWebhooks(), "/mutate/"))
	check(t, dryRun(ns, podWithLabels("stays: x", "")).has(poolPath, "stays"))
}

func TestStatusesHoldUpNeitherANewPolicyNorItsOwnStatus(t *testing.T) {
	const tenants = 8
	way, _ := leadThrough(t)
	applyForTest(t, "default", poolTemplate("common-parent", "first"))
	var children string
	for i := range tenants {
		children += strings.Replace(template("BaseTemplate", "child", `{extends: [common-parent]}`),
			"name: child", "name: child, namespace: "+newNamespace(t, fmt.Sprint("heir-", i)), 1) + "\n"
	}
	eventually(t, func() error { return kubectl(children, "apply", "--server-side", "-f", "-").err })
	t.Cleanup(func() { check(t, kubectl(children, "delete", "--wait=false", "-f", "-").err) })
	awaitChildren := func(writes int) {
		t.Helper()
		eventually(t, func() error {
			if got := slices.DeleteFunc(way.writesTo("/child/status"), func(w write) bool { return w.code != http.StatusOK }); len(got) < writes {
				return fmt.Errorf("%d statuses were written, want %d", len(got), writes)
			}
			return nil
		})
	}
	awaitChildren(tenants)

	before := len(way.writesTo("/status"))
	statuses := way.hold(http.MethodPut, "/child/status")
	check(t, apply("default", poolTemplate("common-parent", "second")).err)
	statuses.awaitReached(t)
	ns := newNamespace(t, "impatient")
	for kind, name := range map[string]string{"ClusterBaseTemplate": "urgent-cluster", "BaseTemplate": "urgent-tenant"} {
		applyForTest(t, ns, labelPolicy(kind, name))
		eventually(t, func() error { return dryRun(ns, podWithLabels(name+": x", "")).has(poolPath, name) })
	}
	statuses.release()
	awaitChildren(2 * tenants)
	var order []string
	for _, w := range way.writesTo("/status")[before:] {
		if name := filepath.Base(filepath.Dir(w.path)); name != "common-parent" && w.code == http.StatusOK {
			order = append(order, name)
		}
	}
	// The two queues alternate, so the new templates come long before the last child.
	if !slices.Equal(order[len(order)-2:], []string{"child", "child"}) || !slices.Contains(order, "urgent-cluster") || !slices.Contains(order, "urgent-tenant") {
		t.Errorf("the statuses were written in the order %v", order)
	}
}

func TestATenantCannotHaveTheRegistrationRewrittenAtWill(t *testing.T) {
	const burst, toggles = 10, 15
	ns := newNamespace(t, "toggling")
	way, _ := leadThrough(t)
	path := "/apis/undercoat.dev/v1alpha1/namespaces/" + ns + "/basetemplates"
	api := cluster.Client.Discovery().RESTClient()
	start, before := time.Now(), len(way.writesTo(mutatingPath))
	// Each step would be a rewrite of its own. The pause keeps the leader from taking two together.
	for range toggles {
		policy := []byte(labelPolicy("BaseTemplate", "toggled"))
		check(t, api.Post().AbsPath(path).SetHeader("Content-Type", "application/yaml").Body(policy).Do(t.Context()).Error())
		time.Sleep(50 * time.Millisecond)
		check(t, api.Delete().AbsPath(path, "toggled").Do(t.Context()).Error())
		time.Sleep(50 * time.Millisecond)
	}
	if rewrites, most := len(way.writesTo(mutatingPath))-before, burst+1+int(time.Since(start).Seconds()); rewrites > most {
		t.Errorf("the registration was rewritten %d times, want at most %d", rewrites, most)
	}
	applyForTest(t, ns, labelPolicy("BaseTemplate", "toggled"))
	awaitReady(t, "True", "basetemplate", "toggled", "-n", ns)
	eventually(t, func() error { return dryRun(ns, podWithLabels("toggled: x", "")).has(poolPath, "toggled") })
}

func TestAReplicaThatIsCutOffServesOnAndTakesUpTheEditsItMissed(t *testing.T) {
	ns, folder := newNamespace(t, "cut-off"), t.TempDir()
	saveFile := func(spec string) {
		check(t, os.WriteFile(filepath.Join(folder, "file.yaml"), []byte(template("ClusterBaseTemplate", "from-file", spec)), 0o600))
	}
	stored := func(pool string) string {
		return template("BaseTemplate", "stored", `{template: {spec: {nodeSelector: {pool: `+pool+`}}}}`)
	}
	saveFile(`{template: {spec: {nodeSelector: {pool: before}}}}`)
	way, alone := leadThrough(t, "-t", folder)
	applyForTest(t, ns, stored("before"))
	awaitReady(t, "True", "basetemplate", "stored", "-n", ns)

	way.cut()
	awaitLog(t, alone, "Cannot reach the API server", way.address, "connection refused")
	check(t, apply(ns, stored("after")).err)
	saveFile(`{match: {objectSelector: {matchLabels: {from-file: x}}}, template: {spec: {nodeSelector: {pool: after}}}}`)
	eventually(t, func() error { return dryRun(ns, pod("shop", "from-file")).has(poolPath, "after") })
	check(t, dryRun(ns, pod("shop", "stored")).has(poolPath, "before"))
	check(t, alone.CheckReady(t.Context()))

	way.connect()
	awaitReady(t, "True", "basetemplate", "stored", "-n", ns)
	check(t, dryRun(ns, pod("shop", "stored")).has(poolPath, "after"))
	eventually(t, func() error { return dryRun(ns, podWithLabels("from-file: x", "")).has(poolPath, "after") })
	check(t, mentions(alone.Logs(), "Reached the API server"))
}

func TestANewLeaderKeepsACAThatItsWatchHasNotDelivered(t *testing.T) {
	secrets := cluster.Client.CoreV1().Secrets(localcluster.Namespace)
	otherCA, err := secrets.Get(t.Context(), "undercoat-ca", metav1.GetOptions{})
	check(t, err)
	claim := leaderClaim(t)
	forgetCertificates(t)
	leader := startFurtherReplica(t, localcluster.WebhookOptions{Listen: freeAddress(t)})
	claim = awaitNewLeader(t, claim)
	way := newLink(t)
	way.start(localcluster.WebhookOptions{})

	way.hold("WATCH", "/secrets")
	before := registeredCAs(t)
	otherCA.UID, otherCA.ResourceVersion = "", ""
	_, err = secrets.Update(t.Context(), otherCA, metav1.UpdateOptions{})
	check(t, err)
	eventually(t, func() error {
		if bytes.Equal(registeredCAs(t), before) {
			return errors.New("the new CA is not registered")
		}
		return nil
	})
	check(t, leader.Stop())
	awaitNewLeader(t, claim)
	// A patch holds only what differs, so one without a bundle has left the CAs alone.
	for _, w := range way.writesTo("webhookconfigurations/") {
		if strings.Contains(w.body, "caBundle") {
			t.Errorf("the new leader changed the CAs: %.300s", w.body)
		}
	}
}

func TestARegistrationFromABackupStopsNoLeaderAndNoReplica(t *testing.T) {
	ns := newNamespace(t, "restored")
	applyForTest(t, ns, labelPolicy("ClusterBaseTemplate", "restored"))
	awaitReady(t, "True", "cbt", "restored")
	configurations := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	const far = "999999999"
	for _, isRecreated := range []bool{true, false} {
		backup, err := configurations.Get(t.Context(), localcluster.Release, metav1.GetOptions{})
		check(t, err)
		backup.Annotations["undercoat.dev/catalog"] = regexp.MustCompile(`Templates":\d+`).ReplaceAllString(backup.Annotations["undercoat.dev/catalog"], `Templates":`+far)
		backup.Webhooks[0].ClientConfig.Service.Path = new("/mutate/" + far + "-" + far)
		if isRecreated {
			backup.UID, backup.ResourceVersion = "", ""
			check(t, configurations.Delete(t.Context(), backup.Name, metav1.DeleteOptions{}))
			_, err = configurations.Create(t.Context(), backup, metav1.CreateOptions{})
		} else {
			_, err = configurations.Update(t.Context(), backup, metav1.UpdateOptions{})
		}
		check(t, err)
		eventually(t, func() error {
			if strings.Contains(get(mutatingConfiguration).object.String(), far) {
				return errors.New("the backup's position is still registered")
			}
			return dryRun(ns, podWithLabels("restored: x", "")).has(poolPath, "restored")
		})
	}
}
