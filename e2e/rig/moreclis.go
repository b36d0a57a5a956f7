package rig

import (
	"fmt"
	"os"
	"path/filepath"
)

// MoreCLIs names the other CLIs with a bundled profile. They are slow to start, so only their own tests run them.
func MoreCLIs() []string { return []string{"gemini", "opencode"} }

// AllCLIs is RealCLIs and MoreCLIs.
func AllCLIs() []string { return append(RealCLIs(), MoreCLIs()...) }

// configureMore points one of MoreCLIs at the mock. It leaves settings that a test has written.
func (r *Rig) configureMore(cli string) {
	r.t.Helper()
	var path, settings string
	switch cli {
	case "gemini":
		r.Env["GEMINI_API_KEY"], r.Env["GOOGLE_GEMINI_BASE_URL"] = dummyKey, r.Model.URL
		path, settings = ".gemini/settings.json", `{
			"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy": {"usageStatisticsEnabled": false}, "model": {"name": "gemini-2.5-flash"}}`
	case "opencode":
		r.Env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
		path, settings = ".config/opencode/opencode.json", fmt.Sprintf(`{
			"autoupdate": false, "model": "anthropic/claude-sonnet-4-5", "permission": {"bash": "ask"},
			"provider": {"anthropic": {"options": {"baseURL": "%s/v1", "apiKey": %q}}}}`, r.Model.URL, dummyKey)
	default:
		return
	}
	path = filepath.Join(r.Home, path)
	if _, err := os.Stat(path); err != nil {
		r.Write(path, settings)
	}
}
