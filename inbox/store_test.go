package inbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *Store {
	s := must(Open(t.TempDir()))
	check(t, s.Make())
	return s
}

func add(t *testing.T, s *Store, state State) string {
	m := &Message{ID: NewID(), To: "backend", State: state, Body: "text"}
	check(t, s.Locked(func(tx Tx) error { return tx.Add(m) }))
	return m.ID
}

func move(s *Store, id string, state State) {
	must(s.Update(id, func(m *Message) error { m.State = state; return nil }))
}

func ids(mail []*Message, err error) []string {
	var ids []string
	for _, m := range must(mail, err) {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestAMessageIsInOnePlaceThroughItsLife(t *testing.T) {
	s := newStore(t)
	id := add(t, s, Held)
	states := []State{Queued, Failed, Queued, Done}
	for _, state := range states {
		move(s, id, state)
		open, closed := ids(s.Unfinished()), ids(s.Recent(10))
		if len(open)+len(closed) != 1 || (len(closed) == 1) != state.Finished() || must(s.Get(strings.ToUpper(id))).State != state {
			t.Fatalf("%s: open %v, closed %v", state, open, closed)
		}
	}
	var journal []State
	for e, err := range s.Journal(time.Time{}) {
		check(t, err)
		journal = append(journal, State(e.Event))
	}
	if !slices.Equal(journal, append([]State{Held}, states...)) {
		t.Errorf("the journal has %v", journal)
	}
	if err := s.Locked(func(tx Tx) error { return tx.Add(&Message{ID: id}) }); !errors.Is(err, ErrDuplicate) {
		t.Errorf("adding it again gave %v", err)
	}
}

func TestUpdatesFromManyHandlesAreNotLost(t *testing.T) {
	s := newStore(t)
	id := add(t, s, Queued)
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() { must(must(Open(s.dir)).Update(id, func(m *Message) error { m.Retries++; return nil })) })
	}
	all.Wait()
	if n := must(s.Get(id)).Retries; n != 20 {
		t.Errorf("%d of 20 updates are there", n)
	}
}

func TestACorruptFileIsSetAside(t *testing.T) {
	for _, content := range []string{"", `{"id":`, `{}`} {
		s := newStore(t)
		bad, good := add(t, s, Queued), add(t, s, Queued)
		check(t, os.WriteFile(s.file(openDir, bad), []byte(content), 0o600))
		aside := func() []string { return must(filepath.Glob(s.path("corrupt/*" + bad + ".json"))) }
		if got := ids(s.Unfinished()); !slices.Equal(got, []string{good}) || len(aside()) != 1 {
			t.Errorf("%q: the store has %v, and set aside %v", content, got, aside())
		}
	}
}

func TestCorruptBrakesPauseEverything(t *testing.T) {
	s := newStore(t)
	check(t, os.WriteFile(s.path(BrakesFile), []byte("{"), 0o600))
	for range 2 {
		if !must(s.Brakes()).PausedFor(Address{"ledger", "backend"}) {
			t.Fatal("not paused")
		}
	}
}

func TestPruneKeepsUnfinishedAndRecentMail(t *testing.T) {
	s := newStore(t)
	held, old, recent := add(t, s, Held), add(t, s, Done), add(t, s, Done)
	long := time.Now().Add(-48 * time.Hour)
	check(t, errors.Join(os.Chtimes(s.file(openDir, held), long, long), os.Chtimes(s.file(closedDir, old), long, long)))
	check(t, s.Prune(time.Now().Add(-time.Hour)))
	if got := slices.Concat(ids(s.Unfinished()), ids(s.Recent(-1)), ids(s.Recent(1))); !slices.Equal(got, []string{held, recent, recent}) {
		t.Errorf("got %v", got)
	}
}

func TestWatchSeesAnotherProcess(t *testing.T) {
	s := newStore(t)
	other := must(Open(s.dir))
	first := add(t, other, Queued)
	changed := make(chan struct{}, 100)
	check(t, s.Watch(t.Context(), func(*Message) { changed <- struct{}{} }))
	second, third := add(t, other, Queued), add(t, other, Held)
	move(other, first, Done)
	for !slices.Equal(ids(s.Unfinished()), []string{second, third}) {
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatalf("the watcher has %v", ids(s.Unfinished()))
		}
	}
}

// testdata/format-1 is a store as users have it. It must keep opening, so it is never changed.
func TestFormatOneOpens(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/format-1")))
	s := must(Open(dir))
	m := must(s.Get("5yxpzqm8"))
	if m.Sender() != (Address{"ledger", "backend"}) || m.State != Held || m.Body != "DONE task-001 索引\n" || m.ReplyTo != "ycsayk9f" {
		t.Errorf("got %+v", m)
	}
	if done := must(s.Recent(5)); len(done) != 1 || done[0].Attempt.Via != ViaPane || must(s.Brakes()).Tasks["ledger/task-001"].Rounds != 1 {
		t.Errorf("got %+v", done)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	s := newStore(t)
	check(t, os.WriteFile(s.path("format"), []byte("2\n"), 0o600))
	if _, err := Open(s.dir); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestADeadWaiterIsForgotten(t *testing.T) {
	drop := Drop(t.TempDir())
	done := must(drop.Wait(Waiter{ID: "live"}))
	check(t, os.WriteFile(filepath.Join(string(drop), "dead.wait"), []byte(`{"id":"dead"}`), 0o600))
	if got := drop.Waiters(); len(got) != 1 || got[0].ID != "live" {
		t.Errorf("got %v", got)
	}
	if done(); len(must(os.ReadDir(string(drop)))) != 0 {
		t.Error("files were left")
	}
}
