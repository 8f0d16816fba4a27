package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shortlink-operator/shortlink/hack/released"
)

// command is what a program says of one of its commands.
type command struct {
	aliases []string
	// flags are by long name, and include the inherited ones.
	flags map[string]flag
}

type flag struct {
	shorthand    string
	valueType    string
	defaultValue string
	// impliedValue is what the flag means when it is given without a value, as in --dry-run.
	impliedValue string
	// values are what shell completion offers for the flag, such as json and yaml for --output.
	values []string
}

// compareCommands asks the built programs for their commands and flags, so it does not matter where
// in the source those are defined.
func compareCommands(ctx context.Context, release, current released.Tree) (problems, error) {
	var found problems
	for _, program := range []func(released.Tree) string{released.Tree.Server, released.Tree.Plugin} {
		before, after, err := readBoth(program(release), program(current), func(path string) (map[string]command, error) {
			reader := commandReader{program: path, commands: map[string]command{}, valueTypes: map[string]string{}}
			return reader.commands, reader.read(ctx, nil)
		})
		if err != nil {
			return nil, err
		}
		found = append(found, diffCommands(before, after)...)
	}
	return found, nil
}

func diffCommands(before, after map[string]command) problems {
	var found problems
	for name, old := range before {
		now, exists := after[name]
		if !exists {
			found.add(name, "the command was removed")
			continue
		}
		found.addRemoved(name, "alias", old.aliases, now.aliases)
		for flagName, oldFlag := range old.flags {
			subject := name + " --" + flagName
			newFlag, exists := now.flags[flagName]
			if !exists {
				found.add(subject, "the flag was removed")
				continue
			}
			found.addIfChanged(subject, "type", oldFlag.valueType, newFlag.valueType)
			found.addIfChanged(subject, "default", oldFlag.defaultValue, newFlag.defaultValue)
			found.addIfChanged(subject, "implied value", oldFlag.impliedValue, newFlag.impliedValue)
			found.addRemoved(subject, "value", oldFlag.values, newFlag.values)
			if oldFlag.shorthand != "" {
				found.addIfChanged(subject, "shorthand", oldFlag.shorthand, newFlag.shorthand)
			}
		}
	}
	return found
}

// These match the parts of cobra's help.
var (
	subcommandsSection = regexp.MustCompile(`(?m)^\S.*Commands:\n((?:  .*\n)+)`)
	aliasesSection     = regexp.MustCompile(`(?m)^Aliases:\n  (.*)`)
	flagsSection       = regexp.MustCompile(`(?m)^(Global )?Flags:\n((?: .*\n)+)`)
	// flagEntry captures the shorthand, the name, the implied value and the description, which may have several lines.
	flagEntry    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )--([\w.-]+)(?: [^\s\[]+)*(?:\[=(.*?)\])?  +(.*(?:\n {8}.*)*)`)
	defaultValue = regexp.MustCompile(`(?s).*\(default (.*)\)$`)
)

// commandReader collects the commands of one program. It only ever asks for help or for
// completions, so no command runs.
type commandReader struct {
	program string
	// commands are by their full name, such as "shortlink api".
	commands map[string]command
	// valueTypes caches the types by the flag's help, since many commands inherit the same flags.
	valueTypes map[string]string
}

// read adds a command and all those below it.
func (r commandReader) read(ctx context.Context, path []string) error {
	help, err := r.run(ctx, path, "--help")
	if err != nil {
		return err
	}
	var found command
	if match := aliasesSection.FindStringSubmatch(help); match != nil {
		found.aliases = strings.Split(match[1], ", ")[1:] // The first is the command's own name.
	}
	if found.flags, err = r.readFlags(ctx, path, help); err != nil {
		return err
	}
	r.commands[r.fullName(path)] = found

	for _, section := range subcommandsSection.FindAllStringSubmatch(help, -1) {
		for line := range strings.Lines(section[1]) {
			if err := r.read(ctx, append(slices.Clone(path), strings.Fields(line)[0])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r commandReader) fullName(path []string) string {
	return strings.Join(append([]string{filepath.Base(r.program)}, path...), " ")
}

func (r commandReader) readFlags(ctx context.Context, path []string, help string) (map[string]flag, error) {
	flags := map[string]flag{}
	for _, section := range flagsSection.FindAllStringSubmatch(help, -1) {
		for _, entry := range flagEntry.FindAllStringSubmatch(section[2], -1) {
			name, cacheKey := entry[2], strings.Join(strings.Fields(entry[0]), " ")
			if r.valueTypes[cacheKey] == "" {
				r.valueTypes[cacheKey] = r.valueType(ctx, path, name)
			}
			found := flag{shorthand: entry[1], valueType: r.valueTypes[cacheKey], impliedValue: entry[3]}
			if match := defaultValue.FindStringSubmatch(entry[4]); match != nil {
				found.defaultValue = match[1]
			}
			var err error
			if inherited := section[1] != ""; inherited {
				found.values = r.commands[r.fullName(path[:len(path)-1])].flags[name].values
			} else if found.values, err = r.offeredValues(ctx, path, name); err != nil {
				return nil, err
			}
			flags[name] = found
		}
	}
	if flags["help"].valueType != "bool" { // Every command has this flag, so it shows whether reading works.
		return nil, fmt.Errorf("cannot read the flags of %s %v: this check needs cobra's default help and flag errors", r.program, path)
	}
	return flags, r.markRepeatable(ctx, path, flags)
}

// offeredValues returns the values that shell completion offers for a flag.
func (r commandReader) offeredValues(ctx context.Context, path []string, name string) ([]string, error) {
	output, err := r.run(ctx, append([]string{"__completeNoDesc"}, path...), "--"+name+"=")
	// Each value is on a line. The last line is an instruction for the shell, such as ":4".
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return lines[:len(lines)-1], err
}

const stringType = "string"

// parseErrors maps a part of each of pflag's parse errors to the type that produces it.
var parseErrors = []struct{ text, valueType string }{
	{"ParseBool", "bool"},
	{"ParseInt", "int"},
	{"ParseUint", "uint"},
	{"ParseFloat", "float"},
	{"duration", "duration"},
	{"key=value", "key=value pairs"},
	{"quoted-field", "comma-separated list"},
}

// valueType finds a flag's type from the way that it refuses a lone quotation mark, which only a
// string accepts. The help cannot tell, because it often shows a word such as "address" instead.
func (r commandReader) valueType(ctx context.Context, path []string, name string) string {
	_, err := r.run(ctx, path, "--"+name+`="`, "--help")
	if err == nil {
		return stringType
	}
	_, cause, _ := strings.Cut(err.Error(), `" flag: `)
	cause, _, _ = strings.Cut(cause, "\n")
	for _, known := range parseErrors {
		if strings.Contains(cause, known.text) {
			return known.valueType
		}
	}
	return "custom"
}

// markRepeatable tells the string flags that collect several values from those that keep the last
// one. Shell completion offers only the first kind again once they have been given.
func (r commandReader) markRepeatable(ctx context.Context, path []string, flags map[string]flag) error {
	var args []string
	for name, found := range flags {
		if found.valueType == stringType {
			args = append(args, "--"+name+"=x")
		}
	}
	offered, err := r.run(ctx, append([]string{"__completeNoDesc"}, path...), append(args, "--")...)
	for name, found := range flags {
		if found.valueType == stringType && slices.Contains(strings.Fields(offered), "--"+name) {
			found.valueType = "repeatable string"
			flags[name] = found
		}
	}
	return err
}

// run returns the program's standard output, or an error that includes its standard error.
func (r commandReader) run(ctx context.Context, path []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, r.program, slices.Concat(path, args)...)
	// Some defaults depend on the environment, so it is fixed. KUBECONFIG names a folder, which cannot
	// be read as a file, so the completion of a flag such as --namespace gives up before it connects.
	// With no kubeconfig at all, it would try localhost:8080.
	cmd.Env = []string{"HOME=/nonexistent", "KUBECONFIG=/"}
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return string(output), err
}
