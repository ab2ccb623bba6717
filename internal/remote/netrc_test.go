package remote

import (
	"strings"
	"testing"
)

func TestNetrcGivesThePasswordThatWasMeant(t *testing.T) {
	for text, want := range map[string]string{
		"machine Host.Example login me password pw":                                     "pw",
		"MACHINE host.example\r\n\tLOGIN me\r\n\tPASSWORD pw\r\n":                       "pw",
		`machine "host.example" login "me" password "a b#\"c\\\t"`:                      "a b#\"c\\\t",
		`machine host.example login me password a"b\n`:                                  `a"b\n`,
		"machine host.example password #1 login me # password \"old":                    "#1",
		"machine host.example login me account password password machine":               "machine",
		"default login x password y\nmachine host.example login me password pw":         "pw",
		"machine host.example login me password pw\ndefault login x password y":         "pw",
		"machine host.example login me password 1\nmachine host.example password 2":     "1",
		"macdef m\nmachine host.example \"\n\nmachine host.example login me password p": "p",
	} {
		machines, err := parseNetrc(text)
		if got := machines["host.example"]; err != nil || got == nil || *got != (account{"me", want}) {
			t.Errorf("%q gives %+v, %v; want the password %q", text, got, err, want)
		}
	}
}

func FuzzNetrc(f *testing.F) {
	f.Add("a \"b\"\\\n", "default login x")
	f.Add("#", "password \"open")
	f.Add("\xff", "macdef m\n\n#")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	f.Fuzz(func(t *testing.T, password, rest string) {
		entry := `machine h login me password "` + quote(password) + "\"\n"
		machines, err := parseNetrc(entry)
		if err != nil || machines["h"].password != password {
			t.Fatalf("%q gives %+v, %v", entry, machines["h"], err)
		}
		machines, err = parseNetrc(entry + "machine other\n" + rest)
		if err == nil && machines["h"].password != password {
			t.Errorf("%q changes the password of an earlier machine", rest)
		}
	})
}
