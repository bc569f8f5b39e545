package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	serviceDNSName          = localcluster.Release + "." + localcluster.Namespace + ".svc"
	mutatingConfiguration   = "mutatingwebhookconfiguration/" + localcluster.Release
	validatingConfiguration = "validatingwebhookconfiguration/" + localcluster.Release
)

// forgetCertificates stops the webhook, and leaves no CA in the cluster both now and after the test.
func forgetCertificates(t *testing.T) {
	t.Helper()
	stopReplica(t)
	forget := func() {
		check(t, kubectl("", "delete", "--ignore-not-found", "-n", localcluster.Namespace, "secret", "undercoat-ca").err)
		check(t, kubectl("", "patch", mutatingConfiguration, validatingConfiguration, "--type=merge", "-p", `{"webhooks": null}`).err)
	}
	forget()
	t.Cleanup(forget)
}

// launchWithArgs starts a replica without waiting for it. With no address, it is behind the Service.
func launchWithArgs(t *testing.T, address string, args ...string) *localcluster.Webhook {
	t.Helper()
	webhook, err := cluster.StartWebhook(context.Background(), localcluster.WebhookOptions{Listen: address, Args: args, NoWait: true})
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(webhook.Logs())
		}
		check(t, webhook.Stop())
	})
	return webhook
}

func registeredCAs(t *testing.T) []byte {
	t.Helper()
	found, err := cluster.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(t.Context(), localcluster.Release, metav1.GetOptions{})
	check(t, err)
	if len(found.Webhooks) == 0 {
		return nil
	}
	return found.Webhooks[0].ClientConfig.CABundle
}

// servedChain makes a new handshake, which the API server seldom does, and returns the leaf and its CA.
func servedChain(webhook *localcluster.Webhook, bundle []byte) (leaf, ca *x509.Certificate, err error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	connection, err := tls.Dial("tcp", webhook.Address, &tls.Config{RootCAs: roots, ServerName: serviceDNSName})
	if err != nil {
		return nil, nil, err
	}
	chain := connection.ConnectionState().VerifiedChains[0]
	return chain[0], chain[len(chain)-1], connection.Close()
}

func awaitTrusted(t *testing.T, webhook *localcluster.Webhook) (leaf, ca *x509.Certificate) {
	t.Helper()
	check(t, webhook.WaitReady(t.Context()))
	eventually(t, func() error { return cluster.CheckAdmission(t.Context()) })
	leaf, ca, err := servedChain(webhook, registeredCAs(t))
	check(t, err)
	return leaf, ca
}

func awaitExpiryGauge(t *testing.T, webhook *localcluster.Webhook, label string, of *x509.Certificate) {
	t.Helper()
	value := strconv.FormatFloat(float64(of.NotAfter.Unix()), 'g', -1, 64)
	eventually(t, func() error {
		response, err := http.Get("http://" + webhook.MetricsAddress + "/metrics")
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, errors.Join(err, response.Body.Close()))
		return mentions(string(body), fmt.Sprintf("undercoat_certificate_expiry_timestamp_seconds{certificate=%q} %s\n", label, value))
	})
}

func TestCertificatesOfReplicasThatStartTogetherShareOneCAAndHeal(t *testing.T) {
	forgetCertificates(t)
	address, err := localcluster.FreeAddress()
	check(t, err)
	first, second := launchWithArgs(t, ""), launchWithArgs(t, address)
	leaf, ca := awaitTrusted(t, first)
	_, otherCA := awaitTrusted(t, second)
	want := registeredCAs(t)
	if !ca.Equal(otherCA) || bytes.Count(want, []byte("BEGIN")) != 1 {
		t.Fatalf("the replicas do not share one CA:\n%s", want)
	}
	awaitExpiryGauge(t, first, "serving", leaf)
	awaitExpiryGauge(t, first, "ca", ca)

	foreign := base64.StdEncoding.EncodeToString(issueTLS(t, serviceDNSName)["ca.crt"])
	damage := fmt.Sprintf(`[{"op": "replace", "path": "/webhooks/0/clientConfig/caBundle", "value": %q}]`, foreign)
	check(t, kubectl("", "patch", mutatingConfiguration, validatingConfiguration, "--type=json", "-p", damage).err)
	eventually(t, func() error {
		if !bytes.Equal(registeredCAs(t), want) {
			return errors.New("the caBundle is not back")
		}
		return cluster.CheckAdmission(t.Context())
	})
}

func TestCertificatesRotateWithNoFailedRequestEvenWhileOff(t *testing.T) {
	forgetCertificates(t)
	webhook := launchWithArgs(t, "", "--ca-lifetime=8s", "--cert-lifetime=3s")
	awaitTrusted(t, webhook)
	leaves, cas := map[string]bool{}, map[string]bool{}
	rotateUntil := func(signers int, request func(context.Context) error) {
		eventually(t, func() error {
			check(t, request(t.Context()))
			leaf, ca, err := servedChain(webhook, registeredCAs(t))
			check(t, err)
			leaves[string(leaf.Raw)], cas[string(ca.Raw)] = true, true
			if len(cas) < signers {
				return fmt.Errorf("%d CAs have signed, want %d", len(cas), signers)
			}
			return nil
		})
	}
	rotateUntil(2, cluster.CheckAdmission)

	annotate := func(change string) {
		check(t, kubectl("", "annotate", mutatingConfiguration, v1alpha1.OffAnnotation+change).err)
	}
	annotate("=true")
	t.Cleanup(func() { annotate("-") })
	rotateUntil(3, webhook.CheckReady)
	if n := get(mutatingConfiguration).object.Get("webhooks").Len(); n > 0 {
		t.Errorf("%d mutating webhooks while off", n)
	}
	if len(leaves) <= len(cas) {
		t.Errorf("%d serving certificates from %d CAs: none was renewed", len(leaves), len(cas))
	}
}

func TestCertificatesHealAfterTheCAExpiredWithNoReplicaRunning(t *testing.T) {
	forgetCertificates(t)
	stopped := launchWithArgs(t, "", "--ca-lifetime=3s")
	eventually(t, func() error { return mentions(string(registeredCAs(t)), "BEGIN") })
	check(t, stopped.Stop())
	stored, err := cluster.Client.CoreV1().Secrets(localcluster.Namespace).Get(t.Context(), "undercoat-ca", metav1.GetOptions{})
	check(t, err)
	expiring, err := cert.ParseCertsPEM(stored.Data["ca.crt"])
	check(t, err)
	time.Sleep(time.Until(expiring[len(expiring)-1].NotAfter))

	awaitTrusted(t, launchWithArgs(t, ""))
	if bundle := registeredCAs(t); bytes.Count(bundle, []byte("BEGIN")) != 1 {
		t.Errorf("an expired CA is still registered:\n%s", bundle)
	}
}

// issueTLS returns a TLS Secret's data, from a new CA.
func issueTLS(t *testing.T, dnsName string) map[string][]byte {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(dnsName, nil, nil)
	check(t, err)
	leaf, ca := pem.Decode(chain)
	return map[string][]byte{"tls.crt": pem.EncodeToMemory(leaf), "tls.key": key, "ca.crt": ca}
}

func TestCertificatesOfTheUsersOwnAreReloadedAndTheLastGoodOneStays(t *testing.T) {
	forgetCertificates(t)
	const manifests = `---
{apiVersion: v1, kind: Secret, metadata: {name: own-tls}, type: kubernetes.io/tls, data: {tls.crt: "", tls.key: ""}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: own-tls},
  rules: [{apiGroups: [""], resources: [secrets], resourceNames: [own-tls], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: own-tls},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: own-tls}, subjects: [{kind: ServiceAccount, name: undercoat}]}`
	check(t, apply(localcluster.Namespace, manifests).err)
	t.Cleanup(func() { check(t, kubectl(manifests, "delete", "-n", localcluster.Namespace, "-f", "-").err) })
	write := func(data map[string][]byte) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "own-tls"}, Type: corev1.SecretTypeTLS, Data: data}
		_, err := cluster.Client.CoreV1().Secrets(localcluster.Namespace).Update(t.Context(), secret, metav1.UpdateOptions{})
		check(t, err)
	}
	// The lifetimes only shorten the waits around a change of CA.
	webhook := launchWithArgs(t, "", "--cert-secret=own-tls", "--ca-lifetime=5s", "--cert-lifetime=3s")
	eventually(t, func() error { return mentions(webhook.Logs(), "tls.crt and tls.key must be") })
	if webhook.CheckReady(t.Context()) == nil {
		t.Error("ready with no certificate")
	}
	old, next := issueTLS(t, serviceDNSName), issueTLS(t, serviceDNSName)
	write(old)
	awaitTrusted(t, webhook)

	for complaint, data := range map[string]map[string][]byte{
		"valid for other.example": issueTLS(t, "other.example"),
		"does not match":          {"tls.crt": next["tls.crt"], "tls.key": old["tls.key"], "ca.crt": next["ca.crt"]},
		"ca.crt must hold":        {"tls.crt": next["tls.crt"], "tls.key": next["tls.key"]},
		"by unknown authority":    {"tls.crt": next["tls.crt"], "tls.key": next["tls.key"], "ca.crt": old["ca.crt"]},
	} {
		write(data)
		eventually(t, func() error { return mentions(webhook.Logs(), complaint) })
		_, _, err := servedChain(webhook, old["ca.crt"])
		check(t, errors.Join(err, cluster.CheckAdmission(t.Context())))
	}

	write(next)
	eventually(t, func() error {
		bundle := registeredCAs(t)
		_, _, err := servedChain(webhook, bundle)
		check(t, errors.Join(err, cluster.CheckAdmission(t.Context())))
		if !bytes.Equal(bundle, next["ca.crt"]) {
			return errors.New("the new CA has not replaced the old one")
		}
		return nil
	})
}
