package profiles

import (
	"bytes"
	"os"
	"strings"
)

// InConversation returns the profile whose conversation variable is set in env, and its value.
// Every command asks, so a profile is parsed only if its text names a variable that could be one,
// and is not checked against the samples.
func (s *Set) InConversation(env []string) (p *Profile, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.names() {
		for _, f := range s.files[name] {
			read := os.ReadFile
			if f.info == nil {
				read = bundled.ReadFile
			}
			source, _ := read(f.path)
			for line := range bytes.Lines(source) {
				// The key, in any letter case that a person would write. Lowering each line adds a tenth to `rouse list`.
				if !bytes.Contains(line, []byte("ariable")) && !bytes.Contains(line, []byte("ARIABLE")) {
					continue
				}
				for _, entry := range env {
					variable, value, _ := strings.Cut(entry, "=")
					// With its quotes, or the shell's "_" would be found in most names.
					if value == "" || !bytes.Contains(line, []byte(`"`+variable+`"`)) && !bytes.Contains(line, []byte("'"+variable+"'")) {
						continue
					}
					if p := f.parse(); p != nil && p.ConversationVar == variable {
						return p, value
					}
				}
			}
		}
	}
	return nil, ""
}
