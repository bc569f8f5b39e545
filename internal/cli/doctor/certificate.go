package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/printable"
)

// renewalOverdue is the share of a lifetime by which any issuer should have renewed.
const renewalOverdue = 0.9

func (in *Install) checkCertificate(ctx context.Context, r registration) (findings []Finding) {
	name := "Secret " + in.Namespace + "/" + in.Secret
	renew := "a running replica renews the CA, so read the log: " + in.readLog()
	if in.ProvidedCertificate {
		renew = "put a current tls.crt, tls.key and ca.crt for " + printable.ShellWord(in.dnsName()) + " in the Secret, or fix its issuer"
	}
	var secret corev1.Secret
	var authorities []*x509.Certificate
	if err := in.Client.Get(ctx, client.ObjectKey{Namespace: in.Namespace, Name: in.Secret}, &secret); err != nil {
		findings = append(findings, in.unreadable(name, err))
	} else {
		var newest *x509.Certificate
		if authorities, newest, err = in.readSecret(secret.Data); err != nil {
			findings = append(findings, failed(renew, "%s: %v", name, err))
		} else if time.Since(newest.NotBefore).Seconds() > renewalOverdue*newest.NotAfter.Sub(newest.NotBefore).Seconds() {
			findings = append(findings, warning(renew, "the certificate in %s expires at %s, and is overdue for renewal", name, newest.NotAfter.Format(time.RFC3339)))
		}
	}
	ours := func(ca *x509.Certificate) bool {
		return isCurrent(ca) && (authorities == nil || slices.ContainsFunc(authorities, ca.Equal))
	}
	for _, c := range r {
		for _, to := range c.clients {
			if bundle, _ := cert.ParseCertsPEM(to.CABundle); !slices.ContainsFunc(bundle, ours) {
				fix := "a running leader fixes it, so look for a tool that overwrites it, and read the log: " + in.readLog()
				findings = append(findings, failed(fix, "a caBundle in %s holds no current CA of %s", c.name, name))
				break
			}
		}
	}
	return findings
}

// readSecret returns the CAs, and the certificate whose expiry would be an outage.
func (in *Install) readSecret(data map[string][]byte) (authorities []*x509.Certificate, newest *x509.Certificate, err error) {
	if authorities, err = cert.ParseCertsPEM(data["ca.crt"]); err != nil {
		return nil, nil, errors.New("ca.crt holds no certificate")
	}
	newest = slices.MaxFunc(authorities, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	if !slices.ContainsFunc(authorities, isCurrent) {
		return nil, nil, fmt.Errorf("its CA is valid only from %s to %s", newest.NotBefore.Format(time.RFC3339), newest.NotAfter.Format(time.RFC3339))
	}
	if !in.ProvidedCertificate {
		return authorities, newest, nil
	}
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, nil, err
	}
	options := x509.VerifyOptions{DNSName: in.dnsName(), Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM(data["ca.crt"])
	options.Intermediates.AppendCertsFromPEM(data[corev1.TLSCertKey])
	_, err = pair.Leaf.Verify(options)
	return authorities, pair.Leaf, err
}

func (in *Install) dnsName() string { return in.Service + "." + in.Namespace + ".svc" }

func isCurrent(certificate *x509.Certificate) bool {
	now := time.Now()
	return !now.Before(certificate.NotBefore) && !now.After(certificate.NotAfter)
}
