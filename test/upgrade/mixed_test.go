package upgrade

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// In a rollout either version may lead while the other answers. The release answers only at /mutate.
func TestEitherVersionMayLeadWhileTheOtherAnswers(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	releasedChart, err := localcluster.ReleasedChart(ctx)
	must(t, err)
	releasedBinary, err := localcluster.ReleasedBinary(ctx)
	must(t, err)
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	start := func(binary string, isBehindService bool) *localcluster.Webhook {
		t.Helper()
		options := localcluster.WebhookOptions{Binary: binary}
		if !isBehindService {
			options.Listen, err = localcluster.FreeAddress()
			must(t, err)
		}
		replica, err := cluster.StartWebhook(ctx, options)
		must(t, err)
		return replica
	}

	must(t, cluster.InstallChartFrom(ctx, releasedChart, localcluster.Values{}))
	releasedLeader := start(releasedBinary, false)
	releasedFollower := start(releasedBinary, true)
	must(t, cluster.InstallChart(ctx, localcluster.Values{}))
	newReplica := start("", false)
	checkNewPolicy(t, cluster, "released-leads")

	// The released follower is paused, so that the Lease goes to the new replica.
	must(t, syscall.Kill(releasedFollower.PID(), syscall.SIGSTOP))
	must(t, releasedLeader.Stop())
	awaitRegistration(t, cluster, "the new replica leads", func(c *registrationv1.MutatingWebhookConfiguration) bool {
		return c.Annotations["undercoat.dev/leader"] != ""
	})
	must(t, syscall.Kill(releasedFollower.PID(), syscall.SIGCONT))
	checkNewPolicy(t, cluster, "new-leads")
	if stored := readRegistration(t, cluster); hasPositions(stored) {
		t.Errorf("the paths hold positions beside a released replica: %v", stored.Annotations)
	}

	// The time for the upgrade runs out.
	record := readRegistration(t, cluster).Annotations["undercoat.dev/catalog"]
	record = regexp.MustCompile(`"plainUntil":"\d+`).ReplaceAllString(record, `"plainUntil":"2000`)
	kubectl(t, cluster, "annotate", "--overwrite", "mutatingwebhookconfiguration", localcluster.Release, "undercoat.dev/catalog="+record)
	awaitRegistration(t, cluster, "the paths hold positions", hasPositions)

	newFollower := start("", false)
	_, err = cluster.Helm(ctx, "rollback", localcluster.Release, "1", "--namespace", localcluster.Namespace)
	must(t, err)
	awaitRegistration(t, cluster, "the paths are plain again", func(c *registrationv1.MutatingWebhookConfiguration) bool { return !hasPositions(c) })
	checkNewPolicy(t, cluster, "rolled-back")

	// A new replica can still take over, with only the rights that the released chart grants.
	claim := readRegistration(t, cluster).Annotations["undercoat.dev/leader"]
	must(t, syscall.Kill(releasedFollower.PID(), syscall.SIGSTOP))
	must(t, newReplica.Stop())
	awaitRegistration(t, cluster, "the other new replica leads", func(c *registrationv1.MutatingWebhookConfiguration) bool {
		return c.Annotations["undercoat.dev/leader"] != claim
	})
	must(t, syscall.Kill(releasedFollower.PID(), syscall.SIGCONT))
	must(t, newFollower.Stop())
	checkNewPolicy(t, cluster, "released-leads-again")
}

func hasPositions(configuration *registrationv1.MutatingWebhookConfiguration) bool {
	return slices.ContainsFunc(configuration.Webhooks, func(hook registrationv1.MutatingWebhook) bool { return *hook.ClientConfig.Service.Path != "/mutate" })
}

func readRegistration(t *testing.T, cluster *localcluster.Cluster) *registrationv1.MutatingWebhookConfiguration {
	t.Helper()
	stored, err := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), localcluster.Release, metav1.GetOptions{})
	must(t, err)
	return stored
}

func awaitRegistration(t *testing.T, cluster *localcluster.Cluster, what string, holds func(*registrationv1.MutatingWebhookConfiguration) bool) {
	t.Helper()
	eventually(t, func() error {
		if !holds(readRegistration(t, cluster)) {
			return errors.New("still waiting until " + what)
		}
		return nil
	})
}

// checkNewPolicy saves a Fail policy, and waits until it is Ready and a Pod gets it.
func checkNewPolicy(t *testing.T, cluster *localcluster.Cluster, name string) {
	t.Helper()
	_, err := cluster.Apply(t.Context(), fmt.Sprintf(`---
{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: %[1]s},
  spec: {match: {objectSelector: {matchLabels: {wants: %[1]s}}}, template: {spec: {hostname: got-it}}}}`, name))
	must(t, err)
	kubectl(t, cluster, "wait", "--for=condition=Ready", "--timeout=2m", "clusterbasetemplate/"+name)
	eventually(t, func() error {
		admitted, err := cluster.Apply(t.Context(), `---
{apiVersion: v1, kind: Pod, metadata: {name: shop, namespace: default, labels: {wants: `+name+`}}, spec: {containers: [{name: app, image: app}]}}`,
			"--dry-run=server", "--output=json")
		if err == nil && !strings.Contains(admitted, "got-it") {
			return errors.New("the Pod did not get " + name)
		}
		return err
	})
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	var last error
	if wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	}) != nil {
		t.Fatal(last)
	}
}
