package profiles

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"rouse/internal/text"
)

const oddRouse = `/opt/my "tools"/it's\a+b/rouse`

// commandOf returns the command line of a fresh launch, with a HOME that holds an empty program of the CLI's name.
func commandOf(t *testing.T, cli, home string, env ...string) []string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(home, cli), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	launch := Launch{Env: append(env, "HOME="+home, "PATH="+home), Dir: home, Rouse: oddRouse, Intro: "hello", Files: filepath.Join(home, `gr"ants`)}
	argv, err := bundledProfile(t, cli).Command(t.Context(), launch)
	if err != nil {
		t.Fatal(err)
	}
	return argv
}

func TestAGrantedFileAddsToTheUsersPolicies(t *testing.T) {
	home := t.TempDir()
	argv := commandOf(t, "gemini", home)
	if len(argv) != 3 || argv[1] != "--policy="+home+"/.gemini/policies" {
		t.Fatalf("%q", argv)
	}
	data, _ := os.ReadFile(strings.TrimPrefix(argv[2], "--policy="))
	var policy struct {
		Rule []struct {
			CommandPrefix []string
			CommandRegex  string
		}
	}
	if err := toml.Unmarshal(data, &policy); err != nil {
		t.Fatal(err)
	}
	reply := text.Shell(oddRouse) + " reply"
	asJSON := inString(reply) + ` id - <<'ROUSE_END'\nhi\nROUSE_END`
	if !slices.Contains(policy.Rule[0].CommandPrefix, reply) || !regexp.MustCompile("^"+policy.Rule[1].CommandRegex).MatchString(asJSON) {
		t.Errorf("the policy does not allow %s:\n%s", reply, data)
	}
	write(t, filepath.Join(home, ".gemini/settings.json"), "// mine\n{\"policyPaths\": [\"/strict\"]}")
	if argv := commandOf(t, "gemini", home); len(argv) != 1 {
		t.Errorf("%q would replace the user's policyPaths", argv)
	}
}

func TestAGrantedVariableNeverReplacesTheUsers(t *testing.T) {
	home := t.TempDir()
	argv := commandOf(t, "opencode", home)
	var permissions map[string]map[string]string
	var config struct{ Instructions []string }
	if len(argv) != 4 || json.Unmarshal([]byte(strings.TrimPrefix(argv[1], "OPENCODE_PERMISSION=")), &permissions) != nil ||
		json.Unmarshal([]byte(strings.TrimPrefix(argv[2], "OPENCODE_CONFIG_CONTENT=")), &config) != nil {
		t.Fatalf("%q", argv)
	}
	if intro, _ := os.ReadFile(config.Instructions[0]); string(intro) != "hello" || permissions["bas?"][text.Shell(oddRouse)+" reply *"] != "allow" {
		t.Errorf("intro %q, permissions %q", intro, permissions)
	}
	if argv := commandOf(t, "opencode", home, `OPENCODE_PERMISSION={"bash":"deny"}`, "OPENCODE_CONFIG_CONTENT={}"); len(argv) != 1 {
		t.Errorf("%q", argv)
	}
}
