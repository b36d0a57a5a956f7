package profiles

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"rouse/internal/disk"
	"rouse/screen"
)

//go:embed samples
var bundledSamples embed.FS

// Sample is a labelled screen that a profile is checked against.
type Sample struct {
	screen.Sample
	Path   string // Of its JSON file. A bundled sample's starts with "bundled:".
	Want   State
	Screen *screen.Screen
}

// ParseState reads a state's name, in any letter case.
func ParseState(name string) (State, error) {
	var w word[State]
	err := w.UnmarshalText([]byte(strings.TrimSpace(name)))
	return w.value, err
}

// Samples returns the bundled and the user's samples of a CLI. The error names those that could not be read.
func (s *Set) Samples(name string) ([]Sample, error) {
	shipped, _ := readSamples(bundledSamples, path.Join("samples", name), "bundled:") // A test reads them all.
	own, err := SamplesIn(s.dir, name)
	return append(shipped, own...), err
}

// SamplesIn returns the samples in root/samples/NAME.
func SamplesIn(root, name string) ([]Sample, error) {
	if root == "" {
		return nil, nil
	}
	return readSamples(os.DirFS(root), path.Join("samples", name), root+"/")
}

func readSamples(fsys fs.FS, dir, prefix string) (samples []Sample, err error) {
	entries, _ := fs.ReadDir(fsys, dir)
	var errs []error
	for _, e := range entries {
		if !strings.EqualFold(path.Ext(e.Name()), ".json") || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		file := path.Join(dir, e.Name())
		s := Sample{Path: prefix + file}
		if s.Sample, err = screen.ReadSampleFS(fsys, file); err == nil {
			s.Want, err = ParseState(s.State)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("sample %s is left out: %w", s.Path, err))
			continue
		}
		s.Screen = screen.Parse(s.Capture)
		samples = append(samples, s)
	}
	return samples, errors.Join(errs...)
}

// SaveSample adds to the user's samples, under a name that starts with stem, and returns the path of its JSON file.
func (s *Set) SaveSample(sample screen.Sample, stem string) (string, error) {
	dir := filepath.Join(s.dir, "samples", sample.CLI)
	data, err := json.MarshalIndent(sample, "", "  ")
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		base := filepath.Join(dir, fmt.Sprintf("%s-%d", stem, n))
		if _, err := os.Lstat(base + ".json"); err == nil {
			continue
		}
		// The JSON file is what makes it a sample, so it comes last.
		if err := disk.Write(base+".ansi", []byte(sample.ANSI)); err != nil {
			return "", err
		}
		return base + ".json", disk.Write(base+".json", append(data, '\n'))
	}
}

// Misreading is a sample to which a profile gives another state than its label.
type Misreading struct {
	Sample
	Got Verdict
}

// Unsafe reports whether mail would have been typed.
func (m Misreading) Unsafe() bool { return m.Got.State == Idle }

// Check returns the samples that p misreads. Of one that a single frame cannot decide, it asks only that
// a running turn is not idle at once.
func (p *Profile) Check(samples []Sample) (wrong []Misreading) {
	for _, s := range samples {
		got := p.Read(s.Screen)
		if got.State != s.Want && (s.Ambiguous == "" || s.Want == Busy && got.State == Idle && got.Settle == 0) {
			wrong = append(wrong, Misreading{s, got})
		}
	}
	return wrong
}

// Gate returns an error if p reads as idle a sample that is not.
func (p *Profile) Gate(samples []Sample) error {
	unsafe := slices.DeleteFunc(p.Check(samples), func(m Misreading) bool { return !m.Unsafe() })
	if len(unsafe) == 0 {
		return nil
	}
	first, where := unsafe[0], "profile "+p.Name
	if p.Path != "" {
		nth := slices.IndexFunc(p.spec.Rules, func(r rule) bool { return r.Name == first.Got.Rule })
		where = fmt.Sprintf("%s:%d", p.Path, lineOf(p.Source, "[[rules]]", nth))
	}
	more := ""
	if len(unsafe) > 1 {
		more = fmt.Sprintf(" (and %d more; `rouse profile check` lists them)", len(unsafe)-1)
	}
	return fmt.Errorf("%s: rule %q reads the %s sample %s as idle%s", where, first.Got.Rule, first.Want, first.Path, more)
}
