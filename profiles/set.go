package profiles

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:embed *.toml
var bundled embed.FS

// Layer is where a profile comes from. Each beats those after it.
type Layer string

// The layers.
const (
	User    Layer = "user"
	Updated Layer = "updated"
	Bundled Layer = "bundled"
)

// Set is the profiles in force. It is safe for concurrent use.
type Set struct {
	dir   string // The user's folder.
	state string // Where the last good files and those that were replaced are kept. Without it, nothing is.

	mu    sync.Mutex
	files map[string][]*file // By name, best first; nil until first use.
}

// Open returns the profiles in userDir, over those in userDir/updated, over the bundled ones. It reads nothing yet.
func Open(userDir string) *Set { return &Set{dir: userDir} }

// KeepIn gives the set a folder of its own, so that every process agrees on the last good files and checks each once.
func (s *Set) KeepIn(stateDir string) *Set {
	s.state = stateDir
	return s
}

// Path returns the file of a profile in the user's or the updated layer, whether or not it exists.
func (s *Set) Path(name string, layer Layer) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names()
	for _, f := range s.files[name] {
		if f.layer == layer {
			return f.path
		}
	}
	return filepath.Join(s.folder(layer), name+".toml")
}

func (s *Set) folder(layer Layer) string {
	if layer == Updated {
		return filepath.Join(s.dir, "updated")
	}
	return s.dir
}

// Get returns the profile in force for a CLI.
func (s *Set) Get(name string) (*Profile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := s.names()
	files := s.files[strings.ToLower(name)]
	if len(files) == 0 {
		return nil, fmt.Errorf("no profile for CLI %q; the known ones are %s. To make one, start the CLI in a tmux pane and run `rouse profile learn %s --pane ID`",
			name, strings.Join(names, ", "), name)
	}
	if p := s.best(files); p != nil {
		return p, nil
	}
	return nil, files[0].refusal
}

// Beneath returns the profile that would be in force without the user's own file, or nil.
func (s *Set) Beneath(name string) *Profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names()
	return s.best(slices.DeleteFunc(slices.Clone(s.files[name]), func(f *file) bool { return f.layer == User }))
}

// All returns every profile in force, by name.
func (s *Set) All() []*Profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*Profile
	for _, name := range s.names() {
		if p := s.best(s.files[name]); p != nil {
			all = append(all, p)
		}
	}
	return all
}

// Entry is one file that could be a CLI's profile.
type Entry struct {
	Name    string
	Layer   Layer
	Path    string   // Empty if it is bundled.
	Profile *Profile // What it holds now, even if that is refused; nil if it does not parse.
	InForce bool     // It is in force or, if it is refused, its last good content is.
	Refusal error
}

// Entries lists every file, by name and then best first.
func (s *Set) Entries() []Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	var entries []Entry
	for _, name := range s.names() {
		best := s.best(s.files[name])
		for _, f := range s.files[name] {
			s.load(f)
			e := Entry{Name: name, Layer: f.layer, Profile: f.parsed, InForce: best != nil && best == f.good, Refusal: f.refusal}
			if f.layer != Bundled {
				e.Path = f.path
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// Problems returns why each refused file was refused, and which samples cannot be read.
func (s *Set) Problems() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var problems []error
	for _, name := range s.names() {
		files := s.files[name]
		best := s.best(files)
		for _, f := range files {
			// A bundled file that another one covers is nobody's problem.
			if f.layer != Bundled || best == f.good {
				if s.load(f); f.refusal != nil {
					problems = append(problems, f.refusal)
				}
			}
		}
		if files[0].badSamples != nil {
			problems = append(problems, files[0].badSamples)
		}
	}
	return problems
}

// Reload takes up the files and samples that were added, changed or removed. A profile whose file is unchanged
// stays the same pointer.
func (s *Set) Reload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scan()
}

func (s *Set) names() []string {
	if s.files == nil {
		s.scan()
	}
	return slices.Sorted(maps.Keys(s.files))
}

func (s *Set) scan() {
	files := map[string][]*file{}
	add := func(layer Layer, path string, info fs.FileInfo) {
		name, f := nameOf(path), &file{layer: layer, path: path}
		for _, old := range s.files[name] {
			if old.path == path && old.layer == layer {
				f = old
			}
		}
		if f.info != nil && !unchanged(f.info, info) {
			f.read, f.judged = false, false
		}
		f.judged = f.judged && f.samples == s.sampleList(name)
		f.info = info
		files[name] = append(files[name], f)
	}
	for _, layer := range []Layer{User, Updated} {
		if s.dir == "" {
			break
		}
		entries, _ := os.ReadDir(s.folder(layer))
		for _, e := range entries {
			if path := filepath.Join(s.folder(layer), e.Name()); IsFileName(e.Name()) {
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
					add(layer, path, info)
				}
			}
		}
	}
	entries, _ := bundled.ReadDir(".")
	for _, e := range entries {
		add(Bundled, e.Name(), nil)
	}
	s.files = files
}

// IsFileName reports whether a file with this name is taken for a profile.
func IsFileName(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".toml") && !strings.HasPrefix(name, ".")
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}

// best prefers any profile that passes the check to one that is barred.
func (s *Set) best(files []*file) (barred *Profile) {
	for _, f := range files {
		if s.load(f); f.good != nil && f.good.barred == "" {
			return f.good
		} else if barred == nil {
			barred = f.good
		}
	}
	return barred
}
