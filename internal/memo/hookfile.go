package memo

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// tag is a shell comment that marks a command as ours, wherever the program has since moved.
const tag = " # rouse memo guard"

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

var quotedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'(\\''[^']*')*`) })

// firstQuoted undoes shellQuote for the first quoted word of a command.
func firstQuoted(command string) string {
	word := strings.TrimSuffix(strings.TrimPrefix(quotedWord().FindString(command), "'"), "'")
	return strings.ReplaceAll(word, `'\''`, "'")
}

func hookCommand(program string) string { return shellQuote(program) + " memo" + tag }

// ourHandler finds the guard's handler for event in a CLI's hook file.
func ourHandler(root *node, event string) *node {
	for _, group := range root.get("hooks").get(event).items() {
		for _, handler := range group.get("hooks").items() {
			if strings.HasSuffix(handler.get("command").text(), tag) {
				return handler
			}
		}
	}
	return nil
}

func isBlank(data []byte) bool { return len(bytes.Trim(data, jsonSpace+bom)) == 0 }

// withHook returns a hook file that runs command at event. A new entry goes last,
// because a CLI may remember its trust in the other hooks by their position.
func withHook(data []byte, event, command string) ([]byte, error) {
	handler := enclose("{", `"type": "command",`+"\n"+`"command": `+jsonString(command), "}")
	group := enclose("{", `"hooks": `+enclose("[", handler, "]"), "}")
	eventMember := jsonString(event) + ": " + enclose("[", group, "]")
	hooksMember := `"hooks": ` + enclose("{", eventMember, "}")
	if isBlank(data) {
		return []byte(enclose("{", hooksMember, "}\n")), nil
	}
	root, err := parseJSON(data)
	if err != nil {
		return nil, err
	}
	hooks := root.get("hooks")
	groups := hooks.get(event)
	switch old := ourHandler(root, event).get("command"); {
	case old.text() == command:
		return data, nil
	case old != nil:
		return splice(data, old.start, old.end, jsonString(command)), nil
	case !root.isObject():
		return nil, errors.New("it is not a JSON object")
	case hooks == nil:
		return root.add(data, hooksMember), nil
	case !hooks.isObject():
		return nil, errors.New(`"hooks" is not an object`)
	case groups == nil:
		return hooks.add(data, eventMember), nil
	case !groups.isArray():
		return nil, fmt.Errorf(`"hooks.%s" is not a list`, event)
	}
	return groups.add(data, group), nil
}

// withoutHook returns a hook file with none of the guard's handlers for event, or nil if it held nothing else.
func withoutHook(data []byte, event string) ([]byte, error) {
	for bytes.Contains(data, []byte(tag)) {
		root, err := parseJSON(data)
		if err != nil {
			return nil, err
		}
		ours := ourHandler(root, event)
		if ours == nil {
			break
		}
		if handlers := ours.parent; len(handlers.children) == 1 {
			ours = handlers.parent
		}
		data = ours.cut(data)
	}
	return data, nil
}
