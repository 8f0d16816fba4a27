package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

const sampleProgram = `package main

import "github.com/spf13/cobra"

func main() {
	run := func(*cobra.Command, []string) { panic("no command may run") }
	root := &cobra.Command{Use: "program", CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}}
	create := &cobra.Command{Use: "create", Aliases: []string{"new"}, Run: run}
	root.AddCommand(create, &cobra.Command{Use: "version", Run: run})
	flags := create.Flags()
	flags.String("code", "", "the code")
	flags.StringP("output", "o", "", "the format")
	flags.Int("limit", 0, "most ` + "`links`" + ` to make")
	flags.Duration("timeout", 3e9, "how long to wait,\nat most")
	flags.StringArray("alias", nil, "another ` + "`code`" + `")
	flags.StringSlice("hosts", nil, "the hosts")
	flags.String("dry-run", "none", "what to try")
	flags.Lookup("dry-run").NoOptDefVal = "client"
	flags.String("file", "", "the ` + "`file`" + ` to read")
	flags.Bool("yes", false, "do not ask")
	root.PersistentFlags().String("color", "", "when to use color")
	offer := func(cmd *cobra.Command, flag string, values ...string) {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
	}
	offer(create, "output", "json", "yaml")
	offer(create, "dry-run", "none", "local")
	offer(root, "color", "always", "never")
	cobra.CheckErr(root.Execute())
}`

func TestCommands(t *testing.T) {
	const plugin = "cmd/kubectl-shortlink/main.go"
	g := NewWithT(t)
	module := withDependencies(t, files{"cmd/shortlink/main.go": sampleProgram, plugin: sampleProgram})
	release := module.write(t)
	g.Expect(release.Compile(t.Context())).To(Succeed())

	// Building is slow, so all the edits go into one program.
	var want []string
	for _, edit := range []edit{
		{plugin, `"version"`, `"about"`, "version: the command was removed"},
		{plugin, `"new"`, `"make"`, "create: alias new was removed"},
		{plugin, `"code", ""`, `"slug", ""`, "create --code: the flag was removed"},
		{plugin, `"o"`, `"f"`, "create --output: shorthand changed from -o to -f"},
		{plugin, `Int("limit"`, `Duration("limit"`, "create --limit: type changed from int to duration"},
		{plugin, `3e9`, `5e9`, "create --timeout: default changed from 3s to 5s"},
		{plugin, `StringArray("alias", nil`, `String("alias", ""`, "create --alias: type changed from repeatable string to string"},
		{plugin, `StringSlice(`, `StringArray(`, "create --hosts: type changed from comma-separated list to repeatable string"},
		{plugin, `"client"`, `"server"`, `create --dry-run: implied value changed from "client" to "server"`},
		{plugin, `"json", "yaml"`, `"json"`, "create --output: value yaml was removed"},
		{plugin, `"local"`, `"offline"`, "create --dry-run: value local was removed"},
		{plugin, `"json"`, `"table", "json"`, ""},
		{plugin, "the `file` to read", "`path name` of the input", ""},
		{plugin, `Bool("yes", `, `BoolP("yes", "y", `, ""},
	} {
		module = module.edited(t, edit.path, edit.from, edit.to)
		if edit.want != "" {
			want = append(want, "kubectl-shortlink "+edit.want)
		}
	}
	current := module.edited(t, "cmd/shortlink/main.go", `Bool("yes", false`, `String("yes", ""`).
		edited(t, "cmd/shortlink/main.go", `"always", "never"`, `"always"`).write(t)
	want = append(want, "shortlink create --yes: type changed from bool to string")
	for _, command := range []string{"shortlink", "shortlink create", "shortlink help", "shortlink version"} {
		want = append(want, command+" --color: value never was removed")
	}
	g.Expect(current.Compile(t.Context())).To(Succeed())
	g.Expect(compareCommands(t.Context(), release, current)).To(ConsistOf(want))
}
