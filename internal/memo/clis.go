package memo

import (
	_ "embed"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed clis.toml
var clisTOML []byte

// cli is one entry of clis.toml, which explains the fields.
type cli struct {
	Name        string `toml:"name"`
	HookFile    string `toml:"hook_file"`
	TurnField   string `toml:"turn_field"`
	LaunchEnv   string `toml:"launch_env"`
	WorktreeDir string `toml:"worktree_dir"`
	Trust       string `toml:"trust"`
}

var clis = sync.OnceValue(func() []cli {
	var file struct {
		CLI []cli `toml:"cli"`
	}
	if err := toml.Unmarshal(clisTOML, &file); err != nil {
		panic("memo: bundled clis.toml: " + err.Error())
	}
	return file.CLI
})
