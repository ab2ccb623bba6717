package content

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

func counting(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(i*7 + i/251)
	}
	return data
}

func TestEveryRangeOfASectionHasItsBytes(t *testing.T) {
	data := counting(3 * 5 * 20_000)
	records := func(size int64) Section {
		return Records(size, int64(len(data))/size, func(_ context.Context, dst []byte, first int64) error {
			if int64(len(dst))%size != 0 || bytes.Count(dst, []byte{0}) != len(dst) {
				t.Error("fill did not get whole, zeroed records")
			}
			copy(dst, data[first*size:])
			return nil
		})
	}
	large := LargeRecords(100_000, 3, func(_ context.Context, dst []byte, record, offset int64) error {
		copy(dst, data[record*100_000:][offset:100_000])
		return nil
	})
	cases := map[string]struct {
		section Section
		want    []byte
	}{
		"concatenation": {Concat(Bytes(nil), Bytes(data[:10]), Zeros(0), Bytes(data[10:]), Bytes(nil)), data},
		"nothing":       {Concat(), nil},
		"zeros":         {Zeros(1000), make([]byte, 1000)},
		"slice":         {Slice(Bytes(data), 17, 1000), data[17:1017]},
		"small records": {records(3), data},
		"wide records":  {records(100_000), data},
		"large records": {large, data},
		"prefixed":      {Prefixed(Bytes(data[:64]), Literal(data[64:])), data},
	}
	for name, c := range cases {
		random := rand.New(rand.NewPCG(1, 0))
		for range 200 {
			offset := random.IntN(len(c.want) + 2)
			got := bytes.Repeat([]byte{0xa5}, 1+random.IntN(1<<random.IntN(19)))
			want := make([]byte, len(got))
			n, err := c.section.ReadAt(t.Context(), got, int64(offset))
			wantN, wantErr := bytes.NewReader(c.want).ReadAt(want, int64(offset))
			if !bytes.Equal(got[:n], want[:wantN]) || !errors.Is(err, wantErr) {
				t.Fatalf("%s: %d bytes at %d give %d and %v, want %d and %v", name, len(got), offset, n, err, wantN, wantErr)
			}
		}
	}
}

func TestAShortSourceIsNotTakenForTheEndOfTheFile(t *testing.T) {
	_, err := io.ReadAll(Reader(t.Context(), Slice(Bytes("short"), 0, 100)))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedOpenLeavesNothingOpen(t *testing.T) {
	closed := false
	open := func(context.Context) (Content, error) {
		return Closing(Literal(nil), hold(func() { closed = true })), nil
	}
	_, err := Derived(open, func(context.Context, Content) (Content, error) { return nil, io.ErrNoProgress })(t.Context())
	if !errors.Is(err, io.ErrNoProgress) || !closed {
		t.Errorf("got %v, and closed is %t", err, closed)
	}
}

func TestReadersShareAValueOnlyWhileOneHoldsIt(t *testing.T) {
	var shared Shared[int]
	loads := 0
	acquire := func(want int) io.Closer {
		t.Helper()
		got, hold, err := shared.Acquire(t.Context(), func(context.Context) (int, error) {
			loads++
			return loads, nil
		})
		if got != want || err != nil {
			t.Fatalf("got load %d (%v), want %d", got, err, want)
		}
		return hold
	}
	if _, _, err := shared.Acquire(t.Context(), func(context.Context) (int, error) { return 0, io.ErrNoProgress }); err == nil {
		t.Fatal("a failed load succeeded")
	}
	first, second := acquire(1), acquire(1)
	first.Close()
	first.Close()
	acquire(1).Close()
	second.Close()
	acquire(2).Close()
}
