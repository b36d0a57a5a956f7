package mock

import (
	"fmt"
	"net/http"
	"time"
)

// Reply is how the model answers one request.
type Reply struct {
	text     string
	gap      time.Duration   // between streamed lines; zero streams none
	release  <-chan struct{} // the reply does not end before this is closed
	command  string
	escalate bool
	status   int
	reset    time.Time
}

// Done answers at once, with one word.
func Done() Reply { return Text("Done.") }

// Text answers at once.
func Text(text string) Reply { return Reply{text: text} }

// Hold says nothing until release is closed.
func Hold(release <-chan struct{}) Reply { return Reply{text: "Done.", release: release} }

// Stream sends a numbered line after every gap until release is closed.
func Stream(gap time.Duration, release <-chan struct{}) Reply {
	return Reply{text: "Done.", gap: gap, release: release}
}

// Run calls the CLI's shell tool. Its output comes back in the next request's ToolResults.
func Run(command string) Reply { return Reply{command: command} }

// Ask calls the shell tool so that the CLI asks for approval. Claude Code asks only when
// started with --permission-mode manual, and only for a command that changes something.
func Ask(command string) Reply { return Reply{command: command, escalate: true} }

// Error fails with an HTTP status. Neither CLI retries 400; Codex retries 500 for half a minute.
func Error(status int) Reply { return Reply{status: status} }

// Limit reports a usage limit that ends at reset.
func Limit(reset time.Time) Reply { return Reply{status: http.StatusTooManyRequests, reset: reset} }

// speak hands the reply's text to say, at the reply's pace.
func (r Reply) speak(out *response, say func(string)) {
	var tick <-chan time.Time
	if r.gap > 0 {
		tick = time.Tick(r.gap)
	}
	for line := 1; r.release != nil; line++ {
		select {
		case <-tick:
			say(fmt.Sprintf("Line %d of a slow answer.\n\n", line))
		case <-r.release:
			r.release = nil
		case <-out.gone:
			out.aborted = true
			return
		}
	}
	say(r.text)
}
