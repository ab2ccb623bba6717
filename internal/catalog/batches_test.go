package catalog

import (
	"testing"
	"testing/synctest"

	"h5fuse/internal/attribute"
	"h5fuse/internal/hdf5/hdf5test"
)

// attributedMembers lists a group whose members each have an attribute that is named after them.
func attributedMembers(t *testing.T, count int) (*hdf5test.File, []Entry) {
	file := hdf5test.NewFile()
	for i := range count {
		file.AddAttribute(file.AddContiguous(hdf5test.RootAddr, numbered(i), []int64{1}, []byte{0}), numbered(i), "of "+numbered(i))
	}
	return file, entriesOf(t, openRoot(t, file))
}

func wantOwnAttribute(t *testing.T, entry Entry, detail attribute.Detail) {
	t.Helper()
	defer synctest.Wait() // a fetch ahead that starts late would count twice
	attributes, err := entry.Node.Attributes(t.Context(), detail)
	if err != nil || len(attributes) != 1 || attributes[0].Name != entry.Name {
		t.Fatalf("%s has %+v: %v", entry.Name, attributes, err)
	}
	if detail == attribute.Small && string(attributes[0].Text) != "of "+entry.Name {
		t.Fatalf("%s has %+v", entry.Name, attributes)
	}
}

func TestALongListingFetchesNamesInBatchesAndNoValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, entries := attributedMembers(t, 10*batchMembers)
		for _, entry := range entries {
			wantOwnAttribute(t, entry, attribute.NamesOnly)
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
			wantOwnAttribute(t, entry, attribute.NamesOnly)
			wantOwnAttribute(t, entry, attribute.Small)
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
			wantOwnAttribute(t, entries[i], attribute.Small)
		}
		if synctest.Wait(); file.Calls("Value") != len(entries)/20 {
			t.Errorf("%d values were fetched for %d", file.Calls("Value"), len(entries)/20)
		}
	})
}

func TestStoragesComeInOneCall(t *testing.T) {
	file := hdf5test.NewFile()
	for i := range 5 {
		file.AddChunked(hdf5test.RootAddr, numbered(i), []int64{9}, []int64{int64(i + 1)})
	}
	var datasets []*Dataset
	for _, entry := range entriesOf(t, openRoot(t, file)) {
		datasets = append(datasets, AsDataset(entry.Node))
	}
	storages := SizedStorages(t.Context(), datasets)
	for i, d := range datasets {
		if found := storages[d].Storage; found == nil || found.Chunk[0] != int64(i+1) {
			t.Errorf("dataset %d has %+v", i, found)
		}
	}
	if single, batches := file.Calls("Storage"), file.Calls("BatchStorage"); single != 0 || batches != 1 {
		t.Errorf("%d single calls and %d batches", single, batches)
	}
}
