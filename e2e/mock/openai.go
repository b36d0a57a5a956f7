package mock

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// openAI is the Responses API, as Codex uses it.
type openAI struct{}

func (openAI) parse(header http.Header, body []byte) (Request, error) {
	var in struct {
		Instructions string `json:"instructions"`
		Input        []struct {
			Type    string  `json:"type"`
			Role    string  `json:"role"`
			Content content `json:"content"`
			Output  content `json:"output"`
		} `json:"input"`
		Text struct {
			Format *struct{} `json:"format"`
		} `json:"text"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return Request{}, err
	}
	req := Request{CLI: "codex", Conversation: header.Get("Thread-Id"), Side: in.Text.Format != nil}
	req.History = []Entry{{"system", in.Instructions}}
	for _, item := range in.Input {
		switch {
		case strings.HasSuffix(item.Type, "call_output"):
			req.History = append(req.History, Entry{"tool", item.Output.String()})
		case item.Role == "":
			req.History = append(req.History, Entry{"assistant", "[" + item.Type + "]"})
		default:
			for _, p := range item.Content {
				req.History = append(req.History, Entry{item.Role, p.String()})
			}
		}
	}
	req.findNew("<environment_context>", "# AGENTS.md instructions", "<turn_aborted>")
	return req, nil
}

func (openAI) respond(out *response, body []byte, reply Reply) {
	if reply.status != 0 {
		problem := object{"type": "server_error", "message": http.StatusText(reply.status)}
		if !reply.reset.IsZero() {
			problem = object{
				"type": "usage_limit_reached", "message": "The usage limit has been reached",
				"plan_type": "plus", "resets_at": reply.reset.Unix(),
			}
		}
		writeJSON(out.w, reply.status, object{"error": problem})
		return
	}

	id := newID("resp")
	out.event("response.created", object{"response": object{"id": id}})
	var item object
	if reply.command != "" {
		name, args := shellCall(body, reply.command)
		if reply.escalate {
			args["sandbox_permissions"], args["justification"] = "require_escalated", "May I run this outside the sandbox?"
		}
		item = object{"type": "function_call", "id": newID("fc"), "call_id": newID("call"), "name": name, "arguments": args.String()}
	} else {
		item = object{"type": "message", "id": newID("msg"), "role": "assistant", "content": []object{}}
		out.event("response.output_item.added", object{"output_index": 0, "item": item})
		var whole strings.Builder
		reply.speak(out, func(text string) {
			whole.WriteString(text)
			out.event("response.output_text.delta", object{"item_id": item["id"], "output_index": 0, "content_index": 0, "delta": text})
		})
		item["content"] = []object{{"type": "output_text", "text": whole.String()}}
	}
	out.event("response.output_item.done", object{"output_index": 0, "item": item})
	usage := object{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
	out.event("response.completed", object{"response": object{"id": id, "usage": usage}})
}

// shellCall calls the shell tool by the name under which this release offers it.
func shellCall(body []byte, command string) (name string, args object) {
	var in struct{ Tools []tool }
	_ = json.Unmarshal(body, &in) // parse has read it already
	if slices.Contains(in.Tools, tool{"shell_command"}) {
		return "shell_command", object{"command": command}
	}
	return "exec_command", object{"cmd": command, "yield_time_ms": 30000}
}
