package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"rouse/e2e/mock"
)

// Claude Code knows an approved key by its last 20 characters, so this is exactly that long.
const dummyKey = "dummy-key-for-a-mock"

// RealCLIs names the CLIs that scripts/test installs.
func RealCLIs() []string { return []string{"claude", "codex"} }

func pinned(cli string) string {
	return filepath.Join(Repo(), ".cache", "clis", "node_modules", ".bin", cli)
}

func (r *Rig) linkCLIs() {
	r.t.Helper()
	for _, cli := range AllCLIs() {
		r.link(pinned(cli))
	}
	if node, err := exec.LookPath("node"); err == nil {
		r.link(node)
	}
}

// CLI returns the path of a pinned CLI, one of RealCLIs or MoreCLIs. If it is missing, the test
// skips, or fails when CI is set.
func (r *Rig) CLI(cli string) string {
	r.t.Helper()
	need(r.t, "node")
	need(r.t, pinned(cli))
	r.configureMore(cli)
	return filepath.Join(r.Bin, cli)
}

// NewProject makes another git repository that both CLIs trust. It rewrites their config files.
func (r *Rig) NewProject(name string) string {
	r.t.Helper()
	dir := filepath.Join(r.Dir, "src", name)
	r.Must(os.MkdirAll(dir, 0o700))
	r.output(r.Command(need(r.t, "git"), "init", "--quiet", dir), "")
	r.trusted = append(r.trusted, dir)
	r.configureClaude()
	r.configureCodex()
	return dir
}

func (r *Rig) configureClaude() {
	r.t.Helper()
	projects := map[string]map[string]bool{}
	for _, dir := range r.trusted {
		projects[dir] = map[string]bool{"hasTrustDialogAccepted": true}
	}
	trust, err := json.Marshal(projects)
	r.Must(err)
	r.Write(filepath.Join(r.Home, ".claude.json"), fmt.Sprintf(
		`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":[%q]},"projects":%s}`, dummyKey, trust))
}

func (r *Rig) configureCodex() {
	r.t.Helper()
	var config strings.Builder
	fmt.Fprintf(&config, `model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
`, r.Model.URL)
	for _, dir := range r.trusted {
		fmt.Fprintf(&config, "\n[projects.%q]\ntrust_level = \"trusted\"\n", dir)
	}
	r.Write(filepath.Join(r.Home, ".codex", "config.toml"), config.String())
}

// WaitPrompt waits until the model is sent a prompt that holds text, and returns the first.
func (r *Rig) WaitPrompt(text string) mock.Request {
	r.t.Helper()
	r.Until(fmt.Sprintf("the model to be sent %.80q", text), func() bool { return len(r.Model.Prompts(text)) > 0 })
	return r.Model.Prompts(text)[0]
}

// WaitToolResult waits until the model is sent a tool's output that holds text, and returns it.
func (r *Rig) WaitToolResult(text string) (result string) {
	r.t.Helper()
	r.Until(fmt.Sprintf("a tool to return %q", text), func() bool {
		for _, request := range r.Model.Requests() {
			for _, result = range request.ToolResults {
				if strings.Contains(result, text) {
					return true
				}
			}
		}
		return false
	})
	return result
}
