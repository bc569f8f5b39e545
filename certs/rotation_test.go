package certs

import (
	"bytes"
	"testing"
	"time"
)

func newRotation(ca, cert time.Duration, as authorities) *rotation {
	return &rotation{options: Options{DNSName: dnsName, CALifetime: ca, CertLifetime: cert}, offer: as.offer()}
}

func (r *rotation) trustedBy(text []byte, now time.Time) bool {
	if r.serving == nil {
		return false
	}
	_, err := verify(r.serving, dnsName, parseBundle(text), now)
	return err == nil
}

// settled returns a rotation that has long served from the CA, and its time.
func settled(ca authority) (*rotation, time.Time) {
	r, now := newRotation(DefaultCALifetime, time.Hour, authorities{ca}), start.Add(time.Minute)
	must(r.advance(nil, start))
	must(r.advance([][]byte{r.bundle}, start))
	must(r.advance([][]byte{r.bundle}, now))
	return r, now
}

func TestTrustHoldsThroughRotationsWhileTheAPIServerLags(t *testing.T) {
	for _, c := range []struct{ ca, cert, step time.Duration }{
		{20 * time.Second, 4 * time.Second, 700 * time.Millisecond},
		{20 * time.Second, DefaultCertLifetime, 700 * time.Millisecond},
		{DefaultCALifetime, DefaultCertLifetime, DefaultCertLifetime / 3},
	} {
		as := must(authorities{}.renewed(start, c.ca))
		r := newRotation(c.ca, c.cert, as)
		registered := as.offer().cas.encode()
		lagging, signers := registered, map[string]bool{}
		for now := start; now.Before(start.Add(2 * c.ca)); now = now.Add(c.step) {
			if r.serving != nil && !r.trustedBy(registered, now) {
				t.Fatalf("%v at %v: the certificate ran out", c, now)
			}
			as = must(must(decode(encoded(t, as))).renewed(now, c.ca))
			r.offer = as.offer()
			must(r.advance([][]byte{registered}, now))
			if !r.trustedBy(lagging, now) || !r.trustedBy(r.bundle, now) || len(r.kept) > 3 {
				t.Fatalf("%v at %v: not trusted, or too many CAs: %d", c, now, len(r.kept))
			}
			signers[r.serving.Leaf.Issuer.CommonName] = true
			lagging, registered = registered, r.bundle
		}
		if len(signers) < 4 {
			t.Errorf("%v: %d CAs signed, want 4 or more", c, len(signers))
		}
	}
}

func TestANewCASignsOnlyOnceItHasSettledInEveryBundle(t *testing.T) {
	first, second := must(newAuthority(start, DefaultCALifetime)), must(newAuthority(start, DefaultCALifetime))
	r, now := settled(first)
	old := r.bundle
	r.offer = authorities{second}.offer()
	both := bundle{first.certificate, second.certificate}.encode()
	for _, step := range []struct {
		name       string
		wait       time.Duration
		registered [][]byte
		signer     authority
		bundle     []byte
	}{
		{"the new CA is offered beside the old", 0, [][]byte{old, old}, first, both},
		{"time alone changes nothing", 24 * time.Hour, [][]byte{old, old}, first, both},
		{"one bundle has it", 0, [][]byte{both, old}, first, both},
		{"one bundle is never enough", time.Hour, [][]byte{both, old}, first, both},
		{"both have only just got it", 0, [][]byte{both, both}, first, both},
		{"it has settled", longestSettle, [][]byte{both, both}, second, both},
		{"the old one goes last", longestGrace, [][]byte{both, both}, second, bundle{second.certificate}.encode()},
	} {
		now = now.Add(step.wait)
		must(r.advance(step.registered, now))
		if !r.trustedBy(bundle{step.signer.certificate}.encode(), now) || !bytes.Equal(r.bundle, step.bundle) {
			t.Fatalf("%s: wrong signer or bundle", step.name)
		}
	}
}

func TestANewReplicaKeepsTheRegisteredCAAndWaitsForItsOwn(t *testing.T) {
	running, now := settled(must(newAuthority(start, time.Hour)))
	r := newRotation(time.Hour, time.Hour, authorities{must(newAuthority(now, time.Hour))})
	must(r.advance([][]byte{running.bundle}, now))
	if r.serving != nil || !running.trustedBy(r.bundle, now) {
		t.Error("it signed early, or dropped the CA of a running replica")
	}
}

func TestAnOverwrittenBundleChangesNothing(t *testing.T) {
	r, now := settled(must(newAuthority(start, time.Hour)))
	serving, want := r.serving, r.bundle
	must(r.advance([][]byte{bundle{must(newAuthority(start, time.Hour)).certificate}.encode()}, now))
	if r.serving != serving || !bytes.Equal(r.bundle, want) {
		t.Error("the certificates changed")
	}
}
