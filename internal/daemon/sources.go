package daemon

import (
	"slices"

	"rouse/inbox/source"
	"rouse/internal/config"
	"rouse/session"
)

// awaitAttach waits until a new daemon's sources know their history, so that what a script writes next is new mail.
func awaitAttach(host *session.Host) {
	for _, s := range host.Settings().Sources {
		attached := func() bool {
			return slices.ContainsFunc(Published(host.Dirs).Sources, func(r source.Report) bool { return r.Name == s.Key() })
		}
		if (s.Kind == config.Markdown || s.Kind == config.Agmsg) && !await(startTime, attached) {
			return
		}
	}
}

// sourcesChanged publishes how the sources are doing, and makes their problems the daemon's.
func (d *daemon) sourcesChanged() {
	d.change(func() bool {
		var problems []string
		for _, report := range d.sources.Reports() {
			for _, problem := range report.Problems {
				problems = append(problems, "source "+report.Name+": "+problem)
			}
		}
		d.problems["sources"] = problems
		return true
	})
}
