package source

import (
	"encoding/json"

	"rouse/inbox"
)

// address is where in a source the replies to a message go.
type address interface{ loopAddress | agmsgAddress }

func routeTo[T address](source string, to T) inbox.Route {
	written, _ := json.Marshal(to) // it holds only text
	return inbox.Route{Source: source, Address: string(written)}
}

func addressOf[T address](m *inbox.Message) (to T, err error) {
	err = json.Unmarshal([]byte(m.Route.Address), &to)
	return to, err
}
