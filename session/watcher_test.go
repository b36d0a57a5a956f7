package session

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"rouse/session/tmux"
)

func TestACrowdIsCapturedInTurnAndAnUrgentPaneFirst(t *testing.T) {
	w, start := newWatcher(tmux.Server{}, func() {}), time.Now()
	var want []string
	for i := range 3*mostPanes + 10 {
		wt := &watch{pane: fmt.Sprint("%", i), due: start.Add(time.Duration(i))}
		w.watches[wt], want = struct{}{}, append(want, wt.pane)
	}
	want = slices.Insert(want, 0, w.add("%urgent").pane)

	var got []string
	for range 4 {
		_, due, _ := w.take(start.Add(time.Minute), time.Time{})
		if len(due) > mostPanes {
			t.Errorf("%d panes in one call", len(due))
		}
		if len(due) < mostPanes { // the last few need no order
			slices.SortFunc(due, func(a, b *watch) int { return slices.Index(want, a.pane) - slices.Index(want, b.pane) })
		}
		got = append(got, paneIDs(due)...)
	}
	if !slices.Equal(got, want) {
		t.Errorf("captured %v", got)
	}
}
