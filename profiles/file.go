package profiles

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"rouse/internal/disk"
)

// MaxFileSize is far above any profile, which is a few kilobytes.
const MaxFileSize = 1 << 20

// file is one candidate for a name. It is parsed, and then judged against the samples, on first use.
type file struct {
	layer Layer
	path  string
	info  fs.FileInfo // nil for a bundled file.

	read    bool
	parsed  *Profile
	invalid error

	judged     bool
	samples    string   // The user's samples at that time.
	good       *Profile // The last content that passed. It is barred if a sample has since shown it wrong.
	refusal    error
	badSamples error
}

// pass is the record, on disk, of the last content of a file that passed the check.
type pass struct {
	Source  string `json:"source"`
	Against string `json:"against"` // Identifies the samples, bundled ones included.
}

// ReadFile reads and parses a profile.
func ReadFile(path string) (*Profile, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > MaxFileSize || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s: a profile is a file of at most 1 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

func (f *file) parse() *Profile {
	switch {
	case f.read:
	case f.layer != Bundled:
		f.parsed, f.invalid = ReadFile(f.path)
	default:
		data, _ := bundled.ReadFile(f.path)
		if f.parsed, f.invalid = Parse(f.path, data); f.invalid == nil {
			f.parsed.Path = ""
		}
	}
	f.read = true
	return f.parsed
}

// load decides what of a file is in force: its content if that passes the check, or else its last content that did.
func (s *Set) load(f *file) {
	if f.judged {
		return
	}
	name := nameOf(f.path)
	f.judged, f.samples, f.badSamples = true, s.sampleList(name), nil
	if f.layer == Bundled && f.samples == "" {
		f.good, f.refusal = f.parse(), f.invalid // The tests check it against the bundled samples.
		return
	}
	record, against := s.record(name, f.layer), buildID()+f.samples
	var last pass
	if s.state != "" {
		last, _ = disk.Load[pass](record)
	}
	samples := sync.OnceValue(func() (all []Sample) {
		if f.layer == Bundled {
			all, f.badSamples = SamplesIn(s.dir, name)
		} else {
			all, f.badSamples = s.Samples(name)
		}
		return all
	})
	gate := func(p *Profile) error {
		now := pass{string(p.Source), against}
		if now == last {
			return nil
		}
		err := p.Gate(samples())
		// A record that cannot be written, as in a sandbox, only means that the check runs again.
		if err == nil && f.badSamples == nil && s.state != "" && os.MkdirAll(filepath.Dir(record), 0o700) == nil {
			_ = disk.Save(record, now)
		}
		return err
	}

	p := f.parse()
	if f.refusal = f.invalid; p != nil {
		f.refusal = gate(p)
	}
	switch {
	case f.refusal == nil:
		f.good = p
		return
	case f.layer == Bundled:
		f.good = p
	case f.good == nil && last.Source != "":
		f.good, _ = Parse(f.path, []byte(last.Source))
	}
	if f.good != nil {
		f.good = f.good.bar(gate)
	}
}

func (s *Set) record(name string, layer Layer) string {
	return filepath.Join(s.state, "passed", string(layer)+"-"+name+".json")
}

// bar returns p as it may be used. One that fails the check still launches its CLI, but finds no screen idle.
func (p *Profile) bar(gate func(*Profile) error) *Profile {
	free := *p
	free.barred = ""
	if err := gate(&free); err != nil {
		free.barred = err.Error() + "; mend the profile, or remove the sample if its label is wrong"
	}
	if free.barred == p.barred {
		return p
	}
	return &free
}

// sampleList changes whenever the user's samples of a CLI do. It is empty if there are none.
func (s *Set) sampleList(name string) string {
	if s.dir == "" {
		return ""
	}
	var list strings.Builder
	entries, _ := os.ReadDir(filepath.Join(s.dir, "samples", name))
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			list.WriteString(identify(info))
		}
	}
	return list.String()
}

// buildID changes with the binary, and so with the bundled samples and the engine.
func buildID() string {
	self, _ := os.Executable()
	info, err := os.Stat(self)
	if err != nil {
		return fmt.Sprintln("process", os.Getpid())
	}
	return identify(info)
}

func identify(info fs.FileInfo) string {
	return fmt.Sprintln(info.Name(), info.Size(), info.ModTime().UnixNano())
}
