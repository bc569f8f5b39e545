package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"time"
)

// clockSkew is how far behind ours an API server's clock may be.
const clockSkew = time.Hour

// The Secret's keys. Each holds one PEM block a CA, in the same order, oldest first.
const (
	certificatesKey = "ca.crt"
	privateKeysKey  = "ca.key"
)

type authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// authorities are the CAs in force, oldest first: usually the one that signs and the one before it.
type authorities []authority

func newAuthority(now time.Time, lifetime time.Duration) (authority, error) {
	return sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: fmt.Sprintf("undercoat-ca@%d", now.Unix())},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              roundUp(now.Add(lifetime)),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
		MaxPathLenZero:        true,
	}, nil)
}

// sign gives the certificate a new key and the issuer's signature, or its own if issuer is nil.
func sign(certificate *x509.Certificate, issuer *authority) (authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return authority{}, err
	}
	if issuer == nil {
		issuer = &authority{certificate, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, certificate, issuer.certificate, key.Public(), issuer.key)
	if err != nil {
		return authority{}, err
	}
	signed, err := x509.ParseCertificate(der)
	return authority{signed, key}, err
}

// issue makes a serving certificate, which never outlives the CA.
func (a authority) issue(dnsName string, now time.Time, lifetime time.Duration) (*tls.Certificate, error) {
	leaf, err := sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "undercoat"},
		DNSNames:    []string{dnsName},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    earliest(roundUp(now.Add(lifetime)), a.certificate.NotAfter),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &a)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{leaf.certificate.Raw}, PrivateKey: leaf.key, Leaf: leaf.certificate}, nil
}

// roundUp keeps a short lifetime whole, since a certificate holds no fractions of a second.
func roundUp(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second) }

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// halfLife is when the CA gets a successor. A lifetime that was shortened since counts at once.
func (a authority) halfLife(lifetime time.Duration) time.Time {
	made := a.certificate.NotBefore.Add(clockSkew)
	return made.Add(min(lifetime, a.certificate.NotAfter.Sub(made)) / 2)
}

// renewed drops the expired CAs, and adds a new one when the newest is half through its life.
func (as authorities) renewed(now time.Time, lifetime time.Duration) (authorities, error) {
	as = slices.DeleteFunc(slices.Clone(as), func(a authority) bool { return now.After(a.certificate.NotAfter) })
	if len(as) > 0 && now.Before(as[len(as)-1].halfLife(lifetime)) {
		return as, nil
	}
	next, err := newAuthority(now, lifetime)
	return append(as, next), err
}

// due is when renewed next changes something.
func (as authorities) due(lifetime time.Duration) time.Time {
	due := as[len(as)-1].halfLife(lifetime)
	for _, a := range as {
		due = earliest(due, a.certificate.NotAfter)
	}
	return due
}

func (as authorities) encode() (certificates, keys []byte, err error) {
	for _, a := range as {
		key, err := x509.MarshalPKCS8PrivateKey(a.key)
		if err != nil {
			return nil, nil, err
		}
		certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})...)
		keys = append(keys, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	}
	return certificates, keys, nil
}

func decode(certificatesPEM, keysPEM []byte) (authorities, error) {
	certificates, keys := blocks(certificatesPEM), blocks(keysPEM)
	if len(certificates) == 0 || len(certificates) != len(keys) {
		return nil, fmt.Errorf("%s holds %d certificates and %s %d keys", certificatesKey, len(certificates), privateKeysKey, len(keys))
	}
	var as authorities
	for i := range certificates {
		pair, err := tls.X509KeyPair(certificates[i], keys[i])
		if err != nil {
			return nil, err
		}
		key, ok := pair.PrivateKey.(crypto.Signer)
		if !ok || !pair.Leaf.IsCA {
			return nil, errors.New("a certificate is not a CA")
		}
		as = append(as, authority{pair.Leaf, key})
	}
	return as, nil
}

// blocks cuts PEM text into its blocks.
func blocks(text []byte) [][]byte {
	var found [][]byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		found = append(found, pem.EncodeToMemory(block))
	}
	return found
}
