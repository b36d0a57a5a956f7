package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Codex's sandbox may write anywhere in /tmp, so a store there would prove nothing.
const scratchRoot = "/var/tmp"

// Main hands these to the copy of the test binary that runs the tests.
const (
	envRun  = "ROUSE_RIG_RUN"  // the folder that holds this run's binary and scratch folders
	envRepo = "ROUSE_RIG_REPO" // the checkout
)

// Main is the body of TestMain. It builds rouse once, unless ROUSE_TEST_BINARY names one. On Linux
// it runs the tests in a network namespace that has only loopback, so that no CLI can call home.
func Main(m *testing.M) {
	run := prepare
	if os.Getenv(envRun) != "" {
		run = enter
	}
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		code = 1
	}
	os.Exit(code)
}

// Repo returns the root of the checkout.
func Repo() string { return os.Getenv(envRepo) }

// Binary returns the rouse under test. It is on nobody's PATH, as an agent's reply must not need that.
func Binary() string {
	if path := os.Getenv("ROUSE_TEST_BINARY"); path != "" {
		return path
	}
	return filepath.Join(os.Getenv(envRun), "rouse")
}

func prepare(m *testing.M) (int, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return 0, fmt.Errorf("find the checkout: %w", err)
	}
	repo := filepath.Dir(strings.TrimSpace(string(module)))
	root, err := filepath.EvalSymlinks(scratchRoot)
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp(root, "rouse-e2e-")
	if err != nil {
		return 0, err
	}
	defer func() {
		reap(dir) // a test that panicked or timed out has cleaned up nothing
		if err := os.RemoveAll(dir); err != nil {
			fmt.Fprintln(os.Stderr, "rig:", err)
		}
	}()
	if err := errors.Join(os.Setenv(envRun, dir), os.Setenv(envRepo, repo)); err != nil {
		return 0, err
	}
	if os.Getenv("ROUSE_TEST_BINARY") == "" {
		build := exec.Command("go", "build", "-buildvcs=false", "-o", Binary(), "./cmd/rouse")
		build.Dir, build.Env = repo, append(os.Environ(), "CGO_ENABLED=0") // as it is released
		if out, err := build.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("build rouse: %w\n%s", err, out)
		}
	}
	return isolate(m)
}
