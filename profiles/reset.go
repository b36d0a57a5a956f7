package profiles

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"rouse/screen"
)

// A time of day this far behind is taken as past, not as tomorrow's: trying too early costs one request,
// and waiting a day too long costs the night.
const recentlyPast = 6 * time.Hour

type limitSpec struct {
	Reset     pattern     `toml:"reset"`
	Continues []condition `toml:"continues"`
	Error     pattern     `toml:"error"`
}

var (
	clockTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:([a-z]{3})[a-z]* (\d{1,2})(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` +
			`(\d{1,2})(?::(\d\d))? ?([ap]m)?(?: \(([\w/+ -]+)\))?`)
	})
	timeSpan = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(\d{1,3}) ?d[a-z]*,? ?)?(?:(\d{1,3}) ?h[a-z]*,? ?)?(?:(\d{1,4}) ?m[a-z]*,? ?)?(?:(\d{1,5}) ?s)?`)
	})
)

// ResetAt returns when the usage limit of the last turn ends, if the screen says. The time may have passed.
func (p *Profile) ResetAt(s *screen.Screen, now time.Time) (time.Time, bool) {
	v := p.view(s)
	for _, r := range []region{"turn", "below"} {
		if at, ok := p.ResetIn(v.text(r), now); ok {
			return at, true
		}
	}
	return time.Time{}, false
}

// ResetIn is ResetAt for the text of an error, from a transcript or a one-shot.
func (p *Profile) ResetIn(text string, now time.Time) (time.Time, bool) {
	when := p.spec.Limit.Reset.group(oneLine(text))
	if m := timeSpan().FindStringSubmatch(when); m[0] != "" {
		for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
			now = now.Add(time.Duration(number(m[i+1])) * unit)
		}
		return now, true
	}
	return parseClock(when, now)
}

// ContinuesItself reports whether the CLI has scheduled its own continue for when the limit ends.
func (p *Profile) ContinuesItself(s *screen.Screen) bool {
	return p.view(s).any(p.spec.Limit.Continues)
}

// parseClock reads forms such as "5pm (UTC)", "17:05" and "Jan 5th, 2027 5:19 PM".
func parseClock(text string, now time.Time) (time.Time, bool) {
	m := clockTime().FindStringSubmatch(text)
	if m == nil || m[5]+m[6] == "" || number(m[4]) > 23 || number(m[5]) > 59 {
		return time.Time{}, false
	}
	if zone, err := time.LoadLocation(strings.ReplaceAll(m[7], " ", "")); m[7] != "" && err == nil {
		now = now.In(zone)
	}
	hour := number(m[4])
	switch strings.ToLower(m[6]) {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, hour, number(m[5]), 0, 0, now.Location())
	}
	if m[1] == "" {
		at := on(now.Year(), now.Month(), now.Day()-1)
		for at.Before(now.Add(-recentlyPast)) {
			at = at.AddDate(0, 0, 1)
		}
		return at, true
	}
	month, err := time.Parse("Jan", m[1])
	if err != nil {
		return time.Time{}, false
	}
	if m[3] != "" {
		return on(number(m[3]), month.Month(), number(m[2])), true
	}
	at := on(now.Year()-1, month.Month(), number(m[2]))
	for at.Before(now.AddDate(0, -6, 0)) {
		at = at.AddDate(1, 0, 0)
	}
	return at, true
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
