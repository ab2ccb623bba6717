package helper

// #include "binding.h"
import "C"

import "h5fuse/internal/hdf5"

// naming reads only the objects' headers: no type is described, no index read and no filter loaded.
func (f *openFile) naming(addrs []uint64) (naming hdf5.Naming) {
	for _, addr := range addrs {
		state.progress.Steps.Add(1)
		f.addNaming(&naming, addr)
	}
	return naming
}

func (f *openFile) addNaming(naming *hdf5.Naming, addr uint64) {
	id := f.open(addr)
	defer release(id)
	switch C.H5Iget_type(id) {
	case C.H5I_GROUP:
		naming.Groups = append(naming.Groups, addr)
	case C.H5I_DATASET:
		dataset := &openDataset{creation: must(C.H5Dget_create_plist(id))}
		defer dataset.close()
		storage := hdf5.Storage{Segments: dataset.segments()}
		if must(C.H5Pget_layout(dataset.creation)) == C.H5D_VIRTUAL {
			storage.Mappings = dataset.mappings()
		}
		naming.Names = append(naming.Names, storage.FileNames()...)
	}
}
