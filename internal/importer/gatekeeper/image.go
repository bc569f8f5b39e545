package gatekeeper

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// imageParts splits an image as Gatekeeper does: the domain with its slash, the path, and the tag or digest.
// The function image would not do, because it reads nginx as docker.io/library/nginx.
const imageParts = `^([^/]*[.:][^/]*/|localhost/)?([^:@]*)(.*)$`

var (
	splitImage  = regexp.MustCompile(imageParts)
	imageLetter = regexp.MustCompile(`^[\w.:/@+-]*$`)
)

// checkImageParts wants each part to be read back as that part. Otherwise the image would change on every pass.
func (m *mutator) checkImageParts() error {
	p := m.spec.Parameters
	if p.AssignDomain+p.AssignPath+p.AssignTag == "" {
		return m.malformed("parameters", "needs assignDomain, assignPath or assignTag")
	}
	if !imageLetter.MatchString(p.AssignDomain + p.AssignPath + p.AssignTag) {
		return m.malformed("parameters", "has a character that no image has")
	}
	domain, path := m.domainWithSlash(), cmp.Or(p.AssignPath, "path")
	switch {
	case splitImage.FindStringSubmatch(domain + "path")[1] != domain:
		return m.malformed("parameters.assignDomain", "must be a host with no slash, such as registry.example.com or localhost:5000")
	case splitImage.FindStringSubmatch(domain + path)[2] != path:
		return m.malformed("parameters.assignPath", "may hold no domain, tag or digest: give those as assignDomain and assignTag")
	case strings.Contains(p.AssignTag, "/") || splitImage.FindStringSubmatch("path" + p.AssignTag)[3] != p.AssignTag:
		return m.malformed("parameters.assignTag", "must be a tag that starts with : or a digest that starts with @")
	}
	return nil
}

func (m *mutator) domainWithSlash() string {
	if domain := m.spec.Parameters.AssignDomain; domain != "" {
		return domain + "/"
	}
	return ""
}

// newImage returns what an AssignImage writes where there was no image.
func (m *mutator) newImage() *jsontree.Node {
	return jsontree.NewString(m.domainWithSlash() + m.spec.Parameters.AssignPath + m.spec.Parameters.AssignTag)
}

// computedImage returns a Go template for the image with its parts replaced.
func (w writer) computedImage() *jsontree.Node {
	p := w.spec.Parameters
	if w.mustNotExist != none || p.AssignDomain != "" && p.AssignPath != "" && p.AssignTag != "" {
		return w.newImage()
	}
	replacement := cmp.Or(w.domainWithSlash(), "${1}") + cmp.Or(p.AssignPath, "${2}") + cmp.Or(p.AssignTag, "${3}")
	return jsontree.NewString("{{ regexReplaceAll " + draft.Quote(imageParts) + " " + w.location.inGoTemplate() + " " + draft.Quote(replacement) + " }}")
}

// inGoTemplate returns the operand for the text at the location.
func (l location) inGoTemplate() string {
	variable, fields := l.split()
	var names, quoted []string
	for _, s := range fields {
		names, quoted = append(names, s.name), append(quoted, draft.Quote(s.name))
	}
	if slices.ContainsFunc(names, func(name string) bool { return !isPlainField(name) }) {
		return "(dig " + strings.Join(quoted, " ") + ` "" .` + variable + ")"
	}
	return "." + variable + "." + strings.Join(names, ".")
}
