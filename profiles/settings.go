package profiles

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// settingsSpec says where a CLI keeps TOML settings, so that a grant can add to the user's value and not replace it.
type settingsSpec struct {
	Flag      string   `toml:"flag"`
	LayerFlag string   `toml:"layer_flag"`
	Files     []string `toml:"files"`
	Project   string   `toml:"project"`
}

// settings is layers of TOML documents, weakest first. Their shape is the CLI's business.
type settings []map[string]any

// ownSettings returns the user's settings, from files and then from the command line.
func (p *Profile) ownSettings(env []string, options []option) settings {
	spec := &p.spec.Settings
	var layers settings
	for _, data := range p.ownFiles(env, options) {
		layers.add(data)
	}
	for _, o := range options {
		if o.flag != spec.Flag || len(o.values) == 0 {
			continue
		}
		// A value that is not TOML is a bare string.
		if key, value, _ := strings.Cut(o.values[0], "="); !layers.add([]byte(o.values[0])) {
			layers.add([]byte(key + "=" + quote(value)))
		}
	}
	return layers
}

func (p *Profile) ownFiles(env []string, options []option) (files [][]byte) {
	fill := strings.NewReplacer("{home}", p.home(env), "{layer}", lastValue(options, p.spec.Settings.LayerFlag))
	for _, path := range p.spec.Settings.Files {
		data, _ := os.ReadFile(fill.Replace(path))
		files = append(files, data)
	}
	return files
}

// projectSettings returns the settings in dir and above it. Whether the CLI trusts them is not known here,
// so their values are never copied to a command line.
func (p *Profile) projectSettings(env []string, dir string) settings {
	var layers settings
	for _, data := range p.projectFiles(env, dir) {
		layers.add(data)
	}
	return layers
}

func (p *Profile) projectFiles(env []string, dir string) (files [][]byte) {
	for p.spec.Settings.Project != "" && filepath.IsAbs(dir) && dir != "/" {
		if path := filepath.Join(dir, p.spec.Settings.Project); filepath.Dir(path) != p.home(env) {
			data, _ := os.ReadFile(path)
			files = append(files, data)
		}
		dir = filepath.Dir(dir)
	}
	return files
}

// mentions reports whether the text of any settings file matches, whatever its format.
func (p *Profile) mentions(l Launch, options []option, what pattern) bool {
	return what.Regexp != nil && slices.ContainsFunc(append(p.ownFiles(l.Env, options), p.projectFiles(l.Env, l.Dir)...), what.Match)
}

func (s *settings) add(data []byte) bool {
	var layer map[string]any
	if toml.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &layer) != nil {
		return false
	}
	*s = append(*s, layer)
	return true
}

// get returns the string or the strings at a dotted key.
func (s settings) get(key string) (values []string, found bool) {
	for _, layer := range slices.Backward(s) {
		var value any = layer
		for part := range strings.SplitSeq(key, ".") {
			table, _ := value.(map[string]any)
			value = table[part]
		}
		switch value := value.(type) {
		case string:
			return []string{value}, true
		case []any:
			for _, item := range value {
				if text, ok := item.(string); ok {
					values = append(values, text)
				}
			}
			return values, true
		}
	}
	return nil, false
}

// match reports whether each key's value matches its pattern. A key that is not set is empty.
func (s settings) match(patterns map[string]pattern) bool {
	for key, p := range patterns {
		if values, _ := s.get(key); !p.matches(strings.Join(values, "\n")) {
			return false
		}
	}
	return true
}

// quote returns text as a TOML string.
func quote(text string) string {
	data, _ := toml.Marshal(map[string]string{"v": text})
	return strings.TrimSpace(strings.TrimPrefix(string(data), "v = "))
}
