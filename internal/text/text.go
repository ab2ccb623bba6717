// Package text keeps names and messages that come from files harmless on terminals and in logs.
package text

import (
	"strconv"
	"strings"
)

var keepPunctuation = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// Escape writes control characters and invalid UTF-8 as backslash escapes.
func Escape(s string) string {
	quoted := strconv.Quote(s)
	return keepPunctuation.Replace(quoted[1 : len(quoted)-1])
}
