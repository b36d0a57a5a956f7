package source

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"rouse/inbox"
	"rouse/internal/config"
)

// protocol is the version of what two rouses say to each other: a frame per line, in JSON.
const protocol = 1

// frame holds one of its fields, or none to show that its sender is alive.
type frame struct {
	Hello  *hello  `json:"rouse,omitempty"`
	Letter *letter `json:"letter,omitempty"`
	Follow string  `json:"follow,omitempty"` // a letter of an earlier call, whose news is still wanted
	News   *news   `json:"news,omitempty"`
}

// hello is the first frame each way.
type hello struct {
	Protocol    int             `json:"protocol"`
	Name        string          `json:"name"`
	Machine     string          `json:"machine"`
	WantsStatus bool            `json:"wants_status,omitempty"`
	Status      json.RawMessage `json:"status,omitempty"`
	Refusal     string          `json:"refusal,omitempty"`
}

// letter is a message on its way. It is sent until news of it comes back, and its ref keeps it from arriving twice.
type letter struct {
	Ref           string `json:"ref"`
	From          string `json:"from"`
	To            string `json:"to"`
	Subject       string `json:"subject,omitempty"`
	ReplyTo       string `json:"reply_to,omitempty"` // as the receiver knows it
	CorrelationID string `json:"correlation_id,omitempty"`
	Urgent        bool   `json:"urgent,omitempty"`
	Body          string `json:"body"`
}

// news is what has become of a letter. With no state it is not stored: for good if Refused, or else not yet.
type news struct {
	Ref     string      `json:"ref"`
	State   inbox.State `json:"state,omitempty"`
	Reason  string      `json:"reason,omitempty"`
	Refused bool        `json:"refused,omitempty"`
	Pulled  bool        `json:"pulled,omitempty"` // it is done, but no turn has ended, so a reply may yet come
}

// refOf changes when a message that failed over there is tried again.
func refOf(m *inbox.Message) string { return fmt.Sprint(m.ID, ".", m.Attempt.Number) }

// idOfRef is the id that a machine's letter has where it arrives.
func idOfRef(machine, ref string) string { return inbox.IDOf("ssh " + machine + " " + ref) }

// wire is the two ends of a call.
type wire struct {
	lines *bufio.Scanner
	out   *json.Encoder
}

func newWire(in io.Reader, out io.Writer) wire {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, largestJSON)
	return wire{lines, json.NewEncoder(out)}
}

func (w wire) receive() (f frame, err error) {
	if !w.lines.Scan() {
		return f, cmp.Or(w.lines.Err(), io.EOF)
	}
	return f, json.Unmarshal(w.lines.Bytes(), &f)
}

// greeting reads the other side's hello, past whatever its shell's start-up files print.
func (w wire) greeting() (hello, error) {
	for w.lines.Scan() {
		const start = `{"rouse":`
		var f frame
		_, rest, _ := strings.Cut(w.lines.Text(), start)
		switch {
		case json.Unmarshal([]byte(start+rest), &f) != nil || f.Hello == nil:
		case f.Hello.Refusal != "":
			return hello{}, errors.New(f.Hello.Refusal)
		case f.Hello.Protocol != protocol:
			return hello{}, fmt.Errorf("one rouse speaks protocol %d and the other %d; upgrade the older", protocol, f.Hello.Protocol)
		case inbox.CheckName(f.Hello.Name) != nil || inbox.CheckName(f.Hello.Machine) != nil:
			return hello{}, errors.New("the other side gave no valid name")
		default:
			return *f.Hello, nil
		}
	}
	return hello{}, cmp.Or(w.lines.Err(), io.EOF)
}

func ownHello(dirs config.Dirs) (hello, error) {
	machine, err := machineID(dirs)
	host, _ := os.Hostname() // any name will do
	host, _, _ = strings.Cut(host, ".")
	return hello{Protocol: protocol, Name: cmp.Or(inbox.Slug(host), "host"), Machine: machine}, err
}
