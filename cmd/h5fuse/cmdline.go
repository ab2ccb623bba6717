package main

import (
	"os"
	"strings"
	"unsafe"

	"h5fuse/internal/remote"
)

// hideSecretsFromPS removes the passwords and queries of URLs from the command line that every user
// can read in /proc. It leaves the whole arguments in os.Args, and must come before any use of those.
func hideSecretsFromPS() {
	for i, argument := range os.Args {
		shown := withoutSecrets(argument)
		if shown == argument {
			continue
		}
		os.Args[i] = strings.Clone(argument)
		// On Linux, Go does not copy its arguments: these are the bytes that the kernel shows.
		memory := unsafe.Slice(unsafe.StringData(argument), len(argument))
		clear(memory[copy(memory, shown):])
	}
}

// withoutSecrets takes an argument that may have URLs anywhere in it, as those of --remap and -o do.
func withoutSecrets(argument string) string {
	before, url, found := strings.Cut(argument, "://")
	if !found {
		return argument
	}
	url, _, _ = strings.Cut(url, "?") // nothing tells where a query ends
	return remote.Redact(before + "://" + url)
}
