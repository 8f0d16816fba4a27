package block

import (
	"fmt"
	"io"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli/lookup"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// maxListed is how many of the links that a block stops are shown.
const maxListed = 100

func appendOnce[T comparable](list []T, entry T) []T {
	if slices.Contains(list, entry) {
		return list
	}
	return append(list, entry)
}

func parseTargetFlag(text string) (entry string, err error) {
	url, err := target.Parse(text)
	if err != nil {
		return "", fmt.Errorf("--target %.100q %w", text, err)
	}
	if strings.Contains(url.Host, "*") {
		return "", fmt.Errorf("--target %.100q has a * in its host: write one host, or use --host", text)
	}
	if address, _, _ := strings.Cut(url.Location, "?"); strings.Contains(strings.TrimSuffix(address, "/*"), "*") {
		return "", fmt.Errorf("--target %.100q has a * that is no wildcard: end the path in /* to cover all below it, or write %%2A for the character", text)
	}
	return url.Location, nil
}

// addLink adds to a block the code that was looked up, and the other codes and the targets of its link.
func addLink(spec *v1.LinkBlockSpec, found *lookup.Expansion, links []v1.ShortLink) error {
	if found.Namespace == "" && cli.StartsLikeHost(found.Code) {
		return fmt.Errorf("no link has the code %.140q: write a short URL with its https://, or give a target with --target or --host", found.Code)
	}
	if err := code.Validate(found.Code, v1.MatchExact); err != nil {
		return err
	}
	spec.Codes = append(spec.Codes, v1.BlockedCode{Domain: found.Domain, Code: found.Code})
	i := slices.IndexFunc(links, func(link v1.ShortLink) bool { return link.Namespace == found.Namespace && link.Name == found.Name })
	// A link that has given the code up may be innocent of what was reported.
	if i < 0 || links[i].Spec.Domain != found.Domain || !code.Contains(links[i].Status.Codes(), found.Code, v1.MatchIgnoreCase) {
		return nil
	}
	for _, c := range links[i].Status.Codes() {
		spec.Codes = appendOnce(spec.Codes, v1.BlockedCode{Domain: found.Domain, Code: c})
	}
	if parsed, _ := route.Of(&links[i]); parsed != nil {
		for _, url := range parsed.Targets() {
			addTarget(spec, url)
		}
	}
	// The reported URL may have a subpath, and so lead to a page that no entry for a template covers.
	if visited, err := target.Parse(found.Location); err == nil && block.NewSet([]*v1.LinkBlock{{Spec: *spec}}).Target(&visited) == nil {
		addTarget(spec, &visited)
	}
	return nil
}

// addTarget adds the entry for a target, unless the CRD would refuse it, which must not keep the rest from
// being blocked. A long one is still covered without its query.
func addTarget(spec *v1.LinkBlockSpec, url *target.URL) {
	entry := block.EntryFor(url)
	if len(entry) > v1.MaxTargetLength {
		entry, _, _ = strings.Cut(entry, "?")
	}
	if len(entry) <= v1.MaxTargetLength && !strings.Contains(url.Host, "*") && len(spec.TargetURLs) < v1.MaxBlockEntries {
		spec.TargetURLs = appendOnce(spec.TargetURLs, entry)
	}
}

// limitOf says what an entry of targetURLs leaves open, if that is easy to overlook.
func limitOf(entry string) string {
	switch {
	case strings.Contains(entry, target.Placeholder):
		return "stops only this template: add --host to stop every page there"
	case strings.Contains(entry, "?"):
		return "stops only URLs with all these parameters: add --target with fewer to stop more"
	}
	return ""
}

// stoppedTarget returns the target of a link that a block covers, or its main target if it covers none.
func stoppedTarget(blocks *block.Set, link *v1.ShortLink, parsed *route.Route) string {
	if parsed != nil {
		for _, url := range parsed.Targets() {
			if blocks.Target(url) != nil {
				return url.Location
			}
		}
	}
	return link.Target()
}

// describe writes a block's entries and the links that it stops, and returns how many those are.
func describe(out io.Writer, object *v1.LinkBlock, domains map[string]*route.Domain, links []v1.ShortLink) (stopped int, err error) {
	entries := [][]string{{"BLOCKS", "ENTRY"}}
	for _, entry := range object.Spec.Codes {
		entries = append(entries, []string{"code", entry.Code + " in domain " + entry.Domain})
	}
	for _, entry := range object.Spec.TargetHosts {
		entries = append(entries, []string{"host", entry})
	}
	for _, entry := range object.Spec.TargetURLs {
		entries = append(entries, []string{"target", entry})
	}
	if err := cli.PrintTable(out, entries); err != nil {
		return 0, err
	}
	for _, entry := range object.Spec.TargetURLs {
		if limit := limitOf(entry); limit != "" {
			fmt.Fprintf(out, "Note: %.200s %s.\n", entry, limit)
		}
	}

	rows, blocks := [][]string{{"STOPS", "URL", "TARGET"}}, block.NewSet([]*v1.LinkBlock{object})
	for i := range links {
		link := &links[i]
		parsed, _ := route.Of(link)
		if domain := domains[link.Spec.Domain]; domain == nil || resolve.BlockOfLink(blocks, domain, parsed, link.Status.Codes()) == nil {
			continue
		}
		if stopped++; stopped <= maxListed {
			rows = append(rows, []string{link.Namespace + "/" + link.Name, link.Status.URL, fmt.Sprintf("%.200s", stoppedTarget(blocks, link, parsed))})
		}
	}
	switch fmt.Fprintln(out); {
	case stopped == 0:
		fmt.Fprintln(out, "It stops no link that exists now.")
		return 0, nil
	case stopped > maxListed:
		rows = append(rows, []string{fmt.Sprintf("and %d more", stopped-maxListed)})
	}
	return stopped, cli.PrintTable(out, rows)
}
