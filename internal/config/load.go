package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rouse/internal/disk"
	"rouse/internal/text"
)

// File follows the config file as it is edited.
type File struct {
	dirs Dirs

	mu   sync.Mutex
	read fs.FileInfo
	good *Config
	text []byte // of the good one; nil if there has been none
	err  error
}

// Open returns the config file of dirs, which need not exist.
func Open(dirs Dirs) *File { return &File{dirs: dirs, good: Default()} }

// Get returns the current config. If the file is bad it returns the error and the last good config.
func (f *File) Get() (*Config, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(f.dirs.File())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if f.read != nil {
			f.read, f.good, f.text, f.err = nil, Default(), nil, nil
		}
		return f.good, nil
	case err != nil:
		return f.good, err
	case disk.Unchanged(f.read, info):
		return f.good, f.err
	}
	data, err := os.ReadFile(f.dirs.File())
	if err != nil {
		return f.good, err
	}
	config, err := Parse(data, f.dirs)
	if f.read, f.err = info, err; err == nil {
		f.good, f.text = config, data
	} else if f.text == nil {
		// The defaults are not what the person meant: they would type into an agent that is never to be woken.
		if kept, err := os.ReadFile(f.keptFile()); err == nil {
			if config, err := Parse(kept, f.dirs); err == nil {
				f.good, f.text = config, kept
			}
		}
	}
	return f.good, f.err
}

func (f *File) keptFile() string { return filepath.Join(f.dirs.State, "last-good-config.toml") }

// Keep saves the config that is in force, for processes that start after the file has gone bad.
func (f *File) Keep() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if kept, _ := os.ReadFile(f.keptFile()); bytes.Equal(kept, f.text) {
		return nil
	}
	return disk.Write(f.keptFile(), f.text)
}

// Parse reads the text of a config file.
func Parse(data []byte, dirs Dirs) (*Config, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dirs.File(), err)
	}
	config := Default()
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(config)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		key := first.Key()[len(first.Key())-1]
		return nil, fmt.Errorf("%s:%d: unknown key %q%s", dirs.File(), line, key, text.Suggest(key, keys(reflect.TypeFor[Config]())))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		// The library names the Go field that a value did not fit, and users know the key.
		why, _, mistyped := strings.Cut(strings.TrimPrefix(bad.Error(), "toml: "), " into struct field")
		if mistyped {
			why = strings.Join(bad.Key(), ".") + " cannot be a " + strings.TrimPrefix(why, "cannot decode ")
		}
		return nil, fmt.Errorf("%s:%d: %s", dirs.File(), line, why)
	}
	if err == nil {
		err = config.check(dirs)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dirs.File(), err)
	}
	return config, nil
}

// keys lists every TOML key in and below t.
func keys(t reflect.Type) []string {
	if t.Kind() == reflect.Map || t.Kind() == reflect.Slice {
		return keys(t.Elem())
	}
	var all []string
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if key := field.Tag.Get("toml"); key != "" {
				all = append(append(all, key), keys(field.Type)...)
			}
		}
	}
	return all
}
