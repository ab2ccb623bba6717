package remote

import "regexp"

var (
	// What follows a host's colon is a password if it is no port. It may hold anything, unescaped,
	// and have lost its end.
	rawPassword = regexp.MustCompile(`(://)[^/:\[\s?"]*:\d*[^\d/\s?":](?:.*@|[^\s"/]*)`)
	userInfo    = regexp.MustCompile(`(://)[^/\s]*@`)
	query       = regexp.MustCompile(`(://[^?"\n]*)\?[^\s"]+`)
	anyQuery    = regexp.MustCompile(`\?[^\s"]+`)
)

// Redact removes credentials and query strings from the URLs in a text.
func Redact(text string) string {
	for _, secret := range []*regexp.Regexp{rawPassword, query, userInfo} {
		text = secret.ReplaceAllString(text, "$1")
	}
	return text
}

// redactFailure also covers relative URLs, which an error may quote from a redirect.
func redactFailure(err error) string { return anyQuery.ReplaceAllString(Redact(err.Error()), "") }
