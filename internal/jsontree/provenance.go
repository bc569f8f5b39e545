package jsontree

// Provenance says whose a value is. The merge, the refresh of stale defaults and the conflict
// rules all decide by it, and all skip an Untouched value without looking inside it.
//
// It belongs to one node and not to the nodes beneath it: an Edited map holds Untouched values
// beside those of a template. The operations set it as follows.
//
//	Parse, the New functions        Untouched
//	With, WithAt, WithMembers,      Untouched becomes Edited, and the other three stay. With, WithAt,
//	WithItems, MapMembers,          MapMembers and MapItems return the same node if nothing changes.
//	MapItems, In
//	WithOrigin                      FromTemplate or FromOverride, for that node alone
//	Stamp                           FromTemplate or FromOverride, for every node
//	AsArrived                       Edited becomes Untouched, for every node. The other three stay.
//	Freeze, encoding and parsing    Untouched, for every node: provenance is lost
//
// So a merged tree must only ever be changed by editing it. A map that is rebuilt with NewObject,
// or that With makes in place of an absent one, is Untouched even if it holds a template's values,
// and the conflict rules would never see them. Give such a map an origin with WithOrigin.
type Provenance uint8

// The provenances.
const (
	// Untouched is the object's own value, as it arrived. An absent value is Untouched too.
	Untouched Provenance = iota
	// Edited is the object's own map or list, with a change somewhere inside. Base returns it as it arrived.
	Edited
	// FromTemplate is a value that a template merged in. Only such a value can lose a conflict.
	FromTemplate
	// FromOverride is a value that an override wrote.
	FromOverride
)

func (p Provenance) String() string {
	return [...]string{"untouched", "edited", "from a template", "from an override"}[p]
}

// Provenance returns whose the value is.
func (n *Node) Provenance() Provenance {
	switch {
	case n == nil, n.origin == nil && n.base == nil:
		return Untouched
	case n.origin == nil:
		return Edited
	case n.origin.Override:
		return FromOverride
	default:
		return FromTemplate
	}
}

// IsTouched reports whether the value is anything but Untouched.
func (n *Node) IsTouched() bool { return n.Provenance() != Untouched }

// IsOwn reports whether the value is the object's own, Untouched or Edited.
func (n *Node) IsOwn() bool {
	provenance := n.Provenance()
	return provenance == Untouched || provenance == Edited
}

// IsEdited reports whether the value is Edited.
func (n *Node) IsEdited() bool { return n.Provenance() == Edited }

// IsFromTemplate reports whether the value is FromTemplate.
func (n *Node) IsFromTemplate() bool { return n.Provenance() == FromTemplate }

// AsArrived returns an edited tree as if it had arrived that way, so that a pass can start from it.
// It copies only the edited maps and lists, and shares the rest.
func (n *Node) AsArrived() *Node {
	if !n.IsEdited() {
		return n
	}
	if n.kind == Array {
		return NewArray(n.MapItems(func(_ int, item *Node) *Node { return item.AsArrived() }).Items()...)
	}
	return NewObject(n.MapMembers(func(_ string, value *Node) *Node { return value.AsArrived() }).Members()...)
}
