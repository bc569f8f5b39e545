package certs

import (
	"bytes"
	"testing"
	"time"
)

var (
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	names = []string{"undercoat.undercoat-system.svc"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encoded(t *testing.T, as authorities) (certificates, keys []byte) {
	t.Helper()
	certificates, keys, err := as.encode()
	if err != nil {
		t.Fatal(err)
	}
	return certificates, keys
}

func TestTrustHoldsThroughRotationsEvenWhenOneSideLags(t *testing.T) {
	last := must((&state{}).advanced(nil, names, start))
	seen := map[string]bool{}
	for now := start; now.Before(start.Add(2 * caLifetime)); now = now.Add(servingLifetime / 4) {
		next := must(last.advanced(must(decode(encoded(t, last.authorities))), names, now))
		if !next.trustedBy(last.bundle, now) {
			t.Fatalf("%v: the new certificate is not trusted by the bundle before it", now)
		}
		if !last.trustedBy(next.bundle, now) {
			t.Fatalf("%v: the old certificate is not trusted by the new bundle", now)
		}
		if len(next.authorities) > 2 {
			t.Fatalf("%v: %d CAs", now, len(next.authorities))
		}
		seen[next.serving.Leaf.Issuer.CommonName] = true
		last = next
	}
	if len(seen) != 3 {
		t.Errorf("%d CAs signed, want 3", len(seen))
	}
}

func TestNothingChangesWhileNothingIsDue(t *testing.T) {
	first := must((&state{}).advanced(nil, names, start))
	second := must(first.advanced(first.authorities, names, start.Add(time.Hour)))
	if second.serving != first.serving || !bytes.Equal(second.bundle, first.bundle) {
		t.Error("the certificates changed")
	}
	if err := first.serving.Leaf.VerifyHostname(names[0]); err != nil {
		t.Error(err)
	}
}

func TestAnExpiredCAIsReplaced(t *testing.T) {
	first := must((&state{}).advanced(nil, names, start))
	later := start.Add(caLifetime + time.Hour)
	second := must(first.advanced(first.authorities, names, later))
	if len(second.authorities) != 1 || !second.trustedBy(second.bundle, later) || second.trustedBy(first.bundle, later) {
		t.Errorf("want one new CA that signs, got %d CAs", len(second.authorities))
	}
}

func TestUnusableSecretsAreRejected(t *testing.T) {
	ca := must(newAuthority(start))
	certificate, key := encoded(t, authorities{ca})
	_, otherKey := encoded(t, authorities{must(newAuthority(start))})
	leaf, leafKey := encoded(t, authorities{{must(ca.issue(names, start)).Leaf, ca.key}})
	for name, data := range map[string][2][]byte{
		"it is empty":                 {},
		"it is not PEM":               {[]byte("junk"), []byte("junk")},
		"the key is missing":          {certificate, nil},
		"the key is another CA's":     {certificate, otherKey},
		"the two are swapped":         {key, certificate},
		"it is a serving certificate": {leaf, leafKey},
	} {
		if _, err := decode(data[0], data[1]); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
