package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"sort"
	"strings"
	"sync"

	"h5fuse/internal/fault"
	"h5fuse/internal/hdf5/format"
)

// Region is a member of a split file: the addresses that libhdf5 knows it by, and where it lies in
// the assembled file.
type Region struct {
	Address      uint64
	Offset, Size int64
}

// Assembled is a file that libhdf5's family, split or multi driver wrote as several. It is their
// bytes end to end. Each member is opened when it is first read.
type Assembled struct {
	info   Info
	first  File
	finder *Finder
	// Regions are nil for a family, whose addresses are its offsets.
	Regions []Region
	count   int64
	// member gives the name of the member at an offset, and the stretch that it holds.
	member func(offset int64) (name string, start, size int64)

	opened sync.Map // File by name
}

// Assemble returns the whole of which an HDF5 file is the first member, or else that file.
func (f *Finder) Assemble(ctx context.Context, first File) (File, error) {
	return first.Info().derived.whole.Get(ctx, func(ctx context.Context) (File, error) { return f.assemble(ctx, first) })
}

func (f *Finder) assemble(ctx context.Context, first File) (File, error) {
	superblock, base, err := superblockOf(ctx, first)
	if err != nil {
		return nil, err
	}
	driver, err := driverOf(superblock)
	if err != nil {
		return nil, err
	}
	end := uint64(base) + superblock.End
	a := &Assembled{info: *first.Info(), first: first, finder: f}
	switch {
	case driver.Name == format.FamilyDriver && end > uint64(a.info.Size):
		err = a.asFamily(ctx, driver, end)
	case driver.Name == format.MultiDriver:
		err = a.asSplit(driver)
	default:
		return first, nil
	}
	if err != nil {
		return nil, err
	}
	a.info.ID, a.info.Writer = lastID.Add(1), nil
	a.info.Revision = a.info.ID
	return a, nil
}

var errDamagedMembers = errors.New("the superblock is damaged: its account of the file's members is impossible")

// A numbering makes the names of a family's members.
type numbering struct {
	before, after string
	width         int
}

func (n numbering) name(member int64) string {
	return fmt.Sprintf("%s%0*d%s", n.before, n.width, member, n.after)
}

var trailingZeros = regexp.MustCompile(`(0+)(?:\D|$)`)

// asFamily works out which zeros in the name are the member's number, as the file does not say.
func (a *Assembled) asFamily(ctx context.Context, driver format.Driver, wholeBytes uint64) error {
	size := int64(driver.FamilyMemberBytes())
	if size < 1 || wholeBytes > math.MaxInt64/2 {
		return errDamagedMembers
	}
	a.info.Size = int64(wholeBytes)
	a.count = (a.info.Size-1)/size + 1
	name := path.Base(a.info.locations[0])
	var found []numbering
	for _, zeros := range trailingZeros.FindAllStringSubmatchIndex(name, -1) {
		start, end := zeros[2], zeros[3]
		n := numbering{name[:start], name[end:], end - start}
		if fits, err := a.isLaterMember(ctx, n.name(1)); err != nil {
			return err
		} else if fits {
			if n, err = a.narrowed(ctx, n); err != nil {
				return err
			}
			found = append(found, n)
		}
	}
	switch {
	case a.count == 1:
		found = []numbering{{}} // it is only truncated
	case len(found) == 0:
		return fmt.Errorf("it is the first of a family of %d files, and the second is not found: it should lie beside this one, with 1 in place of the 0 that ends a number in the name", a.count)
	case len(found) > 1:
		return fmt.Errorf("it is the first of a family of files, and either %s or %s could be the second; move the other away", found[0].name(1), found[1].name(1))
	}
	if err := a.checkDecimal(ctx, found[0]); err != nil {
		return err
	}
	a.member = func(offset int64) (string, int64, int64) {
		if offset < size {
			return "", 0, size
		}
		return found[0].name(offset / size), offset - offset%size, size
	}
	return nil
}

// narrowed notices zeros that only precede the number: after x09 comes x10, or else x010.
func (a *Assembled) narrowed(ctx context.Context, widest numbering) (numbering, error) {
	for n, longer := (numbering{widest.before + strings.Repeat("0", widest.width-1), widest.after, 1}), int64(10); n != widest && longer < a.count; longer *= 10 {
		if fits, err := a.isLaterMember(ctx, n.name(longer)); fits || err != nil {
			return n, err
		}
		n.before, n.width = n.before[:len(n.before)-1], n.width+1
	}
	return widest, nil
}

// checkDecimal refuses hexadecimal and octal numbers, in which another member is called 10.
func (a *Assembled) checkDecimal(ctx context.Context, n numbering) error {
	if a.count <= 10 {
		return nil
	}
	var exists [4]bool
	for i, digit := range "89aA" {
		var err error
		if exists[i], err = a.isLaterMember(ctx, fmt.Sprintf("%s%0*s%s", n.before, n.width, string(digit), n.after)); err != nil {
			return err
		}
	}
	if !exists[0] && !exists[1] || exists[2] || exists[3] {
		return fault.New(fault.Unsupported, fmt.Sprintf("the members of its family are not numbered in decimal: %s and %s should come before %s", n.name(8), n.name(9), n.name(10)))
	}
	return nil
}

// isLaterMember is false of a file with a signature, which starts another family.
func (a *Assembled) isLaterMember(ctx context.Context, name string) (bool, error) {
	file, err := a.open(ctx, name)
	if isAbsent(err) {
		return false, nil
	}
	if mayBeMissing(err) {
		return false, fault.Advise(err, fault.TakeDeniedAsMissing, "")
	}
	if err != nil {
		return false, err
	}
	start := make([]byte, min(file.Info().Size, int64(len(format.Signature))))
	err = file.Read(ctx, start, 0)
	return string(start) != format.Signature, err
}

// asSplit lays the members end to end, and works out their names from that of the first.
func (a *Assembled) asSplit(driver format.Driver) error {
	members, err := driver.MultiMembers()
	if err != nil {
		return errDamagedMembers
	}
	a.info.Size, a.count = 0, int64(len(members))
	var names []string
	for _, stated := range members {
		if stated.Size > math.MaxInt64/16 {
			return errDamagedMembers
		}
		a.Regions = append(a.Regions, Region{Address: stated.Address, Offset: a.info.Size, Size: int64(stated.Size)})
		a.info.Size += int64(stated.Size)
		names = append(names, stated.Name)
	}
	before, after, _ := strings.Cut(path.Base(names[0]), "%s")
	stem, starts := strings.CutPrefix(path.Base(a.info.locations[0]), before)
	stem, ends := strings.CutSuffix(stem, after)
	if !starts || !ends {
		return fmt.Errorf("it is the first member of a split file, and must be named like %sNAME%s for the others to be found", before, after)
	}
	names[0] = ""
	a.member = func(offset int64) (string, int64, int64) {
		i := sort.Search(len(names), func(i int) bool { return a.Regions[i].Offset+a.Regions[i].Size > offset })
		return strings.Replace(names[i], "%s", stem, 1), a.Regions[i].Offset, a.Regions[i].Size
	}
	return nil
}

// open takes the empty name for the first member.
func (a *Assembled) open(ctx context.Context, name string) (File, error) {
	if name == "" {
		return a.first, nil
	} else if known, found := a.opened.Load(name); found {
		return known.(File), nil
	}
	file, err := a.finder.Find(ctx, a.first, member, name, nil)
	if err != nil {
		return nil, err
	}
	known, _ := a.opened.LoadOrStore(name, file)
	return known.(File), nil
}

// LaterMembers names the members that follow the first, up to one that is missing.
func (a *Assembled) LaterMembers(ctx context.Context) (names []string) {
	for offset := int64(0); offset < a.info.Size; {
		name, start, size := a.member(offset)
		if _, err := a.open(ctx, name); err != nil {
			break
		} else if name != "" {
			names = append(names, name)
		}
		offset = start + min(size, a.info.Size)
	}
	return names
}

// Info implements File.
func (a *Assembled) Info() *Info { return &a.info }

// Check implements File. The other members are checked as they are read.
func (a *Assembled) Check() error { return a.first.Check() }

// Hold implements File.
func (a *Assembled) Hold() (release func()) { return a.first.Hold() }

// Read implements File.
func (a *Assembled) Read(ctx context.Context, dst []byte, offset int64) error {
	return a.read(ctx, File.Read, dst, offset)
}

// ReadAtOnce implements File. A member may have to be opened first.
func (a *Assembled) ReadAtOnce([]byte, int64) bool { return false }

// ReadMetadata implements File.
func (a *Assembled) ReadMetadata(ctx context.Context, dst []byte, offset int64) error {
	return a.read(ctx, File.ReadMetadata, dst, offset)
}

func (a *Assembled) read(ctx context.Context, read func(File, context.Context, []byte, int64) error, dst []byte, offset int64) error {
	if err := a.info.CheckRange(offset, int64(len(dst))); err != nil {
		return err
	}
	for len(dst) > 0 {
		name, start, size := a.member(offset)
		n := min(int64(len(dst)), size-(offset-start))
		file, err := a.open(ctx, name)
		if isAbsent(err) {
			// Not passed on as absence, which would make a virtual dataset fill the gap.
			return fault.New(fault.Transient, fmt.Sprintf("its member %s is not found", name))
		} else if err == nil {
			if err = read(file, ctx, dst[:n], offset-start); file.Info().HasChanged() {
				err = Changed{"it has changed, and a file of several members is read only at rest"}
			}
		}
		if err != nil {
			return fmt.Errorf("member %s: %w", cmp.Or(name, a.info.Name), err)
		}
		dst, offset = dst[n:], offset+n
	}
	return nil
}
