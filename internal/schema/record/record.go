// Package record is the format of the built-in schemas, shared by their
// generator and their reader.
//
// Each line is "kind KIND.GROUP JSON" or "type NAME JSON", and lines are sorted.
package record

// Kind is a creatable built-in kind.
type Kind struct {
	Resource   string `json:"resource"`
	Namespaced bool   `json:"namespaced,omitempty"`
	// Types names the root type of each version, the preferred one first.
	Types []string `json:"types"`
}

// Type is a struct type, or the type of one of its fields.
type Type struct {
	// Is holds object, array, string, integer, number, boolean, int-or-string,
	// quantity, any, or the name of a struct type.
	Is        string           `json:"is"`
	Format    string           `json:"format,omitempty"`
	Open      bool             `json:"open,omitempty"`
	Atomic    bool             `json:"atomic,omitempty"`
	OmitsZero bool             `json:"omitsZero,omitempty"`
	ListType  string           `json:"listType,omitempty"`
	ListKeys  []string         `json:"listKeys,omitempty"`
	Default   string           `json:"default,omitempty"` // JSON text
	Enum      []string         `json:"enum,omitempty"`
	Required  []string         `json:"required,omitempty"`
	Items     *Type            `json:"items,omitempty"`
	Values    *Type            `json:"values,omitempty"`
	Fields    map[string]*Type `json:"fields,omitempty"`
}
