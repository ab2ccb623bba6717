package keep

import "context"

// Fresh is Get for values that expire. It returns the kept value if isFresh accepts it. Otherwise it
// drops that value, but not a newer one that another caller has put in its place, and loads again.
//
// A value that this call loads is returned unchecked, so a slow load cannot expire for ever. Callers
// that meet the same expired value share one load. isFresh runs without any lock held.
func (m *Map[K, V]) Fresh(ctx context.Context, key K, isFresh func(V) bool, fetch func(context.Context) (V, error)) (V, error) {
	m.budget.mu.Lock()
	kept := m.items[key]
	m.budget.mu.Unlock()
	if kept == nil {
		return m.Get(ctx, key, fetch)
	}

	loadedHere := false
	value, err := m.Get(ctx, key, func(ctx context.Context) (V, error) {
		loadedHere = true
		return fetch(ctx)
	})
	if err != nil || loadedHere || isFresh(value) {
		return value, err
	}

	m.budget.mu.Lock()
	if m.items[key] == kept {
		m.drop(key)
	}
	m.budget.mu.Unlock()
	return m.Get(ctx, key, fetch)
}
