package main

import "testing"

func TestMetrics(t *testing.T) {
	const counter, removed = "counter/counter.go", "metric shortlink_clicks_total was removed"
	module := withDependencies(t, files{
		"cmd/shortlink/main.go": `package main; import (_ "example.test/m/counter"; _ "example.test/m/store"); func main() {}`,
		counter: `package counter; import "` + prometheusPackage + `"
			var _ = prometheus.CounterOpts{Name: "shortlink_clicks_total"}`,
		"counter/counter_test.go": `package counter; const _ = "shortlink_clicks_total"`,
		"store/store.go":          `package store; import _ "` + prometheusPackage + `"; const _ = "shortlink_batches"`,
	})
	testEdits(t, compareMetrics, module, map[string]edit{
		"a new metric":                     {counter, "var _", `const _ = "shortlink_other"; var _`, ""},
		"a name that only a test has":      {counter, "clicks_total", "visits_total", removed},
		"a name that only a comment has":   {counter, `Name: "shortlink_clicks_total"`, `/* "shortlink_clicks_total" */`, removed},
		"a package that is no longer used": {"cmd/shortlink/main.go", `_ "example.test/m/counter";`, "", removed},
	})
}
