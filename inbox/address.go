package inbox

import (
	"fmt"
	"path"
	"strings"
	"unicode"
)

// Address names an agent, or a sender that is in no project.
type Address struct {
	Project string `json:"project,omitempty"`
	Name    string `json:"name"`
}

// The addresses that no agent can have.
var (
	Person = Address{Name: "person"}
	Rouse  = Address{Name: "rouse"}
)

// ParseAddress splits "ledger/backend" or "backend". Letter case does not count.
func ParseAddress(s string) Address {
	s = strings.ToLower(strings.TrimSpace(s))
	if project, name, ok := strings.Cut(s, "/"); ok {
		return Address{project, name}
	}
	return Address{Name: s}
}

func (a Address) String() string { return path.Join(a.Project, a.Name) }

// From is the address as an agent of project would write it.
func (a Address) From(project string) string {
	if a.Project == project {
		return a.Name
	}
	return a.String()
}

// Key is the address as a file name.
func (a Address) Key() string { return a.Project + "+" + a.Name }

// Reserved reports whether the name is the person's or rouse's own.
func (a Address) Reserved() bool { return a.Name == Person.Name || a.Name == Rouse.Name }

// Matches applies a pattern such as "backend", "ledger/*" or "*/reviewer", written in project.
// A pattern with no slash covers that project's agents and senders that are in no project.
func (a Address) Matches(pattern, project string) bool {
	p := ParseAddress(pattern)
	name, _ := path.Match(p.Name, a.Name)
	if p.Project == "" {
		return name && (a.Project == project || a.Project == "")
	}
	inProject, _ := path.Match(p.Project, a.Project)
	return name && inProject
}

const maxName = 64

// CheckName refuses a name that would not be plain text in a path, a shell or a tmux format.
func CheckName(name string) error {
	if name == "" || name != Slug(name) {
		return fmt.Errorf(`%q is not a valid name: use up to %d letters, digits, "-", "_" and ".", starting with a letter or digit`, name, maxName)
	}
	return nil
}

// Slug makes a valid name of any text that has a letter or digit.
func Slug(s string) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) || r == '_' || r == '.' {
			return unicode.ToLower(r)
		}
		return '-'
	}, s)
	s = strings.TrimLeft(s, "-_.")
	return strings.ToValidUTF8(s[:min(len(s), maxName)], "")
}

// AddressOfKey undoes Key.
func AddressOfKey(key string) Address {
	project, name, _ := strings.Cut(key, "+")
	return Address{project, name}
}
