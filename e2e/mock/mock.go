// Package mock is a loopback model server that speaks enough of the Anthropic Messages API, the OpenAI
// Responses API and the Gemini API to run the CLIs that have a bundled profile. It records what the model
// was sent, and answers as a test's script says.
package mock

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// Request is one call to the model.
type Request struct {
	CLI          string    // the API, by its own CLI: "claude", "codex" or "gemini"
	Conversation string    // the CLI's session or thread id
	Side         bool      // a title, a suggestion or the like, and no part of a turn
	Text         string    // what the user added since the model last spoke
	ToolResults  []string  // what tools returned since the model last spoke
	History      []Entry   // the whole conversation, with the context that the CLI adds
	Arrived      time.Time // when the request's headers came in
	Ended        time.Time // when the response was complete; zero until then
	Aborted      bool      // the CLI hung up before the response was complete
}

// Entry is one part of a conversation. A part that is not text has its type, in brackets, as Text.
type Entry struct {
	Role string // "user", "assistant", "tool", "system" or "developer"
	Text string
}

// Saw reports whether any part of the conversation holds text.
func (r Request) Saw(text string) bool {
	for _, e := range r.History {
		if strings.Contains(e.Text, text) {
			return true
		}
	}
	return false
}

// Server is a running mock. Claude Code's base URL is URL, and Codex's is URL + "/v1".
type Server struct {
	URL string

	http     *httptest.Server
	mu       sync.Mutex
	script   func(Request) Reply
	requests []Request
}

// Start serves on a free loopback port, and answers "Done." until Script is called.
func Start() *Server {
	s := &Server{script: func(Request) Reply { return Done() }}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(anthropic{}))
	mux.Handle("POST /v1/responses", s.handler(openAI{}))
	mux.Handle("POST /v1beta/models/{call}", s.handler(gemini{}))
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, object{"input_tokens": 10})
	})
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close cuts off any reply that is still held, and stops the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Script sets what chooses the replies. It may be called from several goroutines at once,
// and never sees a side request.
func (s *Server) Script(script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns every request so far, side requests included, oldest first.
func (s *Server) Requests() []Request {
	return s.filter(func(Request) bool { return true })
}

// Prompts returns the requests whose new user text holds text, oldest first and without
// side requests. The empty string matches every prompt.
func (s *Server) Prompts(text string) []Request {
	return s.filter(func(r Request) bool { return !r.Side && r.Text != "" && strings.Contains(r.Text, text) })
}

func (s *Server) filter(keep func(Request) bool) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var kept []Request
	for _, r := range s.requests {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// api is one vendor's wire format.
type api interface {
	parse(header http.Header, body []byte) (Request, error)
	respond(out *response, body []byte, reply Reply)
}

func (s *Server) handler(a api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		arrived := time.Now()
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the CLI hung up, so the model got nothing
		}
		req, err := a.parse(r.Header, body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		req.Arrived = arrived

		s.mu.Lock()
		index, script := len(s.requests), s.script
		s.requests = append(s.requests, req)
		s.mu.Unlock()

		reply := Text(`{"title":"Demo task","isNewTopic":false}`)
		if !req.Side {
			reply = script(req)
		}
		out := &response{w: w, gone: r.Context().Done()}
		a.respond(out, body, reply)

		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests[index].Ended, s.requests[index].Aborted = time.Now(), out.aborted
	}
}

// object is a JSON object on its way out.
type object map[string]any

func (o object) String() string {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err) // only this package builds objects, from strings and numbers
	}
	return string(data)
}

func writeJSON(w http.ResponseWriter, status int, o object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, o.String()) // a CLI that hung up needs no answer
}

// response is a stream of server-sent events that goes quiet once the CLI hangs up.
type response struct {
	w       http.ResponseWriter
	gone    <-chan struct{}
	aborted bool
}

func (out *response) event(kind string, o object) {
	o["type"] = kind
	out.send(fmt.Sprintf("event: %s\ndata: %s\n\n", kind, o))
}

func (out *response) send(event string) {
	if out.aborted {
		return
	}
	out.w.Header().Set("Content-Type", "text/event-stream")
	_, err := io.WriteString(out.w, event)
	out.aborted = err != nil || http.NewResponseController(out.w).Flush() != nil
}

// newID stays unique across servers, as a resumed conversation needs.
func newID(prefix string) string { return prefix + "_" + rand.Text() }

// content is a message's parts. Both APIs also take a bare string for a single text part.
type content []part

type part struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content content `json:"content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (p part) String() string {
	if strings.HasSuffix(p.Type, "text") {
		return p.Text
	}
	return "[" + p.Type + "]"
}

func (c content) String() string {
	var b strings.Builder
	for _, p := range c {
		b.WriteString(p.String())
	}
	return b.String()
}

// findNew fills in what came after the model last spoke. Text with one of the prefixes is
// context that the CLI adds in the user's name.
func (r *Request) findNew(contextPrefixes ...string) {
	start := len(r.History)
	for start > 0 && r.History[start-1].Role != "assistant" {
		start--
	}
	var texts []string
next:
	for _, e := range r.History[start:] {
		switch e.Role {
		case "tool":
			r.ToolResults = append(r.ToolResults, e.Text)
		case "user":
			for _, prefix := range contextPrefixes {
				if strings.HasPrefix(e.Text, prefix) {
					continue next
				}
			}
			texts = append(texts, e.Text)
		}
	}
	r.Text = strings.Join(texts, "\n")
}
