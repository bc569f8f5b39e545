// Package certs keeps a webhook's certificates: a CA in a Secret that the replicas share, and for
// each replica a serving certificate that never leaves its memory. It can also serve a certificate
// that another issues. Either way, a CA is used only once clients are seen to trust it.
//
// The Secret's ca.crt holds the CAs in force and ca.key their keys, as PEM blocks in the same
// order, oldest first.
package certs

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// DefaultCALifetime is how long a CA is valid unless Options says otherwise.
	DefaultCALifetime = 10 * 365 * 24 * time.Hour
	// DefaultCertLifetime is the same for a serving certificate.
	DefaultCertLifetime = 30 * 24 * time.Hour
	// MinLifetime is the shortest of either, since a certificate counts in whole seconds.
	MinLifetime = 3 * time.Second
)

// Options configure a Keeper.
type Options struct {
	// Secret holds the CAs, or with Provided the certificate.
	Secret client.ObjectKey
	// Provided says that another writes the Secret's tls.crt, tls.key and ca.crt. The Keeper only reads.
	Provided bool
	// DNSName is the name that clients expect in the certificate.
	DNSName string
	// CALifetime and CertLifetime are the defaults if zero, and never less than MinLifetime.
	CALifetime, CertLifetime time.Duration
}

// Keeper holds one replica's certificates. Sync follows the Secret, and Rotate what clients trust.
type Keeper struct {
	client  client.Client
	options Options
	// authorities are the last good CAs of the Secret. Only Sync uses them.
	authorities authorities

	mu       sync.RWMutex
	rotation rotation
}

// NewKeeper returns a Keeper that has no certificate until Sync succeeds and Rotate sees its Bundle
// registered. The client must read from the API server, not from a cache.
func NewKeeper(c client.Client, options Options) *Keeper {
	options.CALifetime = max(cmp.Or(options.CALifetime, DefaultCALifetime), MinLifetime)
	options.CertLifetime = max(cmp.Or(options.CertLifetime, DefaultCertLifetime), MinLifetime)
	return &Keeper{client: c, options: options, rotation: rotation{options: options}}
}

// Sync reads the Secret and, unless it is provided, writes it if it is missing, unusable or due for
// a new CA. After an error the last good content stays in force. Call it from one goroutine, when
// the Secret changes and at the time returned, if that is not zero.
func (k *Keeper) Sync(ctx context.Context) (due time.Time, err error) {
	var next offer
	if k.options.Provided {
		next, err = k.readProvided(ctx)
	} else {
		next, due, err = k.keepAuthorities(ctx)
	}
	if err != nil {
		return time.Time{}, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rotation.offer = next
	return due, nil
}

// Rotate brings Bundle and the serving certificate up to date, given the PEM bundles that clients
// have now. It makes no request. Call it after Sync, when those change, and at the time returned.
func (k *Keeper) Rotate(registered [][]byte) (due time.Time, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.rotation.advance(registered, time.Now())
}

// GetCertificate returns the serving certificate. It fits tls.Config's field of that name.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if k.rotation.serving == nil {
		return nil, errors.New("the CA has not been published yet")
	}
	return k.rotation.serving, nil
}

// Bundle returns the CAs that clients must trust, as PEM, or nil before a Sync and a Rotate.
func (k *Keeper) Bundle() []byte {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.rotation.bundle
}

// TrustedBy reports whether a client with this PEM bundle accepts the serving certificate.
func (k *Keeper) TrustedBy(bundle []byte) bool {
	serving, err := k.GetCertificate(nil)
	if err != nil {
		return false
	}
	_, err = verify(serving, k.options.DNSName, parseBundle(bundle), time.Now())
	return err == nil
}

// Expiry returns when the serving certificate and the CA behind it expire, or zeros if there is none.
func (k *Keeper) Expiry() (serving, ca time.Time) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if k.rotation.serving == nil {
		return serving, ca
	}
	return k.rotation.serving.Leaf.NotAfter, k.rotation.source.root.NotAfter
}
