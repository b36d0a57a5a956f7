package session

import (
	"fmt"
	"os"
)

// Problems lists what is wrong besides the agents: a bad config or profile, and files that were set aside.
// Reading the profiles is slow, so it is for the daemon and `doctor`.
func (h *Host) Problems() []string {
	var problems []string
	if _, err := h.Config.Get(); err != nil {
		problems = append(problems, err.Error()+" (the last good config stays in force)")
	}
	for _, err := range h.Profiles.Problems() {
		problems = append(problems, err.Error())
	}
	if aside, _ := os.ReadDir(h.Dirs.Corrupt()); len(aside) > 0 {
		problems = append(problems, fmt.Sprintf("%d corrupt file(s) set aside in %s, such as %s; look at them, then remove them",
			len(aside), h.Dirs.Corrupt(), aside[len(aside)-1].Name()))
	}
	return problems
}
