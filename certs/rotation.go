package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"time"
)

const (
	// longestSettle lets a change of registration reach every API server, each by its own watch.
	longestSettle = 5 * time.Second
	// longestGrace lets a replica whose watches were away catch up with a change of CA.
	longestGrace = 10 * time.Minute
)

// source is where a serving certificate comes from: it is provided, or else the authority signs it.
type source struct {
	root      *x509.Certificate
	authority authority
	provided  *tls.Certificate
}

func (s source) usable(trusted bundle, now time.Time) bool {
	if s.root == nil || s.provided != nil && now.After(s.provided.Leaf.NotAfter) {
		return false
	}
	return trusted.has(s.root) && !now.After(s.root.NotAfter)
}

// offer is what the Secret holds. Its sources come oldest first.
type offer struct {
	cas     bundle
	sources []source
}

// rotation decides what to publish and what to serve. It has no clock and makes no request.
type rotation struct {
	options Options
	offer   offer

	// since is when each CA, by its DER, was first seen in every registered bundle.
	since map[string]time.Time
	// changed is when this replica moved to the offered CAs, or zero until it has.
	changed time.Time
	offered bundle
	kept    bundle
	bundle  []byte

	source  source
	serving *tls.Certificate
	renewAt time.Time
}

// advance returns when the clock alone may change its decision.
func (r *rotation) advance(registered [][]byte, now time.Time) (time.Time, error) {
	if len(r.offer.sources) == 0 {
		return time.Time{}, nil
	}
	if r.bundle == nil {
		// Replicas that started earlier may serve from a CA that has since left the Secret.
		r.kept = parseBundle(bytes.Join(registered, []byte("\n")))
	}
	published := common(registered)
	settled := r.observe(published, now)
	if err := r.serve(r.choose(published, settled, now), now); err != nil {
		return time.Time{}, err
	}
	r.updateBundle(settled, now)
	return r.due(now), nil
}

func (r *rotation) settle() time.Duration { return min(longestSettle, r.options.CALifetime/10) }

func (r *rotation) grace() time.Duration { return min(longestGrace, r.options.CertLifetime) }

// observe returns the CAs that have been published for long enough, without a break.
func (r *rotation) observe(published bundle, now time.Time) (settled bundle) {
	last := r.since
	r.since = map[string]time.Time{}
	for _, ca := range published {
		since, seen := last[string(ca.Raw)]
		if !seen {
			since = now
		}
		r.since[string(ca.Raw)] = since
		if now.Sub(since) >= r.settle() {
			settled = append(settled, ca)
		}
	}
	return settled
}

func (r *rotation) choose(published, settled bundle, now time.Time) source {
	for _, s := range slices.Backward(r.offer.sources) {
		if s.usable(settled, now) {
			return s
		}
	}
	if r.source.usable(published, now) {
		return r.source
	}
	// Nothing works now, so waiting gains nothing. The oldest CA has been published the longest.
	for _, s := range r.offer.sources {
		if s.usable(published, now) {
			return s
		}
	}
	return r.source
}

func (r *rotation) serve(s source, now time.Time) error {
	switch {
	case s.provided != nil:
		r.source, r.serving = s, s.provided
	case s.root != nil && (!s.root.Equal(r.source.root) || !now.Before(r.renewAt)):
		serving, err := s.authority.issue(r.options.DNSName, now, r.options.CertLifetime)
		if err != nil {
			return err
		}
		r.source, r.serving, r.renewAt = s, serving, now.Add(r.options.CertLifetime/2)
	}
	return nil
}

// updateBundle keeps a CA that has left the Secret until every replica has had time to leave it.
func (r *rotation) updateBundle(settled bundle, now time.Time) {
	moved := r.offer.sources[len(r.offer.sources)-1].usable(settled, now)
	if !moved || !slices.EqualFunc(r.offered, r.offer.cas, (*x509.Certificate).Equal) {
		r.offered, r.changed = r.offer.cas, time.Time{}
	}
	if moved && r.changed.IsZero() {
		r.changed = now
	}
	over := moved && now.Sub(r.changed) >= r.grace()
	retired := slices.DeleteFunc(r.kept, func(ca *x509.Certificate) bool {
		return over || r.offer.cas.has(ca) || now.After(ca.NotAfter)
	})
	r.kept = slices.Concat(retired, r.offer.cas)
	r.bundle = r.kept.encode()
}

func (r *rotation) due(now time.Time) (due time.Time) {
	times := []time.Time{r.renewAt, r.changed.Add(r.grace())}
	for _, since := range r.since {
		times = append(times, since.Add(r.settle()))
	}
	for _, ca := range r.kept {
		times = append(times, ca.NotAfter.Add(time.Millisecond))
	}
	if times = slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(now) }); len(times) > 0 {
		due = earliest(times...)
	}
	return due
}
