package compute

import (
	// The reference package takes a digest only if its algorithm is linked into the program.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"errors"
	"strings"

	"github.com/distribution/reference"
)

// maxImageBytes is above any reference that a registry takes: a host of 259 bytes, a repository of
// 255, a tag of 128 and a digest of 135.
const maxImageBytes = 1024

// errImage stands in for the errors of the reference package, which quote the text.
var errImage = errors.New("the text is no image reference: write it as registry/repository:tag, with the repository in lower case")

// parseImage takes an image reference apart by Docker's rules. An empty one has empty parts, since a
// workload may leave its image for a controller to fill in.
func parseImage(text string) (map[string]any, error) {
	var registry, repository, tag, digest, suffix string
	if len(text) > maxImageBytes {
		return nil, errImage
	}
	if text != "" {
		// The API server takes spaces around an image in a pod template.
		named, err := reference.ParseNormalizedNamed(strings.TrimSpace(text))
		if err != nil {
			return nil, errImage
		}
		registry, repository = reference.Domain(named), reference.Path(named)
		if tagged, ok := named.(reference.Tagged); ok {
			tag, suffix = tagged.Tag(), ":"+tagged.Tag()
		}
		if digested, ok := named.(reference.Digested); ok {
			digest = digested.Digest().String()
			suffix += "@" + digest
		}
		if suffix == "" {
			tag = "latest"
		}
	}
	return map[string]any{"registry": registry, "repository": repository, "tag": tag, "digest": digest, "suffix": suffix}, nil
}
