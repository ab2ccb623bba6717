package dtype

// Footprint is about the memory that an interned type holds, beyond the parts that it shares.
func (t *Type) Footprint() (bytes int64) {
	if t.Base != nil {
		bytes = typeBytes + t.Base.Footprint()
	}
	for _, member := range t.Members {
		bytes += memberBytes + int64(len(member.Name)) + member.Type.Footprint()
	}
	for _, label := range t.Labels {
		bytes += memberBytes + int64(len(label.Name))
	}
	return bytes
}

const typeBytes, memberBytes = 96, 48

// Interner makes types share their numbers and strings, of which a table may have thousands.
type Interner map[leaf]*Type

type leaf struct {
	class Class
	size  int
	flags [8]bool
}

// Intern changes a type in place, and returns it or its equal.
func (in Interner) Intern(t *Type) *Type {
	if t.Base != nil {
		t.Base = in.Intern(t.Base)
	}
	for i := range t.Members {
		t.Members[i].Type = in.Intern(t.Members[i].Type)
	}
	if t.Base != nil || t.Members != nil || t.Labels != nil {
		return t
	}
	key := leaf{t.Class, t.Size, [...]bool{t.BigEndian, t.Signed, t.Odd, t.Enum, t.Time, t.Bitfield, t.SpacePadded, t.Terminated}}
	if in[key] == nil {
		in[key] = t
	}
	return in[key]
}
