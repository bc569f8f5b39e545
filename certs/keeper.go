// Package certs keeps a webhook's certificates: a CA in a Secret that the replicas share, and for
// each replica a serving certificate that never leaves its memory.
//
// The Secret's ca.crt holds the CAs in force and ca.key their keys, as PEM blocks in the same
// order, oldest first. There are two while one takes over from the other.
package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Keeper holds one replica's certificates.
type Keeper struct {
	client   client.Client
	secret   client.ObjectKey
	dnsNames []string
	state    atomic.Pointer[state]
}

type state struct {
	authorities authorities
	bundle      []byte
	serving     *tls.Certificate
}

// NewKeeper returns a Keeper that serves the DNS names. It has no certificate until Sync succeeds.
// The client must read from the API server, not from a cache.
func NewKeeper(c client.Client, secret client.ObjectKey, dnsNames ...string) *Keeper {
	k := &Keeper{client: c, secret: secret, dnsNames: dnsNames}
	k.state.Store(&state{})
	return k
}

// Sync reads the Secret, writes it if it is missing, unusable or due for a new CA, and renews the
// serving certificate if need be. Call it from one goroutine, when the Secret changes and at least daily.
func (k *Keeper) Sync(ctx context.Context) error {
	// Of replicas that write at once one wins, and the others read what it wrote.
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	if err := retry.OnError(retry.DefaultRetry, lostRace, func() error { return k.sync(ctx, time.Now()) }); err != nil {
		return fmt.Errorf("keeping the CA in Secret %s: %w", k.secret, err)
	}
	return nil
}

func (k *Keeper) sync(ctx context.Context, now time.Time) error {
	secret := &corev1.Secret{}
	if err := k.client.Get(ctx, k.secret, secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	last := k.state.Load()
	stored, err := decode(secret.Data[certificatesKey], secret.Data[privateKeysKey])
	if err != nil {
		if len(secret.Data) > 0 {
			logr.FromContextOrDiscard(ctx).Error(err, "Replacing the CA Secret's unusable content", "secret", k.secret)
		}
		// The API server trusts the CAs in memory already, so putting them back fails no request.
		stored = last.authorities
	}
	next, err := last.advanced(stored, k.dnsNames, now)
	if err != nil {
		return err
	}
	if err := k.store(ctx, secret, next.authorities); err != nil {
		return err
	}
	k.state.Store(next)
	return nil
}

// advanced returns the state that is right for these CAs at this time.
func (s *state) advanced(stored authorities, dnsNames []string, now time.Time) (*state, error) {
	current, err := stored.renewed(now)
	if err != nil {
		return nil, err
	}
	next := &state{authorities: current, serving: s.serving}
	if next.bundle, _, err = current.encode(); err != nil {
		return nil, err
	}
	signer := current.signer(now)
	if s.serving == nil || aging(s.serving.Leaf, now) || s.serving.Leaf.CheckSignatureFrom(signer.certificate) != nil {
		next.serving, err = signer.issue(dnsNames, now)
	}
	return next, err
}

func (k *Keeper) store(ctx context.Context, secret *corev1.Secret, as authorities) error {
	certificates, keys, err := as.encode()
	if err != nil {
		return err
	}
	if bytes.Equal(certificates, secret.Data[certificatesKey]) && bytes.Equal(keys, secret.Data[privateKeysKey]) {
		return nil
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[certificatesKey], secret.Data[privateKeysKey] = certificates, keys
	if secret.ResourceVersion != "" {
		return k.client.Update(ctx, secret)
	}
	secret.Namespace, secret.Name = k.secret.Namespace, k.secret.Name
	return k.client.Create(ctx, secret)
}

// GetCertificate returns the serving certificate. It fits tls.Config's field of that name.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := k.state.Load().serving; serving != nil {
		return serving, nil
	}
	return nil, errors.New("the CA has not been read yet")
}

// Bundle returns the CAs that clients must trust, as PEM, or nil before the first Sync.
func (k *Keeper) Bundle() []byte { return k.state.Load().bundle }

// TrustedBy reports whether a client with this PEM bundle accepts the serving certificate.
func (k *Keeper) TrustedBy(bundle []byte) bool {
	return k.state.Load().trustedBy(bundle, time.Now())
}

func (s *state) trustedBy(bundle []byte, now time.Time) bool {
	roots := x509.NewCertPool()
	if s.serving == nil || !roots.AppendCertsFromPEM(bundle) {
		return false
	}
	_, err := s.serving.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now})
	return err == nil
}
