package certs

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"
)

// bundle is a list of trusted CAs.
type bundle []*x509.Certificate

// parseBundle skips what is not a certificate, as a client does.
func parseBundle(text []byte) (b bundle) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if ca, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" && !b.has(ca) {
			b = append(b, ca)
		}
	}
	return b
}

// common returns the CAs that all the PEM bundles hold.
func common(texts [][]byte) bundle {
	if len(texts) == 0 {
		return nil
	}
	shared := parseBundle(texts[0])
	for _, text := range texts[1:] {
		other := parseBundle(text)
		shared = slices.DeleteFunc(shared, func(ca *x509.Certificate) bool { return !other.has(ca) })
	}
	return shared
}

func (b bundle) has(ca *x509.Certificate) bool { return slices.ContainsFunc(b, ca.Equal) }

func (b bundle) encode() (text []byte) {
	for _, ca := range b {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Raw})...)
	}
	return text
}

// verify checks a serving certificate as a client would, and returns the CA that vouches for it.
func verify(serving *tls.Certificate, dnsName string, roots bundle, now time.Time) (*x509.Certificate, error) {
	options := x509.VerifyOptions{DNSName: dnsName, CurrentTime: now, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, root := range roots {
		options.Roots.AddCert(root)
	}
	for _, der := range serving.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, err
		}
		options.Intermediates.AddCert(intermediate)
	}
	chains, err := serving.Leaf.Verify(options)
	if err != nil {
		return nil, err
	}
	return chains[0][len(chains[0])-1], nil
}
