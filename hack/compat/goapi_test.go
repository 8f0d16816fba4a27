package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

var sampleModule = files{
	"go.mod": "module example.test/m\ngo 1.26\n",
	"index/index.go": `package index
type Match struct{ Code string }
func (Match) Equal(Match) bool { return true }
const Limit = 1
func Lookup(path string) Match { return Match{} }`,
	"server/server.go":            `package server; import "example.test/m/index"; func Answer(index.Match) {}`,
	"internal/resolve/resolve.go": `package resolve; type Result struct{ Code string }; func (Result) Equal(Result) bool { return true }`,
	"hack/tool/tool.go":           `package tool; func Run() {}`,
}

func TestGoAPI(t *testing.T) {
	const index = "index/index.go"
	testEdits(t, compareGoAPI, sampleModule, map[string]edit{
		"a new name":             {index, "const Limit", "const Other = 2\nconst Limit", ""},
		"a change under hack":    {"hack/tool/tool.go", "Run", "Start", ""},
		"a change in internal":   {"internal/resolve/resolve.go", "Code", "Key", ""},
		"a renamed function":     {index, "Lookup", "Find", "m/index: Lookup: removed"},
		"a changed parameter":    {index, "path string", "path []byte", "Lookup: changed from func(string) Match to func([]byte) Match"},
		"a changed constant":     {index, "= 1", "= 2", "Limit: value changed from 1 to 2"},
		"a package that is gone": {"server/server.go", "package server", "package main", "m/server: the package was removed"},
	})
}

func TestATypeThatBecameAnAliasIsComparedMemberByMember(t *testing.T) {
	g, release := NewWithT(t), sampleModule.write(t)
	moved := sampleModule.edited(t, "index/index.go", "type Match struct{ Code string }\nfunc (Match) Equal(Match) bool { return true }",
		"import \"example.test/m/internal/resolve\"\ntype Match = resolve.Result")
	g.Expect(compareGoAPI(t.Context(), release, moved.write(t))).To(BeEmpty())

	broken := moved.edited(t, "internal/resolve/resolve.go", "Code", "Key").edited(t, "internal/resolve/resolve.go", "Equal", "Same")
	g.Expect(compareGoAPI(t.Context(), release, broken.write(t))).To(ConsistOf(
		HaveSuffix("Match.Code: removed"), HaveSuffix("Match.Equal: removed")))
}
