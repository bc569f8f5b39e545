package jsontree

// Index finds keys among members: by looking when they are few, by a map when they are many.
type Index map[string]int

// NewIndex returns an empty index for about this many keys.
func NewIndex(size int) Index {
	if size <= 32 {
		return nil
	}
	return make(Index, size)
}

// IndexOf returns an index of the members.
func IndexOf(members []Member) Index {
	index := NewIndex(len(members))
	if index != nil {
		for i, member := range members {
			index[member.Key] = i
		}
	}
	return index
}

// Add records a key's position.
func (x Index) Add(key string, at int) {
	if x != nil {
		x[key] = at
	}
}

// Find returns a key's position, or -1.
func (x Index) Find(members []Member, key string) int {
	if x == nil {
		return position(members, key)
	}
	if at, ok := x[key]; ok {
		return at
	}
	return -1
}

// position returns where a key is among the members, or -1.
func position(members []Member, key string) int {
	for i := range members {
		// Many keys share a length, and their first byte tells most of those apart without a call.
		if other := members[i].Key; len(other) == len(key) && (key == "" || other[0] == key[0]) && other == key {
			return i
		}
	}
	return -1
}
