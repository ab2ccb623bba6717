package text

import (
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// codePages are by Python's names, without their punctuation. Those that need no decoding are nil.
var codePages = map[string]*charmap.Charmap{
	"": nil, "utf8": nil, "ascii": nil, "usascii": nil,
	"latin1": charmap.ISO8859_1, "latin": charmap.ISO8859_1, "l1": charmap.ISO8859_1, "iso88591": charmap.ISO8859_1,
	"latin2": charmap.ISO8859_2, "iso88592": charmap.ISO8859_2, "latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
	"cp1250": charmap.Windows1250, "windows1250": charmap.Windows1250,
	"cp1251": charmap.Windows1251, "windows1251": charmap.Windows1251,
	"cp1252": charmap.Windows1252, "windows1252": charmap.Windows1252,
}

// CodePage takes the name of an encoding as Python does. The result is nil for UTF-8 and ASCII.
func CodePage(encoding string) (page *charmap.Charmap, isKnown bool) {
	page, isKnown = codePages[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(encoding))]
	return page, isKnown
}
