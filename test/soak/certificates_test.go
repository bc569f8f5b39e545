package soak

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// certificateWatch shakes hands with every ready replica over and over, trusting only the
// published caBundle. The API server keeps its connections, so Pods alone could miss a bad certificate.
type certificateWatch struct {
	// renewals counts a running replica's changes of serial number. A restart is not one.
	renewals atomic.Int64
	// authorities counts the CAs that were seen to sign a served certificate.
	authorities atomic.Int64
	handshakes  atomic.Int64
	failed      faults

	serialAt map[string]string
	signers  map[string]bool
}

func (in *install) watchCertificates() *certificateWatch {
	w := &certificateWatch{serialAt: map[string]string{}, signers: map[string]bool{}}
	ctx, done := in.t.Context(), make(chan struct{})
	go func() {
		defer close(done)
		for pause(ctx, probePeriod) {
			for _, address := range in.service.readyEndpoints() {
				if err := w.shakeHands(ctx, in.cluster, address); err != nil {
					w.failed.add(fmt.Errorf("%s: %w", address, err))
				}
			}
		}
	}()
	in.t.Cleanup(func() { <-done })
	return w
}

func (w *certificateWatch) shakeHands(ctx context.Context, cluster *localcluster.Cluster, address string) error {
	configuration, err := cluster.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, localcluster.Release, metav1.GetOptions{})
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	if len(configuration.Webhooks) == 0 || !roots.AppendCertsFromPEM(configuration.Webhooks[0].ClientConfig.CABundle) {
		return fmt.Errorf("generation %d of the configuration has no webhook with a caBundle", configuration.Generation)
	}
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: localcluster.Release + "." + localcluster.Namespace + ".svc"}}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	chain := connection.(*tls.Conn).ConnectionState().VerifiedChains[0]
	serial := chain[0].SerialNumber.String()
	if last, seen := w.serialAt[address]; seen && last != serial {
		w.renewals.Add(1)
	}
	w.serialAt[address] = serial
	w.signers[chain[len(chain)-1].SerialNumber.String()] = true
	w.authorities.Store(int64(len(w.signers)))
	w.handshakes.Add(1)
	return nil
}

func (w *certificateWatch) rotations() (serving, ca int) {
	return int(w.renewals.Load()), int(w.authorities.Load()) - 1
}
