package standin

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
)

// Profile is the stand-in's profile. It is not bundled, so that no user is offered the stand-in as a CLI.
//
//go:embed standin.toml
var Profile string

// Install makes `rouse up --cli standin` work. It links rouse into bin, which must be
// on the caller's PATH, and puts the profile in a folder of profiles.
func Install(rouse, bin, profiles string) error {
	return errors.Join(
		os.MkdirAll(bin, 0o700),
		os.MkdirAll(profiles, 0o700),
		os.Symlink(rouse, filepath.Join(bin, "standin")),
		os.WriteFile(filepath.Join(profiles, "standin.toml"), []byte(Profile), 0o600),
	)
}
