package remote

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// account is what a .netrc file has for one machine.
type account struct{ login, password string }

// netrc has the accounts by host name, in lower case. It has no default, which would go to any host.
type netrc map[string]*account

// A token is a word, or text between double quotes on one line, as curl reads it.
var (
	netrcToken    = regexp.MustCompile(`^(?:"(?:[^"\\\n]|\\.)*"|[^"\s]\S*)`)
	netrcEscape   = regexp.MustCompile(`\\.`)
	netrcMacroEnd = regexp.MustCompile(`\n\r?\n`)
)

const netrcSpace = " \t\r\n\f"

var errOpenQuote = errors.New("a quote is not closed")

func readNetrc(path string) (netrc, error) {
	stored, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(stored))
	if err != nil {
		return nil, fmt.Errorf("%s is malformed: %w", path, err)
	}
	machines, err := parseNetrc(text)
	if err != nil {
		return nil, fmt.Errorf("%s is malformed: %w", path, err)
	}
	return machines, nil
}

// parseNetrc keeps the first entry for each machine. Its errors quote nothing of the text.
func parseNetrc(text string) (netrc, error) {
	machines := netrc{}
	current := &account{} // what comes before the first machine belongs to none
	scanner := &netrcScanner{rest: text}
	for scanner.skipToKeyword() {
		switch strings.ToLower(scanner.token()) {
		case "machine":
			current = &account{}
			host := strings.ToLower(scanner.token())
			if machines[host] == nil {
				machines[host] = current
			}
		case "default":
			current = &account{}
		case "login":
			current.login = scanner.token()
		case "password":
			current.password = scanner.token()
		case "account":
			scanner.token()
		case "macdef":
			scanner.skipMacro()
		}
	}
	if scanner.err != nil {
		return nil, scanner.err
	}
	return machines, nil
}

type netrcScanner struct {
	rest string
	err  error
}

// skipToKeyword passes over spaces and comments, and reports whether anything follows. A # starts a
// comment only in place of a keyword, so a password may begin with one.
func (s *netrcScanner) skipToKeyword() bool {
	for s.err == nil {
		s.rest = strings.TrimLeft(s.rest, netrcSpace)
		if !strings.HasPrefix(s.rest, "#") {
			return s.rest != ""
		}
		_, s.rest, _ = strings.Cut(s.rest, "\n")
	}
	return false
}

// skipMacro goes on to the empty line that ends a macro.
func (s *netrcScanner) skipMacro() {
	end := netrcMacroEnd.FindStringIndex(s.rest)
	if end == nil {
		s.rest = ""
		return
	}
	s.rest = s.rest[end[1]:]
}

// token is empty at the end of the text.
func (s *netrcScanner) token() string {
	s.rest = strings.TrimLeft(s.rest, netrcSpace)
	token := netrcToken.FindString(s.rest)
	if token == "" && s.rest != "" {
		s.err = errOpenQuote
		return ""
	}
	s.rest = s.rest[len(token):]
	if !strings.HasPrefix(token, `"`) {
		return token
	}
	return netrcEscape.ReplaceAllStringFunc(token[1:len(token)-1], unescapeNetrc)
}

func unescapeNetrc(escape string) string {
	switch escape {
	case `\n`:
		return "\n"
	case `\r`:
		return "\r"
	case `\t`:
		return "\t"
	}
	return escape[1:]
}
