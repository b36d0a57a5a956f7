package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"rouse/inbox"
	"rouse/internal/post"
	"rouse/internal/text"
)

const (
	agmsgPage        = 30
	agmsgLongestPage = 2000
	agmsgGap         = time.Second     // between two polls, however busy its database is
	agmsgRecheck     = 3 * time.Second // a write that fell within a poll of ours looks like our own, so ever rarer polls follow
	agmsgMendedIn    = time.Minute     // between polls while it has a problem
	surveyEvery      = 10 * time.Minute
)

// agmsg reads teams' messages through agmsg's own scripts, without marking them as read there.
type agmsg struct {
	*runner
	*installation
	cursor cursor[agmsgPlace]

	writes           int // as counted before the last poll
	quiet            int // polls since someone else last wrote
	polled, due      time.Time
	surveyed         time.Time
	agents           []inbox.Address // that there were then
	teams            []string
	faults, warnings []error
}

type agmsgPlace struct {
	Last    map[string]word `json:"last"`              // each team's newest message
	Waiting []agmsgMessage  `json:"waiting,omitempty"` // for agents that have not been started
}

type agmsgMessage struct {
	ID   word   `json:"id"`
	Team string `json:"team"`
	From string `json:"from"`
	To   string `json:"to"`
	Body string `json:"body"`
}

// agmsgMember is also the form of a team.
type agmsgMember struct {
	Name    string   `json:"name"`
	Types   []string `json:"types"`
	Project string   `json:"project"`
}

type agmsgAddress struct {
	Team string `json:"team"`
	As   string `json:"as"`
	To   string `json:"to"`
}

func (s *agmsg) read(ctx context.Context) error {
	if err := s.cursor.load(s.runner); err != nil {
		return err
	}
	writes, dirs := s.changes()
	s.hub.files.watch(s.wake, dirs...)
	if stirred := writes != s.writes; (stirred || !time.Now().Before(s.due)) && s.waited(s.polled, agmsgGap) {
		s.faults = s.poll(ctx, stirred)
		if s.quiet++; stirred {
			s.quiet = 0
		}
		longest := s.Every.Duration
		if errors.Join(slices.Concat(s.faults, s.warnings)...) != nil {
			longest = min(longest, agmsgMendedIn)
		}
		s.writes, s.polled, s.due = writes, time.Now(), time.Now().Add(post.Backoff(agmsgRecheck, 4, s.quiet, longest))
	}
	if time.Now().Before(s.due) {
		s.lookAt(s.due)
	}
	if s.cursor.attached() {
		s.detail = fmt.Sprintf("watching %d team(s) for what is sent after %s", len(s.teams), s.cursor.Since.Local().Format("2006-01-02 15:04"))
	}
	for _, err := range slices.Concat(s.faults, s.warnings) {
		s.problem(err)
	}
	return s.offerWaiting()
}

func (s *agmsg) poll(ctx context.Context, stirred bool) (faults []error) {
	agents := s.Roster.Addresses()
	survey := time.Since(s.surveyed) > surveyEvery || !stirred && s.warnings != nil || !slices.Equal(agents, s.agents)
	if survey || s.Team == "" || s.teams == nil {
		teams, err := get[agmsgMember](ctx, s.installation)
		if err != nil {
			return []error{err}
		}
		s.teams = nil
		for _, team := range teams {
			if s.Team == "" || strings.EqualFold(team.Name, s.Team) {
				s.teams = append(s.teams, team.Name)
			}
		}
	}
	if s.Team != "" && s.teams == nil {
		faults = append(faults, fmt.Errorf("agmsg has no team %q", s.Team))
	}
	at := agmsgPlace{map[string]word{}, slices.Clone(s.cursor.At.Waiting)}
	maps.Copy(at.Last, s.cursor.At.Last)
	for _, team := range s.teams {
		if err := s.pollTeam(ctx, team, &at); err != nil {
			if faults = append(faults, err); !s.cursor.attached() {
				return faults // its history must be known before anything can be new
			}
		}
	}
	if !s.cursor.attached() || !maps.Equal(at.Last, s.cursor.At.Last) {
		faults = append(faults, s.cursor.move(s.runner, at))
	}
	if survey {
		s.surveyed, s.agents, s.warnings = time.Now(), agents, s.survey(ctx)
	}
	return faults
}

// pollTeam stores what the team has been sent since its last message.
func (s *agmsg) pollTeam(ctx context.Context, team string, at *agmsgPlace) error {
	last := at.Last[team]
	fresh, found, err := s.since(ctx, team, last)
	switch {
	case err != nil || len(fresh) == 0:
		return err
	case !s.cursor.attached():
	case found || last == "":
		return s.take(team, fresh, at)
	default:
		note := "The last message read from team " + team + " is gone from agmsg, so reading starts again from now. Nothing is replayed; its history.sh shows what may have been skipped."
		if err := s.Tell(s.Key()+string(last), s.Key(), note); err != nil {
			return err
		}
	}
	at.Last[team] = fresh[len(fresh)-1].ID
	return nil
}

// since pages back until it finds last, as agmsg has no way forward, and returns what came after it.
func (s *agmsg) since(ctx context.Context, team string, last word) (fresh []agmsgMessage, found bool, err error) {
	for limit, before := agmsgPage, []string(nil); ; limit = min(4*limit, agmsgLongestPage) {
		page, err := get[agmsgMessage](ctx, s.installation, append([]string{team, "messages", "--limit", strconv.Itoa(limit)}, before...)...)
		if err != nil {
			return nil, false, err
		}
		if len(fresh) > 0 && slices.Contains(page, fresh[0]) {
			return nil, false, errors.New("api.sh does not page back with --before-id; upgrade agmsg")
		}
		i := slices.IndexFunc(page, func(m agmsgMessage) bool { return m.ID == last })
		if fresh = slices.Concat(page[i+1:], fresh); i >= 0 || len(page) < limit || !s.cursor.attached() {
			return fresh, i >= 0, nil
		}
		before = []string{"--before-id", string(page[0].ID)}
	}
}

func (s *agmsg) take(team string, fresh []agmsgMessage, at *agmsgPlace) error {
	for _, m := range fresh {
		if m.Team = team; s.serves(m.To) {
			// Later mail does not overtake what is waiting.
			behind := slices.ContainsFunc(at.Waiting, func(w agmsgMessage) bool { return w.To == m.To })
			if to, err := s.Addressee(cmp.Or(s.To, m.To)); err != nil || behind {
				at.Waiting = append(at.Waiting, m)
			} else if err := s.offer(m, to); err != nil {
				return err
			}
		}
		at.Last[team] = m.ID
	}
	return nil
}

// serves reports whether a member's mail is this source's to take.
func (s *agmsg) serves(member string) bool {
	if s.Member != "" {
		return strings.EqualFold(member, s.Member)
	}
	return s.isOurs(member)
}

func (s *agmsg) offer(theirs agmsgMessage, to inbox.Address) error {
	m := s.message("", to, theirs.From, "", theirs.Body)
	// Not from the source's name, so that two sources which cover one member store its mail once.
	m.ID = inbox.IDOf(fmt.Sprintf("agmsg %s %q", to, theirs))
	m.Route = routeTo(s.Key(), agmsgAddress{theirs.Team, theirs.To, theirs.From})
	if err := m.Check(); err != nil {
		return s.Tell(m.ID, s.Key(), text.Brief(fmt.Sprintf("Message %s from %s to %s stays in agmsg: %v.", theirs.ID, theirs.From, theirs.To, err), 500))
	}
	return s.Admit(m)
}

func (s *agmsg) offerWaiting() error {
	var still []agmsgMessage
	for _, m := range s.cursor.At.Waiting {
		if to, err := s.addressee(cmp.Or(s.To, m.To)); err != nil {
			s.problem(err)
			still = append(still, m)
		} else if err := s.offer(m, to); err != nil {
			return err
		}
	}
	if len(still) == len(s.cursor.At.Waiting) {
		return nil
	}
	return s.cursor.move(s.runner, agmsgPlace{s.cursor.At.Last, still})
}

// survey finds the members to whom agmsg also delivers by itself, since it still counts what we take as unread.
func (s *agmsg) survey(ctx context.Context) (warnings []error) {
	for _, team := range s.teams {
		members, err := get[agmsgMember](ctx, s.installation, team, "members")
		if err != nil {
			return []error{err}
		}
		members = slices.DeleteFunc(members, func(m agmsgMember) bool { return !s.serves(m.Name) })
		if len(members) == 0 && s.Team != "" && s.Member != "" {
			warnings = append(warnings, fmt.Errorf("team %s has no member %q", team, s.Member))
		}
		for _, member := range members {
			for _, cli := range member.Types {
				out, err := s.query(ctx, "delivery.sh", "status", cli, member.Project)
				_, rest, _ := strings.Cut(string(out), "mode: ")
				if mode := append(strings.Fields(rest), "off")[0]; err == nil && mode != "off" {
					err = fmt.Errorf("agmsg also delivers to %s (mode %s), which doubles its mail and bypasses approval; run: %s/scripts/delivery.sh set off %s %s",
						member.Name, mode, text.Shell(s.dir), text.Shell(cli), text.Shell(member.Project))
				}
				if err != nil {
					warnings = append(warnings, err)
				}
			}
		}
	}
	return warnings
}

func (s *agmsg) reply(ctx context.Context, m *inbox.Message) error {
	back, err := addressOf[agmsgAddress](m)
	if err != nil {
		return err
	}
	_, err = s.script(ctx, "send.sh", back.Team, back.As, back.To, text.Clean(m.Body))
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w; %w", err, post.ErrUnsure)
	}
	return err
}
