package screen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Sample is a labelled capture, stored as NAME.json and NAME.ansi.
type Sample struct {
	Capture
	CLI       string `json:"cli"`
	Version   string `json:"version"`
	State     string `json:"state"`
	Note      string `json:"note,omitempty"`
	Ambiguous string `json:"ambiguous,omitempty"` // Why one frame cannot decide the state.
}

// ReadSample reads NAME.json and the NAME.ansi beside it.
func ReadSample(jsonPath string) (Sample, error) { return readSample(os.ReadFile, jsonPath) }

// ReadSampleFS is ReadSample for a file in fsys.
func ReadSampleFS(fsys fs.FS, jsonPath string) (Sample, error) {
	return readSample(func(name string) ([]byte, error) { return fs.ReadFile(fsys, name) }, jsonPath)
}

func readSample(read func(string) ([]byte, error), path string) (Sample, error) {
	bom := []byte("\uFEFF")
	data, err := read(path)
	if err != nil {
		return Sample{}, err
	}
	var s Sample
	if err := json.Unmarshal(bytes.TrimPrefix(data, bom), &s); err != nil {
		return Sample{}, fmt.Errorf("%s is not a sample's JSON file: %w", path, err)
	}
	if s.Cols < 1 || s.Rows < 1 {
		return Sample{}, fmt.Errorf("%s: cols and rows must be at least 1", path)
	}
	ansi, err := read(strings.TrimSuffix(path, filepath.Ext(path)) + ".ansi")
	if err != nil {
		return Sample{}, err
	}
	s.ANSI = string(bytes.TrimPrefix(ansi, bom))
	return s, nil
}
