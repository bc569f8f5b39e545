package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (k *Keeper) keepAuthorities(ctx context.Context) (offer, time.Time, error) {
	// Of replicas that write at once one wins, and the others read what it wrote.
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	if err := retry.OnError(retry.DefaultRetry, lostRace, func() error { return k.renewAuthorities(ctx) }); err != nil {
		return offer{}, time.Time{}, fmt.Errorf("keeping the CA in Secret %s: %w", k.options.Secret, err)
	}
	return k.authorities.offer(), k.authorities.due(k.options.CALifetime), nil
}

func (k *Keeper) renewAuthorities(ctx context.Context) error {
	secret := &corev1.Secret{}
	if err := k.client.Get(ctx, k.options.Secret, secret); client.IgnoreNotFound(err) != nil {
		return err
	}
	stored, err := decode(secret.Data[certificatesKey], secret.Data[privateKeysKey])
	if err != nil {
		if len(secret.Data) > 0 {
			logr.FromContextOrDiscard(ctx).Error(err, "Replacing the CA Secret's unusable content", "secret", k.options.Secret)
		}
		// The API server trusts the CAs in memory already, so putting them back fails no request.
		stored = k.authorities
	}
	next, err := stored.renewed(time.Now(), k.options.CALifetime)
	if err != nil {
		return err
	}
	if err := k.store(ctx, secret, next); err != nil {
		return err
	}
	k.authorities = next
	return nil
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
	secret.Namespace, secret.Name = k.options.Secret.Namespace, k.options.Secret.Name
	return k.client.Create(ctx, secret)
}

func (as authorities) offer() (o offer) {
	for _, a := range as {
		o.cas = append(o.cas, a.certificate)
		o.sources = append(o.sources, source{root: a.certificate, authority: a})
	}
	return o
}

func (k *Keeper) readProvided(ctx context.Context) (provided offer, err error) {
	secret := &corev1.Secret{}
	if err = k.client.Get(ctx, k.options.Secret, secret); err == nil {
		provided, err = decodeProvided(secret.Data, k.options.DNSName, time.Now())
	}
	if err != nil {
		return offer{}, fmt.Errorf("cannot use Secret %s, so the last good certificate stays, if there is one: %w", k.options.Secret, err)
	}
	return provided, nil
}

func decodeProvided(data map[string][]byte, dnsName string, now time.Time) (offer, error) {
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return offer{}, fmt.Errorf("tls.crt and tls.key must be a PEM certificate and its key: %w", err)
	}
	cas := parseBundle(data[certificatesKey])
	if len(cas) == 0 {
		return offer{}, errors.New("ca.crt must hold the CA that issued tls.crt, as PEM")
	}
	root, err := verify(&pair, dnsName, cas, now)
	if err != nil {
		return offer{}, fmt.Errorf("tls.crt must be a current server certificate for %s, issued by ca.crt: %w", dnsName, err)
	}
	return offer{cas: cas, sources: []source{{root: root, provided: &pair}}}, nil
}
