package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// quietFor keeps short work free of a bar.
const quietFor = 500 * time.Millisecond

// progress shows a bar on a terminal, once work has proved long.
type progress struct {
	total, done int64
	from        time.Time
	bar         *progressbar.ProgressBar // nil unless stderr is a terminal
}

func newProgress(total int64, description string) *progress {
	p := &progress{total: total, from: time.Now().Add(quietFor)}
	if isTerminal(os.Stderr) && total > 0 {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(description),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionFullWidth(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		p.bar.StartWithoutRender() // or the first rate would credit all earlier work to an instant
	}
	return p
}

func (p *progress) add(bytes int64) {
	if p.done += bytes; p.bar != nil && time.Now().After(p.from) {
		_ = p.bar.Set64(min(p.done, p.total)) // a bar that cannot be drawn stops nothing
	}
}

// clear makes room for a line of output.
func (p *progress) clear() {
	if p.bar != nil && time.Now().After(p.from) {
		_ = p.bar.Clear()
	}
}
