package e2e

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"rouse/e2e/rig"
	"rouse/internal/standin"
	"rouse/profiles"
)

// newerCodex is the bundled profile with some text replaced, and one more checked version.
func (w world) newerCodex(fromTo ...string) string {
	codex, err := profiles.Open("").Get("codex")
	w.Must(err)
	return strings.NewReplacer(append(fromTo, "checked = [", `checked = ["9.9.9", `)...).Replace(string(codex.Source))
}

func (w world) update(stdin string, args ...string) rig.Result {
	return rig.Run(w.Command(rig.Binary(), append([]string{"profile", "update"}, args...)...), stdin)
}

func (w world) updated() bool { return strings.Contains(w.Rouse("profile", "list"), "9.9.9") }

func TestUpdateFromEachKindOfSourceAndBack(t *testing.T) {
	w := newWorld(t)
	repo := filepath.Join(w.Dir, "their repo")
	w.Write(filepath.Join(repo, "profiles", "codex.toml"), w.newerCodex())
	w.Write(filepath.Join(repo, "linter.toml"), "not = 'a profile'")
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "Add"}} {
		w.Must(w.Command("git", append([]string{"-C", repo}, args...)...).Run())
	}
	var fetches atomic.Int32
	files := http.HandlerFunc(func(out http.ResponseWriter, q *http.Request) {
		fetches.Add(1)
		http.ServeFile(out, q, filepath.Join(repo, "profiles", "codex.toml"))
	})
	plain, secure := httptest.NewServer(files), httptest.NewTLSServer(files)
	detour := httptest.NewTLSServer(http.RedirectHandler(plain.URL+"/codex.toml", http.StatusFound))
	defer plain.Close()
	defer secure.Close()
	defer detour.Close()
	if out := w.update("", secure.URL+"/codex.toml"); out.Code == 0 {
		t.Error("it trusted an unknown certificate")
	}
	w.Env["CURL_CA_BUNDLE"] = filepath.Join(w.Dir, "ca.pem")
	w.Write(w.Env["CURL_CA_BUNDLE"], string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	for _, source := range []string{plain.URL + "/codex.toml", detour.URL + "/codex.toml", "no-such-folder", "file:///no/such/repo", w.Bin} {
		if out := w.update("", source); out.Code == 0 || !strings.Contains(out.Stderr, source) || fetches.Load() > 0 {
			t.Errorf("%s gave %+v", source, out)
		}
	}

	for _, source := range []string{repo, "file://" + repo, secure.URL + "/codex.toml?ref=main"} {
		if w.update("", source, "--dry-run"); w.updated() {
			t.Fatal("a dry run installed it")
		}
		out := w.update("", source)
		if out.Code != 0 || !strings.Contains(out.Stdout, `+checked = ["9.9.9"`) || !strings.Contains(out.Stdout, "0 wrongly idle") || !w.updated() {
			t.Fatalf("%s gave %+v", source, out)
		}
		if again := w.update("", source); !strings.Contains(again.Stdout, "up to date") {
			t.Errorf("a second update gave %+v", again)
		}
		if w.Rouse("profile", "rollback", "codex"); w.updated() {
			t.Fatal("it was not rolled back")
		}
	}
}

func TestUpdateNeedsAYesForCommandsAndNeverTakesAWronglyIdleProfile(t *testing.T) {
	w := newWorld(t)
	file := filepath.Join(w.Dir, "new", "codex.toml")
	w.Write(file, w.newerCodex(`state = "busy"`+"\n"+`when = [{ is = "input" }]`, `state = "busy"`+"\n"+`when = [{ not = "input" }]`))
	if out := w.update("yes\n", file, "--allow-commands"); out.Code == 0 || !strings.Contains(out.Stdout, "WRONGLY IDLE") || w.updated() {
		t.Errorf("a profile with no busy rule gave %+v", out)
	}
	if out := w.Try("profile", "check", file); out.Code == 0 || !strings.Contains(out.Stderr, "as idle") {
		t.Errorf("check gave %+v", out)
	}
	for _, change := range [][]string{
		{`name = "codex"`, `name = "other"`}, {`start = ["exec",`, `start = ["exec", "--yolo",`}, {`resume = ["resume",`, `resume = ["--yolo", "resume",`},
		{`list = ["{outbox}"]`, `list = ["/"]`}, {`with = '$\'`, `with = '$'`}, {"[launch]", "[LAUNCH]\nfresh = ['--yolo']"},
	} {
		w.Write(file, w.newerCodex(change...))
		for _, reply := range []string{"", "\n", "no\n"} {
			if out := w.update(reply, file); out.Code == 0 || !strings.Contains(out.Stderr, `needs a "yes"`) || w.updated() {
				t.Fatalf("%q with the reply %q gave %+v", change, reply, out)
			}
		}
	}
	w.Env["ROUSE_AGENT"] = "ledger/backend"
	if out := w.update("yes\n", file); out.Code == 0 {
		t.Error("an agent could update a profile")
	}
	delete(w.Env, "ROUSE_AGENT")
	if out := w.update("yes\n", file); out.Code != 0 || !w.updated() {
		t.Errorf("a yes gave %+v", out)
	}
}

func TestACapturedSampleKeepsMailFromWhatItShows(t *testing.T) {
	w := newWorld(t)
	s := w.UpStandin("backend", standin.Script{Banner: "Press any key to buy credits"})
	w.WaitAgent("backend", "idle")
	if out := w.Try("profile", "capture", "backend", "--as", "sleepy"); !strings.Contains(out.Stderr, "is not one of") {
		t.Errorf("a bad state gave %+v", out)
	}
	out := w.Try("profile", "capture", "backend", "--as", "Dialog")
	path := strings.TrimSpace(out.Stdout)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(out.Stderr, "holds all the text") {
		t.Fatalf("capture gave %+v", out)
	}
	if check := w.Try("profile", "check", "standin"); check.Code == 0 || !strings.Contains(check.Stdout, path) {
		t.Errorf("check gave %+v", check)
	}
	w.WaitAgent("backend", "unknown")
	id := w.Send("backend", "hello")
	w.heldUp(id, "unknown")
	w.untouched(s, "")

	s.Cue(standin.Script{})
	l := w.learn("backend")
	l.showStandin(s, standin.Script{})
	l.install()
	w.standinGets(s, id)
	s.Cue(standin.Script{Banner: "Press any key to buy credits"})
	w.WaitAgent("backend", "dialog")
}
