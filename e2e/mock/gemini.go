package mock

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// gemini is the Gemini API's streamGenerateContent, as Gemini CLI uses it.
type gemini struct{}

type geminiContent struct {
	Role  string `json:"role"`
	Parts []struct {
		Text             string    `json:"text"`
		FunctionCall     *struct{} `json:"functionCall"`
		FunctionResponse *struct {
			Response struct{ Output, Error string } `json:"response"`
		} `json:"functionResponse"`
	} `json:"parts"`
}

func (gemini) parse(_ http.Header, body []byte) (Request, error) {
	var in struct {
		System   geminiContent   `json:"systemInstruction"`
		Contents []geminiContent `json:"contents"`
		Tools    []struct{}      `json:"tools"`
	}
	if err := json.Unmarshal(body, &in); err != nil {
		return Request{}, err
	}
	req := Request{CLI: "gemini", Side: len(in.Tools) == 0}
	in.System.Role = "system"
	for _, c := range append([]geminiContent{in.System}, in.Contents...) {
		if c.Role == "model" {
			c.Role = "assistant"
		}
		for _, p := range c.Parts {
			entry := Entry{c.Role, p.Text}
			if result := p.FunctionResponse; result != nil {
				entry = Entry{"tool", result.Response.Output + result.Response.Error}
			} else if p.FunctionCall != nil {
				entry.Text = "[functionCall]"
			}
			req.History = append(req.History, entry)
		}
	}
	req.findNew("<session_context>")
	return req, nil
}

func (gemini) respond(out *response, _ []byte, reply Reply) {
	if reply.status != 0 {
		problem := object{"code": reply.status, "message": http.StatusText(reply.status)}
		if !reply.reset.IsZero() {
			problem["status"], problem["message"] = "RESOURCE_EXHAUSTED", "You exceeded your current quota."
			problem["details"] = []object{{
				"@type":      "type.googleapis.com/google.rpc.QuotaFailure",
				"violations": []object{{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}},
			}}
		}
		writeJSON(out.w, reply.status, object{"error": problem})
		return
	}
	send := func(part object, finish string) {
		candidate := object{"content": object{"role": "model", "parts": []object{part}}}
		if finish != "" {
			candidate["finishReason"] = finish
		}
		usage := object{"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
		out.send(fmt.Sprintf("data: %s\n\n", object{"candidates": []object{candidate}, "usageMetadata": usage}))
	}
	if reply.command != "" {
		send(object{"functionCall": object{"name": "run_shell_command", "args": object{"command": reply.command}}}, "STOP")
		return
	}
	reply.speak(out, func(text string) { send(object{"text": text}, "") })
	send(object{"text": ""}, "STOP")
}
