package web

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"hash/crc32"
	"strings"
)

// checkDigits end a secret. They tell one of an earlier run from a guess, and say nothing of the present one.
const checkDigits = 8

// secret is the first segment of every URL.
type secret string

func newSecret() secret { return withCheck(strings.ToLower(rand.Text())) }

func withCheck(random string) secret {
	return secret(fmt.Sprintf("%s%0*x", random, checkDigits, crc32.ChecksumIEEE([]byte(random))))
}

func (s secret) prefix() string { return "/" + string(s) }

// splitURL returns the first segment of a URL's path, and the rest from its slash on.
func splitURL(path string) (_ secret, rest string) {
	segment, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return secret(segment), strings.TrimPrefix(path, "/"+segment)
}

func (s secret) equals(other secret) bool {
	return subtle.ConstantTimeCompare([]byte(s), []byte(other)) == 1
}

func (s secret) isWellFormed() bool {
	return len(s) > checkDigits && s == withCheck(string(s[:len(s)-checkDigits]))
}
