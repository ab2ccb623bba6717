package schedule

import "context"

// A reader who keeps up with the decoders would sleep once for each chunk, and be woken on a core that a decoder
// has to give up. So such a reader takes the place of one loader: it loads ahead while its own bytes are on their way.

// maxAssistedRow bounds what one step adds to the wait of the reader who takes it.
const maxAssistedRow = 8 << 20

// assistance is a reader's part in the loading ahead of its run. The zero value has none.
type assistance struct {
	ahead *ReadAhead
	run   *run
}

// ObserveLoan is Observe for a read that will call the loan's Wait. Where it can, it gives the run one loader less,
// and has Wait load ahead in its place.
func (a *ReadAhead) ObserveLoan(loan *Loan, offset, size int64) {
	assists := a.cost.OnlyDecodes && a.cost.CachedBytes <= maxAssistedRow && a.scheduler.Workers > 1
	r := a.observe(read{offset: offset, size: size, assists: assists})
	if assists {
		loan.assistance = assistance{a, r}
	}
}

// assist loads ahead for as long as others are loading the loan's own entries.
func (l *Loan) assist(ctx context.Context) {
	if l.assistance.run == nil {
		return
	}
	for ctx.Err() == nil && l.awaitsOthers() {
		if !l.assistance.takeStep() {
			return
		}
	}
}

// takeStep reports whether there was one to take, and an idle worker to take it with.
func (s assistance) takeStep() bool {
	a := s.ahead
	if isRecent(&a.scheduler.waitedAt) || !a.scheduler.Local.hasFreeSlot() {
		return false
	}
	ctx, from, size := s.claimStep()
	if size == 0 {
		return false
	}
	ctx = context.WithValue(ctx, holdingUpReader{}, struct{}{})
	a.prefetch(decodingItself(ctx), from, size)
	return true
}

// claimStep also gives the context of the run's loads, which others may come to wait for.
func (s assistance) claimStep() (ctx context.Context, from, size int64) {
	s.ahead.mu.Lock()
	defer s.ahead.mu.Unlock()
	if s.ahead.loads == nil {
		return nil, 0, 0
	}
	from, size = s.ahead.advance(s.run)
	return s.ahead.loads, from, size
}
