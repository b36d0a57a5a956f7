package source

import (
	"strings"
	"testing"
	"time"

	"rouse/inbox"
)

const hourly = `sources = [{kind = "schedule", to = "backend", prompt = "TASK nightly-1", every = "1h"}]`

func TestAPromptNeedsNoApprovalAndNeverPilesUp(t *testing.T) {
	inFakeTime(t, hourly, func(d *desk) {
		d.pass(59 * time.Minute)
		d.want()
		d.pass(5 * time.Hour) // behind a busy agent
		d.want("TASK nightly-1")
		for range 5 {
			d.forget()
			d.stop()
			time.Sleep(24 * time.Hour)
			d.pass(time.Minute)
			if d.want("TASK nightly-1"); d.mail()[0].State != inbox.Queued || !d.mail()[0].Automatic() {
				t.Fatalf("the prompt is %+v", d.mail()[0])
			}
			d.finishAll()
			d.pass(time.Minute)
			d.want("TASK nightly-1")
		}
		d.answer(d.mail()[0], "all green")
		d.wantTold("all green")
	})
}

func TestAPromptStaysUnderTheWakeBrake(t *testing.T) {
	inFakeTime(t, `sources = [{kind = "schedule", to = "backend", prompt = "x", cron = "* * * * *"}]`+"\nlimits.wakes_per_hour = 2", func(d *desk) {
		for range 2 {
			d.pass(time.Minute)
			d.finishAll()
		}
		d.pass(10 * time.Minute)
		if d.want("x", "x", "x"); d.mail()[2].Brake != inbox.WakeBrake {
			t.Errorf("the third is %+v", d.mail()[2])
		}
	})
}

func TestACheckSpeaksOnlyWhenItHasOutput(t *testing.T) {
	inFakeTime(t, `sources = [{kind = "command", to = "backend", name = "ci", command = "grep . found"}]`, func(d *desk) {
		d.pass(time.Second)
		d.wantProblem("found: No such file")
		d.write("found", "")
		d.pass(3 * time.Minute)
		d.want()
		d.wantProblem("")
		d.write("found", "red\r\nbuild\r\n")
		d.pass(3 * time.Minute)
		if d.want("red\nbuild"); d.mail()[0].State != inbox.Held || d.mail()[0].From != "ci" {
			t.Errorf("outside data became %+v", d.mail()[0])
		}
		d.must(d.Approve(d.mail()[0]))
		d.write("found", "still red")
		d.pass(3 * time.Minute)
		d.want("red\nbuild")
		d.finishAll()
		d.pass(time.Minute)
		d.want("red\nbuild", "still red")
	})
}

func TestACheckHasLimits(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		`command = "echo half; sleep 600 & wait", timeout = "50ms"`: "time limit",
		`command = "yes | head -c 2000000"`:                         "over the limit",
	} {
		d := newDesk(t, `sources = [{kind = "command", to = "backend", every = "1s", `+command+`}]`)
		d.until(want, func() bool { return strings.Contains(d.problems(), want) })
		d.want()
	}
}

func TestALongRunningCommandGivesAMessagePerLine(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `sources = [{kind = "command", to = "backend", follow = true, command = "sh run"}]`)
	d.write("run", `[ -e ran ] && { echo again; exec sleep 600; }
: >ran; printf 'one\r\n\n'; head -c 3000000 /dev/zero | tr '\0' x; printf '\none\nlast'; exit 3`)
	d.until("its second run", func() bool { return len(d.mail()) >= 4 })
	d.want("one", "one", "last", "again")
}
