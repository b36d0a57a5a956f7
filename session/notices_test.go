package session

import (
	"strings"
	"testing"
	"time"

	"rouse/inbox"
	"rouse/internal/config"
	"rouse/internal/post"
	"rouse/profiles"
)

func TestEachNoticeIsGivenOnce(t *testing.T) {
	start := time.Now()
	mail := func(state inbox.State) []*inbox.Message {
		m := &inbox.Message{From: "architect", To: "backend", ToProject: "ledger", State: state, Changed: start, Attempt: inbox.Attempt{At: start, Via: inbox.ViaPane}}
		return []*inbox.Message{m, m, m}
	}
	for want, c := range map[string]struct {
		report Report
		mail   []*inbox.Message
		after  time.Duration
	}{
		"is held":           {Report{}, mail(inbox.Held), 0},
		"is uncertain":      {Report{}, mail(inbox.Uncertain), 0},
		"at a dialog":       {Report{State: profiles.Dialog}, nil, dialogFor},
		"behind your draft": {Report{State: profiles.Draft}, mail(inbox.Queued), 3 * time.Minute},
		"no rule can read":  {Report{State: profiles.Unknown, Unreadable: true}, nil, 2 * time.Minute},
		"more than 1h":      {Report{State: profiles.Busy}, mail(inbox.Delivered), time.Hour},
		"not to be woken":   {Report{Unwoken: true}, mail(inbox.Queued), time.Second},
	} {
		c.report.Name, c.report.Project, c.report.Since = "backend", "ledger", start
		h := &Host{Office: &post.Office{Config: config.Open(config.Dirs{Config: t.TempDir()})}}
		told := Told{}
		var texts []string
		for elapsed := time.Duration(0); elapsed < 2*time.Hour; elapsed += 10 * time.Second {
			now := start.Add(elapsed)
			texts = append(texts, told.fresh(h.notices([]Report{c.report}, c.mail, &inbox.Brakes{}, now), now, false)...)
			if elapsed < c.after && len(texts) > 0 {
				t.Fatalf("%q came after only %s", texts, elapsed)
			}
		}
		if len(texts) != 1 || !strings.Contains(texts[0], want) {
			t.Errorf("got %q, want one that says %q", texts, want)
		}
	}
}
