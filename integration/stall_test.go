package integration

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

//go:embed testdata/stepping_writer.py
var steppingWriter string

var steppedDatasets = []string{"plain", "shared", "twin", "tiled", "sideways", "words"}

const steppedWidth = 8

// steppedContent is what stepping_writer.py puts in so many rows of a dataset.
func steppedContent(number, rows int) (content []byte) {
	for at := range rows * steppedWidth {
		i, j := at/steppedWidth, at%steppedWidth
		switch steppedDatasets[number] {
		case "sideways":
			i, j = at%rows, at/rows
		case "words":
			if j == 0 {
				content = fmt.Appendf(content, "word%d\n", i)
			}
			continue
		}
		content = append(content, byte(1+(number+7*i+j)%250))
	}
	return content
}

// wantWholeRows reads every dataset, and accepts any number of right rows, or a refusal.
func (m *mount) wantWholeRows(when string) {
	var readers sync.WaitGroup
	for number, name := range steppedDatasets {
		readers.Go(func() {
			got, err := os.ReadFile(m.path(name))
			if errors.Is(err, syscall.ESTALE) {
				return
			}
			rows := len(got) / steppedWidth
			if name == "words" {
				rows = strings.Count(string(got), "\n")
			}
			if err != nil {
				m.t.Errorf("%s, %s: %v", name, when, err)
			}
			sameBytes(m.t, name+", "+when, got, steppedContent(number, rows))
		})
	}
	readers.Wait()
}

func TestAWriterThatStallsAnywhereInAFlushNeverGivesFill(t *testing.T) {
	t.Parallel()
	// After 64 chunks, the old format splits the root of its index.
	for libver, firstRows := range map[string]int{"earliest": 64, "v110": 4} {
		t.Run(libver, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			w := s.startWriter(steppingWriter, libver, strconv.Itoa(firstRows))
			m := s.mount(w.source, "--follow")
			m.wantWholeRows("at first")
			for step := 0; w.step() != "flushed\n"; step++ {
				m.wantWholeRows(fmt.Sprint("step ", step))
				if step%3 == 0 {
					late := s.mount(w.source, "--follow")
					late.wantWholeRows(fmt.Sprint("first met at step ", step))
					late.finish()
				}
			}
			for number, name := range steppedDatasets {
				m.awaitText(name, string(steppedContent(number, firstRows+4)))
			}
		})
	}
}

// step sends the writer a line, and returns its answer.
func (w *writer) step() string {
	w.t.Helper()
	_, err := fmt.Fprintln(w.orders)
	must(w.t, err)
	answer, err := w.said.ReadString('\n')
	if err != nil {
		w.kill()
		w.t.Fatalf("the writer has ended: %s", &w.stderr)
	}
	return answer
}

func TestRowsThatAWriterLeavesUnwrittenShowOnceItMovesOn(t *testing.T) {
	t.Parallel()
	for kind, start := range map[string]string{"SWMR": "f.swmr_mode = True", "plain": ""} {
		t.Run(kind, func(t *testing.T) {
			s := newSandbox(t)
			w := s.obeying(`x = growing(f, "x", chunks=(1, 4), fillvalue=ord(".")); ` + start + "\n" + `append(x, "abcd")`)
			m := s.mount(w.source, "--follow")
			m.awaitText("x", "abcd")
			w.do(`x.resize(4, 0); x[1] = list(b"efgh"); f.flush()`)
			m.awaitText("x", "abcdefgh")
			w.do(`x.resize(6, 0); x[4] = list(b"ijkl"); f.flush()`)
			m.awaitText("x", "abcdefgh........ijkl")
			w.do(`f.close()`)
			m.awaitText("x", "abcdefgh........ijkl....")
		})
	}
}

func TestADatasetThatIsMadeAgainLargerIsNotCutToItsOldShape(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(`f.create_dataset("x", data=np.frombuffer(b"ab", "u1"), chunks=(2,), fillvalue=ord(".")); f.flush()`)
	m := s.mount(w.source, "--follow")
	m.awaitText("x", "ab")
	w.do(`del f["x"]; f.create_dataset("x", (8,), "u1", chunks=(2,), fillvalue=ord("."))[6:] = list(b"yz"); f.flush()`)
	m.awaitText("x", "......yz")
}

func TestStatDoesNotWaitForAWriterWhoIsIdle(t *testing.T) {
	t.Parallel()
	const datasets, flushWait = 100, 150 * time.Millisecond
	s := newSandbox(t)
	w := s.obeying(fmt.Sprintf(`for i in range(%d): append(growing(f.create_group(str(i)), "x"), "abcd")`, datasets))
	m := s.mount(w.source, "--follow")
	started := time.Now()
	for i := range datasets {
		_, err := os.Stat(m.path(fmt.Sprint(i, "/x")))
		must(t, err)
	}
	if took := time.Since(started); took >= datasets*flushWait {
		t.Errorf("stat of %d datasets took %v", datasets, took)
	}
}

func TestASnapshotNeverServesWhatALaterWriterHasPutInItsPlace(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	w := s.obeying(`x = growing(f, "x", compression=None); f.swmr_mode = True; append(x, "abcd" * 30)`)
	file := s.mount(w.source).open("x", syscall.O_DIRECT)
	sameRange(t, file, []byte("abcd"), 0, 4)
	w.do(`
f.close(); f = h5py.File("live.h5", "r+"); del f["x"]
append(growing(f, "other", compression=None), "WXYZ" * 30); f.close()`)
	_, err := file.ReadAt(make([]byte, 4), 100)
	wantErrno(t, "x", err, syscall.ESTALE)
}
