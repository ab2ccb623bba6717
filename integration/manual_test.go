package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	prompt       = regexp.MustCompile(`(?m)^\$ (.*)\n`)
	pageLink     = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func pages(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob("../docs/*.md")
	must(t, err)
	return append(found, "../README.md", "../CHANGELOG.md")
}

// An example is a command that stands after a prompt, and what the page says that it prints.
type example struct{ command, output string }

func examplesIn(page string) (examples []example) {
	for _, block := range consoleBlock.FindAllStringSubmatch(page, -1) {
		outputs := prompt.Split(block[1], -1)[1:]
		for i, command := range prompt.FindAllStringSubmatch(block[1], -1) {
			examples = append(examples, example{command[1], outputs[i]})
		}
	}
	return examples
}

// matches lets "…" on the page stand for any text.
func (e example) matches(printed string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(e.output), "…", ".*")
	return regexp.MustCompile("(?s)^" + pattern + "$").MatchString(printed)
}

func TestTheExamplesInTheManualPrintWhatItSays(t *testing.T) {
	t.Parallel()
	python, shared := daskPython(t), newSandbox(t)
	examples, err := filepath.Abs("../examples")
	must(t, err)
	shared.output(python, examples+"/make_examples.py", "files")
	duckdb, err := exec.Command("../scripts/conda-env", "duckdb", "duckdb-cli").Output()
	must(t, err)
	tools := []string{filepath.Dir(shared.binary), strings.TrimSpace(string(duckdb)) + "/bin", gdalTools(t), os.Getenv("PATH")}

	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			all := examplesIn(string(readFile(t, page)))
			if len(all) == 0 && slices.Contains([]string{"README.md", "recipes.md"}, filepath.Base(page)) {
				t.Fatal("found no example")
			}
			s := newSandbox(t)
			s.env = append(s.env, "PATH="+strings.Join(tools, ":"), "LC_ALL=C.UTF-8", "HOME="+s.mkdir(), "PROJ_DATA="+gdalTools(t)+"../share/proj")
			s.output("cp", "-r", shared.dir+"/files/.", examples, ".")
			for _, e := range all {
				got := s.exec("bash", "-c", "exec 2>&1\n"+e.command)
				if isError := strings.HasPrefix(e.output, "h5fuse: "); !e.matches(got.stdout) || got.status != 0 && !isError {
					t.Errorf("$ %s\nexits with %d, and prints\n%s\nbut the page has\n%s", e.command, got.status, got.stdout, e.output)
				}
			}
			for _, dir := range s.mountPoints() {
				s.unmount(dir)
			}
		})
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range pages(t) {
		for _, link := range pageLink.FindAllStringSubmatch(string(readFile(t, page)), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			text, err := os.ReadFile(target)
			if err != nil || link[2] != "" && !slices.Contains(anchorsOf(string(text)), link[2]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

// anchorsOf makes them of headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(title[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
