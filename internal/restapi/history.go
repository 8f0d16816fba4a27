package restapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

const (
	itemsPerPage      = 30
	maxPageTokenBytes = 512
)

// history lists the links that a namespace has in a domain, the newest first.
func (s *Server) history(ctx context.Context, req *request) (*historyDocument, error) {
	who, err := s.caller(req)
	if err != nil {
		return nil, err
	}
	wanted, err := req.projection(projectClicks, projectFull)
	if err != nil {
		return nil, err
	}
	start, err := parsePosition(req.query.Get("start-token"))
	if err != nil {
		return nil, err
	}
	if err := who.mayList(ctx, req.namespace); err != nil {
		return nil, err
	}
	domain := s.catalog.domain(req.domain)
	if domain == nil {
		return nil, unknownDomain(req.domain)
	}
	links, err := s.catalog.linksIn(req.namespace)
	if err != nil {
		return nil, err
	}
	links = slices.DeleteFunc(links, func(link *v1.ShortLink) bool { return link.Spec.Domain != domain.Name || link.Status.Code == "" })
	page := &historyDocument{Kind: historyKind, TotalItems: len(links), ItemsPerPage: itemsPerPage, Items: []*urlDocument{}}
	links = slices.DeleteFunc(links, func(link *v1.ShortLink) bool { return positionOf(link).compare(start) < 0 })
	slices.SortFunc(links, func(a, b *v1.ShortLink) int { return positionOf(a).compare(positionOf(b)) })

	for _, link := range links {
		codes := s.catalog.held(link)
		if len(codes) == 0 {
			continue
		}
		if len(page.Items) == itemsPerPage {
			page.NextPageToken = positionOf(link).token()
			break
		}
		found := match{standing: s.catalog.standing(domain, link, codes[0], s.options.Clock.Now()), code: codes[0], link: link}
		item, err := s.describe(ctx, domain, found, wanted)
		if err != nil {
			return nil, err
		}
		page.Items = append(page.Items, item)
	}
	return page, nil
}

// position is a place in a history. Unlike an offset it holds on any replica,
// and while links come and go.
type position struct {
	created int64
	name    string
}

func positionOf(link *v1.ShortLink) position {
	return position{created: link.CreationTimestamp.Unix(), name: link.Name}
}

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(other.created, p.created), cmp.Compare(p.name, other.name))
}

func (p position) token() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d/%s", p.created, p.name))
}

func parsePosition(token string) (position, error) {
	if token == "" {
		return position{created: math.MaxInt64}, nil
	}
	text, decodeErr := base64.RawURLEncoding.DecodeString(token)
	seconds, name, _ := strings.Cut(string(text), "/")
	created, parseErr := strconv.ParseInt(seconds, 10, 64)
	if len(token) > maxPageTokenBytes || decodeErr != nil || parseErr != nil || name == "" {
		return position{}, invalid("start-token", "is not a page's nextPageToken: copy one, or leave it out for the first page")
	}
	return position{created: created, name: name}, nil
}
