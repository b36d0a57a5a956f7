package source

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"rouse/inbox"
)

const oneMember = `sources = [{kind = "agmsg", path = "agmsg", team = "ledger", to = "backend"}]`

// playBack installs the recorded agmsg with only its first message, and returns the others.
func (d *desk) playBack() (later string) {
	d.must(os.CopyFS(d.path("agmsg"), os.DirFS("testdata/agmsg")))
	first, later, _ := strings.Cut(d.read("agmsg/db/messages.jsonl"), "\n")
	d.write("agmsg/db/messages.jsonl", first+"\n")
	return later
}

func (d *desk) agmsgSend(id int, from, to string) {
	d.add("agmsg/db/messages.jsonl", fmt.Sprintf(`{"type":"message_sent","id":"%d","team":"ledger","from":%q,"to":%q,"body":"%[1]d"}`+"\n", id, from, to))
}

func TestAgmsgMailArrivesOnceAndItsReplyGoesBack(t *testing.T) {
	for _, toml := range []string{oneMember, `sources = [{kind = "agmsg", path = "agmsg/scripts"}]`} {
		inFakeTime(t, toml, func(d *desk) {
			later := d.playBack()
			d.pass(time.Minute)
			d.add("agmsg/db/messages.jsonl", later)
			d.pass(time.Second)
			d.want("索引を追加してください。\nIt's C:\\new, \"quoted\" $(text).")
			d.wantProblem("")
			d.answer(d.mail()[0], "--force $(x)\n'ok'")
			d.pass(time.Second)
			if got, want := d.read("agmsg/db/sent"), "ledger|backend|architect|--force $(x)\n'ok'|"; got != want {
				t.Errorf("send.sh got %q, want %q", got, want)
			}
			d.stop()
			d.forget()
			d.pass(time.Minute)
			d.want()
		})
	}
}

func TestAgmsgIsPagedBackAndMailWaitsForItsAgent(t *testing.T) {
	inFakeTime(t, "sources = [{kind = 'agmsg', path = 'agmsg'}]\n[agents.reviewer]", func(d *desk) {
		d.playBack()
		d.pass(time.Second)
		d.stop()
		d.agmsgSend(1, "architect", "reviewer")
		d.agmsgSend(2, "nobody", "backend")
		for id := 3; id < 200; id++ {
			d.agmsgSend(id, "backend", "architect")
		}
		d.pass(time.Second)
		d.want("2")
		d.wantProblem("rouse up reviewer")
		d.stop()
		d.enrol("reviewer")
		reply := d.answer(d.mail()[0], "for a sender who has left")
		d.pass(10 * time.Minute)
		d.want("2", "1")
		if d.wantTold("who has left"); d.state(reply) != inbox.Held {
			t.Errorf("the reply is %s", d.state(reply))
		}
	})
}

func TestALostPlaceInAgmsgReplaysNothing(t *testing.T) {
	inFakeTime(t, oneMember, func(d *desk) {
		later := d.playBack()
		d.pass(time.Second)
		d.write("agmsg/db/messages.jsonl", later)
		d.pass(time.Second)
		d.wantTold("is gone from agmsg")
		d.agmsgSend(1, "architect", "backend")
		d.pass(time.Second)
		d.want("1")
	})
}

func TestAgmsgsOwnDeliveryIsWarnedOf(t *testing.T) {
	inFakeTime(t, oneMember, func(d *desk) {
		d.playBack()
		d.write("agmsg/db/mode", "turn")
		d.pass(time.Second)
		d.wantProblem("delivery.sh set off claude-code /srv/ledger")
		d.write("agmsg/db/mode", "off")
		d.pass(time.Minute)
		d.wantProblem("")
	})
}

func TestOurOwnCallsDoNotWakeAgmsgsSources(t *testing.T) {
	inFakeTime(t, strings.Replace(oneMember, "}", `}, {kind = "agmsg", path = "agmsg", team = "ledger", to = "reviewer"}`, 1), func(d *desk) {
		d.playBack()
		d.pass(20 * time.Second)
		before := d.read("agmsg/db/calls")
		for range 10 {
			d.pass(2 * time.Second)
		}
		if now := d.read("agmsg/db/calls"); now != before {
			t.Errorf("with nothing sent, it called %q", strings.TrimPrefix(now, before))
		}
	})
}

func TestAMissingAgmsgIsReported(t *testing.T) {
	inFakeTime(t, oneMember, func(d *desk) {
		d.pass(time.Second)
		d.wantProblem("api.sh")
	})
}

func FuzzAgmsg(f *testing.F) {
	recorded, _ := os.ReadFile("testdata/agmsg/db/messages.jsonl")
	f.Add(recorded)
	f.Fuzz(func(t *testing.T, out []byte) {
		if all, err := parseLines[agmsgMessage](out); err != nil && all != nil {
			t.Fatal("output that is bad in part gave messages, so the cursor would pass the rest")
		}
	})
}
