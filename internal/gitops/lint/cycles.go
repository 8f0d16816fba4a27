package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// maxNamed bounds the links that one message lists.
const maxNamed = 6

// stop is a link as a visitor reaches it: by a code, or by a path below one.
type stop struct {
	link    *link
	subpath bool
}

// hop is a redirect from one short URL to another.
type hop struct {
	from, to stop
	field    string
}

// findCycles reports as errors the cycles that every visitor is caught in, and as warnings the rest.
func (c *catalog) findCycles(hosts map[string]*route.Domain) {
	all, certain := map[stop][]hop{}, map[stop][]hop{}
	var starts []stop
	for _, l := range c.links {
		if l.route == nil || l.spec.Disabled {
			continue
		}
		for field, url := range l.route.Targets() {
			to := c.resolve(hosts, url)
			if to.link == nil {
				continue
			}
			h := hop{from: stop{l, field == "spec.subpathTarget"}, to: to, field: field}
			starts, all[h.from] = append(starts, h.from), append(all[h.from], h)
			if l.spec.StartTime == nil && l.spec.ExpirationTime == nil &&
				(h.from.subpath || field == "spec.target" && len(l.spec.Rules)+len(l.spec.Variants) == 0) {
				certain[h.from] = append(certain[h.from], h)
			}
		}
	}
	reported := map[stop]bool{}
	visitCycles(starts, certain, func(cycle []hop) {
		for _, h := range cycle {
			reported[h.from] = true
		}
		c.reportCycle(Error, cycle, "visitors are redirected for ever")
	})
	visitCycles(starts, all, func(cycle []hop) {
		if !reported[cycle[0].from] {
			reported[cycle[0].from] = true
			c.reportCycle(Warning, cycle, "some visitors, or all at some times, may be redirected for ever")
		}
	})
}

// resolve looks a URL up in the order that the redirector does.
func (c *catalog) resolve(hosts map[string]*route.Domain, url *target.URL) stop {
	served := hosts[url.Host]
	if served == nil {
		return stop{}
	}
	d := c.domains[served.Name]
	path, own := d.Asked(url)
	if !own {
		return stop{}
	}
	for _, exact := range []string{path, route.TrimPasted(path)} {
		if held := d.claims[d.key(exact)]; held.declared {
			return stop{link: held.link}
		}
	}
	for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if held := d.claims[d.key(path[:end])]; held.declared {
			return stop{link: held.link, subpath: true}
		}
	}
	return stop{}
}

// visitCycles searches depth first, and takes each hop once.
func visitCycles(starts []stop, hops map[stop][]hop, visit func(cycle []hop)) {
	const done = -1
	var path []hop
	depth := map[stop]int{}
	var search func(from stop)
	search = func(from stop) {
		depth[from] = len(path)
		for _, h := range hops[from] {
			path = append(path, h)
			if at, seen := depth[h.to]; !seen {
				search(h.to)
			} else if at != done {
				visit(path[at:])
			}
			path = path[:len(path)-1]
		}
		depth[from] = done
	}
	for _, start := range starts {
		if _, seen := depth[start]; !seen {
			search(start)
		}
	}
}

func (c *catalog) reportCycle(severity Severity, cycle []hop, effect string) {
	var names []string
	for _, h := range cycle[:min(len(cycle), maxNamed)] {
		names = append(names, strings.TrimPrefix(h.from.link.object, "ShortLink "))
	}
	if len(cycle) > maxNamed {
		names = append(names, fmt.Sprintf("%d more", len(cycle)-maxNamed))
	}
	first := cycle[0].from.link
	c.add(severity, first.at(cycle[0].field), first.object, ReasonRedirectCycle,
		fmt.Sprintf("%s (%s): point one of these links at the page itself", effect, strings.Join(slices.Concat(names, names[:1]), " -> ")))
}
