package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/cenkalti/backoff/v5"

	"h5fuse/internal/source"
)

const (
	// With a tenth of all requests failing, one read in a hundred million runs out of attempts.
	maxAttempts = 8
	firstPause  = 50 * time.Millisecond
	maxPause    = 2 * time.Second
	// patience is how many time-outs one read may sit through.
	patience = 3
	// For this long after a read has run out of attempts, others get one each until one succeeds.
	// The kernel repeats a failed read, and a listing has many, which would each sit through the pauses.
	outageMemory = 10 * time.Second
)

// permanent marks an error that another attempt would meet again.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// unavailable is a refusal that says nothing of the file, which must not be taken for missing.
type unavailable struct{ error }

func (unavailable) Unwrap() error { return source.ErrUnavailable }

// interrupted is the failure of an attempt that has brought some bytes.
type interrupted struct{ error }

// throttled is a 429, or a 503 that says when to come back.
type throttled struct {
	error
	timed bool
}

// retry makes attempts at a request. Of a file that is known to exist, no refusal is final.
func (c *Client) retry(ctx context.Context, exists bool, attempt func(context.Context) error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval, pauses.Multiplier = firstPause, maxPause, 2
	made, fruitless, allowed := 0, 0, maxAttempts // attempts
	if since := c.outage.Load(); since != nil && time.Since(*since) < outageMemory {
		allowed = 1
	}
	var last error
	var spent time.Duration // on the server's failures
	started := time.Now()
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		answered, clock := c.answered.Load(), &silence{timeout: c.timeout}
		last = c.inTurn(ctx, clock, attempt)
		// Being told to wait is no failure, and nor is losing to the others under a rate limit.
		if told, ok := errors.AsType[throttled](last); ok && (told.timed || c.answered.Load() != answered) && time.Since(started) < maxRetryAfter {
			return struct{}{}, backoff.RetryAfter(0)
		}
		made++
		spent += clock.spent
		// Progress uses up no attempt. The time that is spent still ends a transfer that only trickles.
		if errors.As(last, &interrupted{}) {
			fruitless = 0
			pauses.Reset()
		} else {
			fruitless++
		}
		if last != nil && (errors.As(last, &permanent{}) || c.tasks.Context().Err() != nil || fruitless == allowed || spent >= patience*c.timeout+maxAttempts*maxPause) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	switch {
	case last == nil:
		c.outage.Store(nil)
		c.answered.Add(1)
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(last, source.ErrStale), errors.Is(last, fs.ErrNotExist), !exists && errors.Is(last, errNoRanges):
		return last
	case errors.As(last, &permanent{}) && (exists || errors.Is(last, source.ErrUnavailable)):
		return unavailable{errors.New(redactFailure(last))}
	case errors.As(last, &permanent{}):
		return &source.RefusedError{Reason: redactFailure(last), MayBeMissing: errors.As(last, &ambiguousDenial{})}
	case allowed == 1:
		return fmt.Errorf("%w: %s", source.ErrUnavailable, redactFailure(last))
	}
	c.outage.Store(new(time.Now()))
	return fmt.Errorf("%w after %d attempts: %s", source.ErrUnavailable, made, redactFailure(last))
}

func (c *Client) inTurn(ctx context.Context, clock *silence, attempt func(context.Context) error) error {
	select { // before the clock starts, as this wait is not the server's silence
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, silenceKey{}, clock))
	defer cancel(nil)
	clock.since, clock.timer = time.Now(), time.AfterFunc(c.timeout, func() {
		cancel(fmt.Errorf("timed out: the server sent nothing, or next to nothing, for %v", c.timeout))
	})
	defer clock.suspend()
	if err := attempt(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err) // so a time-out always uses up an attempt
	}
	return nil
}

// silence ends an attempt when the server has been quiet for too long. It does not run while we hold back.
type silence struct {
	timeout, spent time.Duration
	since          time.Time
	timer          *time.Timer
}

type silenceKey struct{}

func silenceOf(ctx context.Context) *silence { return ctx.Value(silenceKey{}).(*silence) }

func (s *silence) suspend() {
	s.timer.Stop()
	s.spent += time.Since(s.since)
}

func (s *silence) restart() {
	s.since = time.Now()
	s.timer.Reset(s.timeout)
}
