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

// A profile is a few kilobytes; anything far larger is some other file.
const maxFileSize = 1 << 20

// Set is the profiles in force. It is safe for concurrent use.
type Set struct {
	dirs []string // Best first.

	mu    sync.Mutex
	files map[string][]*file // By name, best first; nil until first use.
}

// file is one candidate for a name. It is parsed on first use.
type file struct {
	path    string
	info    fs.FileInfo // nil for a bundled file.
	read    bool
	good    *Profile // The last content that loaded.
	refusal error
}

// Open returns the profiles in userDir, over those in userDir/updated, over the bundled ones. It reads nothing yet.
func Open(userDir string) *Set {
	if userDir == "" {
		return &Set{}
	}
	return &Set{dirs: []string{userDir, filepath.Join(userDir, "updated")}}
}

// Get returns the profile in force for a CLI.
func (s *Set) Get(name string) (*Profile, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := s.names()
	files := s.files[strings.ToLower(name)]
	if len(files) == 0 {
		return nil, fmt.Errorf("no profile for CLI %q; the known ones are %s", name, strings.Join(names, ", "))
	}
	if p := best(files); p != nil {
		return p, nil
	}
	return nil, files[0].refusal
}

// All returns every profile in force, by name.
func (s *Set) All() []*Profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*Profile
	for _, name := range s.names() {
		if p := best(s.files[name]); p != nil {
			all = append(all, p)
		}
	}
	return all
}

// Problems returns why each refused file was refused.
func (s *Set) Problems() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var problems []error
	for _, name := range s.names() {
		for _, f := range s.files[name] {
			if f.info != nil {
				if f.load(); f.refusal != nil {
					problems = append(problems, f.refusal)
				}
			}
		}
	}
	return problems
}

// Reload takes up the files that were added, changed or removed. A profile whose file is unchanged stays the same pointer.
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
	add := func(path string, info fs.FileInfo) {
		name, f := nameOf(path), &file{path: path}
		for _, old := range s.files[name] {
			if old.path == path && (old.info == nil) == (info == nil) {
				f = old
			}
		}
		if f.info != nil && !unchanged(f.info, info) {
			f.read = false
		}
		f.info = info
		files[name] = append(files[name], f)
	}
	for _, dir := range s.dirs {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			path := filepath.Join(dir, e.Name())
			if !strings.EqualFold(filepath.Ext(path), ".toml") || strings.HasPrefix(e.Name(), ".") {
				continue
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				add(path, info)
			}
		}
	}
	entries, _ := bundled.ReadDir(".")
	for _, e := range entries {
		add(e.Name(), nil)
	}
	s.files = files
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}

func best(files []*file) *Profile {
	for _, f := range files {
		if f.load(); f.good != nil {
			return f.good
		}
	}
	return nil
}

func (f *file) load() {
	if f.read {
		return
	}
	f.read = true
	var p *Profile
	if p, f.refusal = f.parse(); f.refusal == nil {
		f.good = p
	}
}

func (f *file) parse() (*Profile, error) {
	read := os.ReadFile
	if f.info == nil {
		read = bundled.ReadFile
	} else if f.info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s: a profile may be at most 1 MiB", f.path)
	}
	data, err := read(f.path)
	if err != nil {
		return nil, err
	}
	p, err := Parse(f.path, data)
	if err == nil && f.info == nil {
		p.Path = ""
	}
	return p, err
}
