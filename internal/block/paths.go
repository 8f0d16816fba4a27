package block

import (
	"cmp"
	"iter"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// wildcard is the ending of a URL entry that covers its path and all below it.
const wildcard = "/*"

// pathNode is one path of a host, in a tree of decoded segments.
type pathNode struct {
	children map[string]*pathNode
	// here has the entries for this path alone, and below those that end in the wildcard.
	here, below queries
}

func (n *pathNode) add(url target.URL, block *v1.LinkBlock) {
	path, query := split(url.Host, url.Location)
	path, coversBelow := strings.CutSuffix(path, wildcard)
	for segment := range segments(path) {
		if n.children == nil {
			n.children = map[string]*pathNode{}
		}
		if n.children[segment] == nil {
			n.children[segment] = &pathNode{}
		}
		n = n.children[segment]
	}
	if coversBelow {
		n.below.add(query, block)
	} else {
		n.here.add(query, block)
	}
}

func (n *pathNode) match(host, location string) *v1.LinkBlock {
	path, query := split(host, location)
	block := n.matchPath(path, query)
	if block == nil && host != "" && (strings.Contains(path, ";") || strings.Contains(path, "%2")) {
		return n.matchPath(normalizeAsServer(path), query)
	}
	return block
}

func (n *pathNode) matchPath(path, query string) *v1.LinkBlock {
	for segment := range segments(path) {
		if block := n.below.match(query); block != nil {
			return block
		}
		if n = n.children[segment]; n == nil {
			return nil
		}
	}
	return cmp.Or(n.below.match(query), n.here.match(query))
}

// split returns a valid URL's path and query, still percent-encoded. For a URL without a host, such as
// mailto:a@example.com, the path includes the scheme, and is in lower case.
func split(host, location string) (path, query string) {
	location, _, _ = strings.Cut(location, "#")
	path, query, _ = strings.Cut(location, "?")
	if host == "" {
		return strings.ToLower(target.Unescape(path)), query
	}
	authorityAndPath := path[strings.IndexByte(path, '/')+len("//"):]
	if slash := strings.IndexByte(authorityAndPath, '/'); slash >= 0 {
		return authorityAndPath[slash:], query
	}
	return "", query
}

// segments yields the segments that a web server sees in a path. Dot segments are resolved first, as the
// browser does. Then the path is decoded and empty segments are dropped, as most servers do. In the other
// order, /fake/a%2F..%2F.. would seem to lie outside /fake.
func segments(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for segment := range strings.SplitSeq(target.Unescape(resolveDots(path)), "/") {
			if segment != "" && !yield(segment) {
				return
			}
		}
	}
}

var encodedSlashes = strings.NewReplacer("%2F", "/", "%2f", "/")

// normalizeAsServer returns a path as some servers read it once the browser has sent it. nginx decodes slashes
// and then resolves dot segments again, and Java's servers drop what follows a semicolon in each segment.
func normalizeAsServer(path string) string {
	var normal strings.Builder
	for segment := range strings.SplitSeq(encodedSlashes.Replace(resolveDots(path)), "/") {
		if segment, _, _ = strings.Cut(segment, ";"); segment != "" {
			normal.WriteByte('/')
			normal.WriteString(segment)
		}
	}
	return resolveDots(normal.String())
}

func resolveDots(path string) string {
	if !strings.Contains(path, "/.") && !strings.Contains(path, "/%2") {
		return path
	}
	var kept []string
	for segment := range strings.SplitSeq(path, "/") {
		switch target.Unescape(segment) {
		case ".":
		case "..":
			kept = kept[:max(len(kept)-1, 0)]
		default:
			kept = append(kept, segment)
		}
	}
	return strings.Join(kept, "/")
}

// EntryFor returns the entry of targetURLs that stops a target, and as little else as possible. For a
// subpathTarget such as https://example.com/kit/{path}, that is https://example.com/kit/*. If {path}
// follows the host directly, the entry covers only the same template, and not the whole host.
func EntryFor(url *target.URL) string {
	location, _, _ := strings.Cut(url.Location, "#")
	address, query, hasQuery := strings.Cut(location, "?")
	if parent, _, below := strings.Cut(address, "/"+target.Placeholder); below && strings.Count(parent, "/") > len("//") {
		return parent + wildcard
	}
	if parent, literal := strings.CutSuffix(address, wildcard); literal {
		address = parent + "/%2A"
	}
	if hasQuery {
		return address + "?" + query
	}
	return address
}
