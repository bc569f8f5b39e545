package compute

import (
	"errors"

	"github.com/Masterminds/semver/v3"
)

const maxVersionBytes = 256

var errVersion = errors.New("an argument is no version, or no range of them: give one such as 1.2.3 or >=1.2 (offline, .cluster.version needs --cluster-version)")

// version stands in for the pointer that Sprig's semver returns, whose methods would run outside
// the budget and whose address printf would show.
type version struct {
	Major, Minor, Patch            uint64
	Prerelease, Metadata, Original string
}

func parseVersion(text string) (version, error) {
	if len(text) > maxVersionBytes {
		return version{}, &LimitError{"a version is over the limit of 256 bytes: check the input"}
	}
	v, err := semver.NewVersion(text)
	if err != nil {
		return version{}, errVersion
	}
	return version{v.Major(), v.Minor(), v.Patch(), v.Prerelease(), v.Metadata(), v.Original()}, nil
}

func (v version) parsed() *semver.Version {
	return semver.New(v.Major, v.Minor, v.Patch, v.Prerelease, v.Metadata)
}

func (v version) String() string { return v.parsed().String() }

func (v version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

func (v version) Compare(other version) int { return v.parsed().Compare(other.parsed()) }

func (v version) LessThan(other version) bool { return v.Compare(other) < 0 }

func (v version) GreaterThan(other version) bool { return v.Compare(other) > 0 }

func (v version) Equal(other version) bool { return v.Compare(other) == 0 }
