//go:build !linux

package rig

import "testing"

func isolate(m *testing.M) (int, error) { return enter(m) }

func enter(m *testing.M) (int, error) { return m.Run(), nil }

// SmallDisk skips the test, since only Linux lets it mount a file system of its own.
func SmallDisk(t testing.TB) string {
	t.Skip("a small disk needs a Linux mount namespace")
	return ""
}

func reap(string) {}
