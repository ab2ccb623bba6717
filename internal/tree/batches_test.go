package tree

import (
	"testing"
	"testing/synctest"

	"h5fuse/internal/hdf5/hdf5test"
)

// attributedMembers lists a group whose members each have an attribute that is named after them.
func attributedMembers(t *testing.T, count int) (*hdf5test.File, []Entry) {
	file := hdf5test.NewFile()
	for i := range count {
		file.AddAttribute(file.AddContiguous(hdf5test.RootAddr, numbered(i), []int64{1}, []byte{0}), numbered(i), "of "+numbered(i))
	}
	entries, err := Entries(t.Context(), openRoot(t, file, roomy))
	if err != nil {
		t.Fatal(err)
	}
	return file, entries
}

func wantOwnAttribute(t *testing.T, entry Entry, detail Detail) {
	t.Helper()
	defer synctest.Wait() // a fetch ahead that starts late would count twice
	xattrs, err := entry.Node.Xattrs(t.Context(), detail)
	if err != nil || len(xattrs) != 3 || xattrs[2].Name != "user."+entry.Name || detail == WithValues && string(xattrs[2].Value) != "of "+entry.Name {
		t.Fatalf("%s has %+v: %v", entry.Name, xattrs, err)
	}
}

func TestALongListingFetchesNamesInBatchesAndNoValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, entries := attributedMembers(t, 10*batchMembers)
		for _, entry := range entries {
			wantOwnAttribute(t, entry, NamesOnly)
		}
		if single, batches, values := file.Calls("Attributes"), file.Calls("BatchAttributes"), file.Calls("Value"); single != 1 || batches != 10 || values != 0 {
			t.Errorf("%d single calls and %d batches gave %d values", single, batches, values)
		}
	})
}

func TestCopyingAllAttributesFetchesEachOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, entries := attributedMembers(t, 10*batchMembers)
		for _, entry := range entries {
			wantOwnAttribute(t, entry, NamesOnly)
			wantOwnAttribute(t, entry, WithValues)
		}
		if single, batches := file.Calls("Attributes"), file.Calls("BatchAttributes"); single != 2 || batches != 10 {
			t.Errorf("%d single calls and %d batches", single, batches)
		}
	})
}

func TestScatteredMembersFetchOnlyTheirOwnAttributes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, entries := attributedMembers(t, 10*batchMembers)
		for i := 0; i < len(entries); i += 20 {
			wantOwnAttribute(t, entries[i], WithValues)
		}
		if synctest.Wait(); file.Calls("Value") != len(entries)/20 {
			t.Errorf("%d values were fetched for %d", file.Calls("Value"), len(entries)/20)
		}
	})
}

func TestSummariesComeInOneCallAndKeepTheirPlaces(t *testing.T) {
	file := hdf5test.NewFile()
	for i := range 5 {
		if i == 2 {
			file.AddGroup(hdf5test.RootAddr, numbered(i))
		} else {
			file.AddContiguous(hdf5test.RootAddr, numbered(i), []int64{int64(i + 1)}, make([]byte, i+1))
		}
	}
	entries, err := Entries(t.Context(), openRoot(t, file, roomy))
	if err != nil {
		t.Fatal(err)
	}
	for i, summary := range Summaries(t.Context(), entries) {
		if (summary == nil) != (i == 2) || summary != nil && summary.Shape[0] != int64(i+1) {
			t.Errorf("entry %d has %+v", i, summary)
		}
	}
	if single, batches := file.Calls("Storage"), file.Calls("BatchStorage"); single != 0 || batches != 1 {
		t.Errorf("%d single calls and %d batches", single, batches)
	}
}
