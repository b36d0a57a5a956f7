package mock

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// anthropic is the Messages API, as Claude Code and OpenCode use it.
type anthropic struct{}

type tool struct{ Name string }

func (anthropic) parse(header http.Header, body []byte) (Request, error) {
	var in struct {
		System   content    `json:"system"`
		Tools    []struct{} `json:"tools"`
		Messages []struct {
			Role    string  `json:"role"`
			Content content `json:"content"`
		} `json:"messages"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return Request{}, err
	}
	req := Request{CLI: "claude", Conversation: header.Get("X-Claude-Code-Session-Id")}
	req.History = []Entry{{"system", in.System.String()}}
	for _, m := range in.Messages {
		for _, p := range m.Content {
			entry := Entry{m.Role, p.String()}
			if p.Type == "tool_result" {
				entry = Entry{"tool", p.Content.String()}
			}
			req.History = append(req.History, entry)
		}
	}
	req.findNew("<system-reminder>", "[Request interrupted by user", "<command-name>", "<local-command-")
	req.Side = len(in.Tools) == 0 || strings.Contains(req.Text, "SUGGESTION MODE")
	return req, nil
}

func (a anthropic) respond(out *response, body []byte, reply Reply) {
	if reply.status != 0 {
		a.fail(out.w, reply)
		return
	}
	var in struct {
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
		Tools  []tool `json:"tools"`
	}
	_ = json.Unmarshal(body, &in) // parse has read it already
	message := object{
		"id": newID("msg"), "type": "message", "role": "assistant", "model": in.Model,
		"content": []object{}, "usage": object{"input_tokens": 10, "output_tokens": 1},
	}
	if !in.Stream {
		message["content"], message["stop_reason"] = []object{{"type": "text", "text": reply.text}}, "end_turn"
		writeJSON(out.w, http.StatusOK, message)
		return
	}

	start := func(block object) { out.event("content_block_start", object{"index": 0, "content_block": block}) }
	delta := func(d object) { out.event("content_block_delta", object{"index": 0, "delta": d}) }
	out.event("message_start", object{"message": message})
	stop := "end_turn"
	if reply.command != "" {
		stop = "tool_use"
		shell := "Bash"
		if slices.Contains(in.Tools, tool{"bash"}) {
			shell = "bash" // OpenCode's spelling
		}
		start(object{"type": "tool_use", "id": newID("toolu"), "name": shell, "input": object{}})
		delta(object{"type": "input_json_delta", "partial_json": object{"command": reply.command, "description": "Run a command"}.String()})
	} else {
		start(object{"type": "text", "text": ""})
		reply.speak(out, func(text string) { delta(object{"type": "text_delta", "text": text}) })
	}
	out.event("content_block_stop", object{"index": 0})
	out.event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 5}})
	out.event("message_stop", object{})
}

func (anthropic) fail(w http.ResponseWriter, reply Reply) {
	problem := object{"type": "api_error", "message": http.StatusText(reply.status)}
	if !reply.reset.IsZero() {
		problem = object{"type": "rate_limit_error", "message": "You have reached your usage limit."}
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(reply.reset.Unix(), 10))
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	}
	w.Header().Set("X-Should-Retry", "false")
	writeJSON(w, reply.status, object{"type": "error", "error": problem})
}
