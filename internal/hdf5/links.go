package hdf5

// #include "binding.h"
import "C"

import "unsafe"

type visitedLink struct {
	name string
	info C.h5f_link
}

var visitedLinks []visitedLink

//export visitLink
func visitLink(name *C.char, info *C.h5f_link) {
	helper.progress.steps.Add(1)
	visitedLinks = append(visitedLinks, visitedLink{C.GoString(name), *info})
}

func listLinks(group C.hid_t) []Link {
	defer func() { visitedLinks = nil }()
	must(C.h5f_visit_links(group))
	links := make([]Link, len(visitedLinks))
	for i, visited := range visitedLinks {
		helper.progress.steps.Add(1)
		links[i] = readLink(group, visited.name, visited.info)
	}
	return links
}

// findLink returns the one link of that name, or none.
func findLink(group C.hid_t, name string) []Link {
	if must(C.H5Lexists(group, cString(name), C.H5P_DEFAULT)) == 0 {
		return nil
	}
	var info C.h5f_link
	must(C.h5f_link_info(group, cString(name), &info))
	return []Link{readLink(group, name, info)}
}

func readLink(group C.hid_t, name string, info C.h5f_link) Link {
	if info.kind == C.H5L_TYPE_HARD {
		return Link{Name: name, Kind: HardLink, Addr: uint64(info.addr)}
	}
	value := make([]C.char, info.value_size+2) // terminated, whatever the file holds
	if C.H5Lget_val(group, cString(name), unsafe.Pointer(&value[0]), info.value_size, C.H5P_DEFAULT) >= 0 {
		switch info.kind {
		case C.H5L_TYPE_SOFT:
			return Link{Name: name, Kind: SoftLink, Path: C.GoString(&value[0])}
		case C.H5L_TYPE_EXTERNAL: // a byte of flags, then two strings
			file := C.GoString(&value[1])
			if rest := value[len(file)+2:]; len(rest) > 0 {
				return Link{Name: name, Kind: ExternalLink, File: file, Path: C.GoString(&rest[0])}
			}
		}
	}
	return Link{Name: name, Kind: UserLink}
}
