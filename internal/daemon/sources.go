package daemon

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
