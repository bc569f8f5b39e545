package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/undercoat-dev/undercoat/internal/controller"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

// noCluster is the configuration of a standalone manager. A manager must have one, and this one can reach nothing.
func noCluster() *rest.Config { return &rest.Config{Transport: noTransport{}} }

type noTransport struct{}

func (noTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("--standalone uses no cluster")
}

// standalone is the backend that needs no cluster.
type standalone struct {
	catalogs    *controller.Catalogs
	certificate *certwatcher.CertWatcher
}

func newStandalone(mgr manager.Manager, certDir string, catalogs *controller.Catalogs) (standalone, error) {
	certificate, err := certwatcher.New(filepath.Join(certDir, "tls.crt"), filepath.Join(certDir, "tls.key"))
	if err != nil {
		return standalone{}, fmt.Errorf("--cert-dir %s must hold tls.crt and tls.key: %w", certDir, err)
	}
	catalogs.UseFilesAlone()
	return standalone{catalogs: catalogs, certificate: certificate}, mgr.Add(certificate)
}

func (s standalone) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return s.certificate.GetCertificate(hello)
}

func (s standalone) Current() *templates.Catalog { return s.catalogs.Current() }

func (s standalone) Latest(context.Context) (*templates.Catalog, error) { return s.Current(), nil }

func (s standalone) WithRevisions(ctx context.Context, namespace, applied string) *templates.Catalog {
	return s.catalogs.WithRevisions(ctx, namespace, applied)
}

func (s standalone) Rejected() (chart, paths bool) { return s.catalogs.Rejected() }

func (standalone) Ready(context.Context) error { return nil }

func (standalone) Off(context.Context) bool { return false }

func (standalone) HasReached(registration.Position) bool { return false }

// CatchUp always fails, because a position is one among a cluster's templates.
func (standalone) CatchUp(context.Context, registration.Position, string) error {
	return errors.New("--standalone reads no templates from a cluster: register the path /mutate")
}

func (standalone) CRD(context.Context, schema.GroupKind) *templates.CRD { return nil }

func (standalone) Find(context.Context, *templates.Catalog, string, string) bool { return false }

// Namespace leaves the answer to the Namespaces in the files.
func (standalone) Namespace(context.Context, string) (*metav1.ObjectMeta, error) { return nil, nil }
