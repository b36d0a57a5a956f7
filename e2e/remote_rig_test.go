package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"

	"rouse/e2e/rig"
)

// cable joins a laptop to a server that it knows as "Far". The server cannot call back.
// Each connection gets a real sshd of its own, in inetd mode behind a loopback port, with its own config and keys.
type cable struct {
	laptop, server     world
	sshd, config, keys string

	away  atomic.Bool
	cutUp atomic.Int64 // the next call is cut once the laptop has sent this many bytes
	deaf  atomic.Bool  // nothing from the server gets through
	calls atomic.Int64
	open  sync.Map
}

func newCable(laptop world) *cable {
	t := laptop.t
	t.Helper()
	ssh, err := exec.LookPath("ssh")
	sshd, _ := exec.LookPath("sshd")
	sshd = cmp.Or(sshd, "/usr/sbin/sshd") // which is not on a user's PATH
	if missing := err != nil || !exists(sshd); missing && os.Getenv("CI") != "" {
		t.Fatal("ssh or sshd is missing; scripts/test installs them")
	} else if missing {
		t.Skip("ssh or sshd is missing; scripts/test installs them")
	}
	if os.Getuid() == 0 {
		laptop.Must(os.MkdirAll("/run/sshd", 0o755)) // sshd needs it as root, and only its service makes it
	}
	server := world{rig.New(t), t}
	c := &cable{laptop: laptop, server: server, sshd: sshd, config: filepath.Join(server.Dir, "sshd_config"), keys: filepath.Join(server.Dir, "authorized_keys")}
	hostKey, key := filepath.Join(server.Dir, "key"), filepath.Join(laptop.Dir, "key")
	for _, path := range []string{hostKey, key} {
		laptop.Must(laptop.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path).Run())
	}
	c.authorize("")
	env := ""
	for name, value := range server.Env {
		env += fmt.Sprintf(" %q", name+"="+value)
	}
	server.Write(c.config, fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %s\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\nSetEnv%s\n", hostKey, c.keys, env))
	server.Must(os.MkdirAll(filepath.Join(server.Home, ".local", "bin"), 0o700))
	server.Must(os.Symlink(rig.Binary(), filepath.Join(server.Home, ".local", "bin", "rouse")))

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	laptop.Must(err)
	t.Cleanup(func() { _ = listener.Close(); c.cut() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go c.serve(conn)
		}
	}()
	config, known := filepath.Join(laptop.Dir, "ssh_config"), filepath.Join(laptop.Dir, "known_hosts")
	laptop.Write(known, "far "+server.read(hostKey+".pub"))
	laptop.Write(config, fmt.Sprintf("Host Far\nHostName 127.0.0.1\nPort %d\nHostKeyAlias far\nIdentityFile %s\nIdentitiesOnly yes\nUserKnownHostsFile %s\n",
		listener.Addr().(*net.TCPAddr).Port, key, known))
	// ssh finds its config by the password file, not by HOME. A child writes the wrapper, so that no fork holds it open.
	laptop.Must(laptop.Command("/bin/sh", "-c", `printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$1" "$2" >"$3" && chmod +x "$3"`,
		"sh", ssh, config, filepath.Join(laptop.Bin, "ssh")).Run())
	return c
}

// authorize lets the laptop's key in, with these options.
func (c *cable) authorize(options string) {
	c.server.Write(c.keys, options+" "+c.laptop.read(filepath.Join(c.laptop.Dir, "key.pub")))
}

func (c *cable) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	if c.calls.Add(1); c.away.Load() {
		return
	}
	c.open.Store(conn, true)
	cmd := c.server.Command(c.sshd, "-i", "-f", c.config, "-E", filepath.Join(c.server.Dir, "sshd.log"))
	cmd.Stdin, cmd.Stdout = conn, downlink{c, conn}
	if limit := c.cutUp.Swap(0); limit > 0 {
		cmd.Stdin = io.LimitReader(conn, limit)
	}
	_ = cmd.Run() // it fails when the line is cut
}

type downlink struct {
	*cable
	conn net.Conn
}

func (d downlink) Write(p []byte) (int, error) {
	if d.deaf.Load() {
		return len(p), nil
	}
	return d.conn.Write(p)
}

// cut drops every call.
func (c *cable) cut() {
	for conn := range c.open.Range {
		_ = conn.(net.Conn).Close()
	}
}
