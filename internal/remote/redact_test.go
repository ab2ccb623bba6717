package remote

import (
	"net/url"
	"strings"
	"testing"
)

func TestRedactKeepsAllButTheSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"https://u:secret@host/a.h5?sig=secret":    "https://host/a.h5",
		`Get "http://host:80/a?sig=secret": EOF`:   `Get "http://host:80/a": EOF`,
		"http://host/a b.h5?sig=secret":            "http://host/a b.h5",
		"http://host/a.h5?user=me@lab&sig=secret":  "http://host/a.h5",
		"http://token@host/a.h5":                   "http://host/a.h5",
		"s3://KEY:sec/ret@bucket/a.h5":             "s3://bucket/a.h5",
		"http://u:sec?r e#t@host/a.h5":             "http://host/a.h5",
		"http://u:sec":                             "http://",
		"http://[::1]:80/a@2.h5: not found":        "http://[::1]:80/a@2.h5: not found",
		"http://host:80/a@2.h5: did you mean x?":   "http://host:80/a@2.h5: did you mean x?",
		"http://host:80: not found":                "http://host:80: not found",
		"local?.h5: /group/a@b: not found, either": "local?.h5: /group/a@b: not found, either",
	} {
		if got := Redact(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("user", "p@ss/?", "a b+%.h5", "a=b&c")
	f.Add("", "123", "x@y", "")
	f.Fuzz(func(t *testing.T, user, password, path, token string) {
		const secret = "SECRET"
		if strings.Contains(path, secret) {
			t.Skip()
		}
		location := url.URL{
			Scheme: "https", User: url.UserPassword(user, password+secret), Host: "host:8443", Path: "/" + path,
			RawQuery: url.Values{"sig": {token + secret}}.Encode(),
		}
		if got := Redact(`Get "` + location.String() + `": EOF`); strings.Contains(got, secret) || !strings.HasSuffix(got, `": EOF`) {
			t.Errorf("%s gives %s", &location, got)
		}
	})
}
