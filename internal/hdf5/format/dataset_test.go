package format

import (
	"slices"
	"testing"
)

const datatypeMessage = 0x03

func datasetFile(messages ...[]byte) []byte {
	all := slices.Concat(messages...)
	return withExtension(sealed(append([]byte{'O', 'H', 'D', 'R', 2, 0, byte(len(all))}, all...)))
}

func vector(length, most uint64) []byte {
	return message(dataspaceMessage, words("\x02\x01\x01\x01", length, most))
}

func contiguous(address, size uint64) []byte {
	return message(layoutMessage, words("\x03\x01", address, size))
}

func plainDataset(t *testing.T, file []byte) (PlainDataset, bool) {
	superblock, _ := open(t, file)
	dataset, isPlain, err := superblock.Reader().PlainDataset(extensionAddress)
	if err != nil {
		t.Fatal(err)
	}
	return dataset, isPlain
}

func TestDatasetsAreAlikeOnlyIfTheirTypesAndLayoutsAre(t *testing.T) {
	float := message(datatypeMessage, []byte("float"))
	first, _ := plainDataset(t, datasetFile(vector(4, 4), float, contiguous(800, 16)))
	longer, isPlain := plainDataset(t, datasetFile(vector(9, Undefined), float, message(attributeMessage, []byte("units")),
		contiguous(900, 36), message(linkCountMessage, []byte{0, 3, 0, 0, 0})))
	if !isPlain || longer.Common != first.Common {
		t.Error("a longer dataset with an attribute is not like the first")
	}
	if longer.Address != 900 || longer.StoredBytes != 36 || longer.Links != 3 || longer.Shape[0] != 9 || longer.MaxShape[0] != Unlimited {
		t.Errorf("the longer dataset is %+v", longer)
	}
	for name, file := range map[string][]byte{
		"another type":      datasetFile(vector(4, 4), message(datatypeMessage, []byte("fixed")), contiguous(800, 16)),
		"another layout":    datasetFile(vector(4, 4), float, message(layoutMessage, []byte("\x03\x02"))),
		"a further message": datasetFile(vector(4, 4), float, contiguous(800, 16), message(0x07, []byte("external"))),
	} {
		if other, _ := plainDataset(t, file); other.Common == first.Common {
			t.Errorf("a dataset with %s is like the first", name)
		}
	}
}

func TestUnusualHeadersAreLeftToTheLibrary(t *testing.T) {
	for name, file := range map[string][]byte{
		"no layout":              datasetFile(vector(4, 4)),
		"two shapes":             datasetFile(vector(4, 4), vector(5, 5), contiguous(800, 16)),
		"a shape past its limit": datasetFile(vector(5, 4), contiguous(800, 16)),
		"a short shape":          datasetFile(message(dataspaceMessage, words("\x02\x02\x00\x01", 4)), contiguous(800, 16)),
		"no shape":               datasetFile(message(dataspaceMessage, []byte("\x02\x00\x00\x02")), contiguous(800, 16)),
		"a virtual layout":       datasetFile(vector(4, 4), message(layoutMessage, []byte("\x04\x03"))),
		"a wrong checksum":       append(datasetFile(vector(4, 4), contiguous(800, 16))[:90], make([]byte, 40)...),
	} {
		if _, isPlain := plainDataset(t, file); isPlain {
			t.Errorf("a header with %s is plain", name)
		}
	}
}

func FuzzAPlainDatasetIsWithinItsLimits(f *testing.F) {
	f.Add(slices.Concat(vector(4, 9), contiguous(800, 16)))
	f.Fuzz(func(t *testing.T, messages []byte) {
		dataset, isPlain := plainDataset(t, datasetFile(messages))
		if !isPlain {
			return
		}
		for axis, length := range dataset.Shape {
			if most := dataset.MaxShape[axis]; length < 0 || length > most && most != Unlimited {
				t.Errorf("%+v passes its limits", dataset)
			}
		}
	})
}
