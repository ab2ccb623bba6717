package keep

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

// counting loads 1, then 2, and so on.
func counting() func(context.Context) (int, error) {
	loads := 0
	return func(context.Context) (int, error) {
		loads++
		return loads, nil
	}
}

func always(int) bool { return true }
func never(int) bool  { return false }

func TestAValueIsLoadedAgainOnlyOnceItHasExpired(t *testing.T) {
	m, fetch := newMap(1000), counting()
	steps := []struct {
		isFresh func(int) bool
		want    int
	}{{never, 1}, {always, 1}, {never, 2}, {always, 2}}
	for i, step := range steps {
		got, err := m.Fresh(t.Context(), "key", step.isFresh, fetch)
		if got != step.want || err != nil {
			t.Errorf("step %d: got %d, %v; want %d", i, got, err, step.want)
		}
	}
	if used := m.budget.Used(); used != itemBytes+2 {
		t.Errorf("%d bytes are charged for one value", used)
	}
}

func TestASlowCheckDoesNotDropANewerValue(t *testing.T) {
	m, fetch := newMap(1000), counting()
	_, _ = m.Get(t.Context(), "key", fetch)
	overtaken := func(int) bool {
		_, _ = m.Fresh(t.Context(), "key", never, fetch)
		return false
	}
	got, err := m.Fresh(t.Context(), "key", overtaken, fetch)
	if got != 2 || err != nil {
		t.Errorf("got %d, %v; want the value of the second load", got, err)
	}
}

func TestALoadThatBeganBeforeTheCallIsChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, loads := newMap(1000), 0
		earlier := ask(t.Context(), m, slowly(&loads, nil))
		got, err := m.Fresh(t.Context(), "key", never, counting())
		if got != 1 || err != nil {
			t.Errorf("got %d, %v; want a value of its own", got, err)
		}
		<-earlier
	})
}

func TestAnExpiredValueIsNotServedWhenLoadingFails(t *testing.T) {
	m, broken := newMap(1000), errors.New("broken")
	_, _ = m.Get(t.Context(), "key", counting())
	_, err := m.Fresh(t.Context(), "key", never, func(context.Context) (int, error) { return 0, broken })
	if !errors.Is(err, broken) || m.Expects("key") {
		t.Errorf("got %v, and the key is kept: %v", err, m.Expects("key"))
	}
}
