package main

// Go's monitor thread, sysmon, wakes up some 5,000 times a second while long calls into C are under way, and
// each time takes a core from a decoder. That was half of all task switches in a scan, and a tenth of its
// time. sysmon.c lets the kernel delay those wake-ups. Without a privilege, only the thread that creates
// sysmon can arrange that, so the linker sends pthread_create through it.

// #cgo LDFLAGS: -Wl,-wrap,pthread_create
import "C"
