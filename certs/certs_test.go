package certs

import (
	"testing"
	"time"
)

const dnsName = "undercoat.undercoat-system.svc"

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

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

func TestUnusableSecretsAreRejected(t *testing.T) {
	ca := must(newAuthority(start, time.Hour))
	certificate, key := encoded(t, authorities{ca})
	_, otherKey := encoded(t, authorities{must(newAuthority(start, time.Hour))})
	leaf, leafKey := encoded(t, authorities{{must(ca.issue(dnsName, start, time.Hour)).Leaf, ca.key}})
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
