package templates

import (
	"crypto/sha256"
	"encoding/hex"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

const reasonNameTaken = "NameTaken"

// template is what a name means once the layers are taken into account.
type template struct {
	*unit
	stack    []*unit // lowest first
	revision string
	problems []Problem
}

// resolve takes the units in the order of their layers.
func (c *Catalog) resolve(units []*unit) {
	c.byKey, c.targeted = map[key]*template{}, map[runtimeschema.GroupKind]bool{}
	for _, u := range units {
		t := &template{unit: u, stack: []*unit{u}, problems: u.problems}
		if c.lookup(u.key.namespace, u.key.name) != nil {
			taken := u.problem([]string{"metadata", "name"}, "a lower layer has this name: rename one")
			taken.Reason = reasonNameTaken
			t.problems = append([]Problem{taken}, u.problems...)
		}
		t.revision = revisionOf(t.stack)
		c.byKey[u.key] = t
		c.templates = append(c.templates, t)
		c.targeted[u.target] = true
	}
}

func revisionOf(stack []*unit) string {
	hash := sha256.New()
	for _, u := range stack {
		hash.Write(u.hash[:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:5])
}
