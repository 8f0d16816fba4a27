package restapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

var errUnknownURL = refuse(http.StatusNotFound, "notFound", "shortUrl is not a short URL of this service: check its host and its code")

// expand tells anyone what a visit would, and more to a caller that may get the link.
func (s *Server) expand(ctx context.Context, req *request) (*urlDocument, error) {
	wanted, err := req.projection(projectClicks, projectTopStrings, projectFull)
	if err != nil {
		return nil, err
	}
	var who *caller
	if wanted != "" {
		if who, err = s.caller(req); err != nil {
			return nil, err
		}
	}
	domain, found, err := s.find(req.query.Get("shortUrl"))
	if err != nil {
		return nil, err
	}

	if who != nil && found.link != nil {
		if err := who.mayGet(ctx, found.link); err != nil {
			if found.standing == hidden {
				return nil, errUnknownURL // any other answer would show that the code is in use
			}
			return nil, err
		}
		return s.describe(ctx, domain, found, wanted)
	}
	switch found.standing {
	case active:
		return found.document(domain), nil
	case removed:
		return &urlDocument{Kind: urlKind, ID: domain.ShortURL(found.code), Status: statusRemoved}, nil
	default:
		return nil, errUnknownURL
	}
}

func (s *Server) find(shortURL string) (*route.Domain, match, error) {
	if shortURL == "" {
		return nil, match{}, required("shortUrl", "https://go.example.com/handbook")
	}
	url, err := target.Parse(shortURL)
	if err != nil {
		return nil, match{}, invalid("shortUrl", "%v", err)
	}
	domain := s.catalog.domainAt(url.Host)
	if domain == nil || !url.IsWeb() {
		return nil, match{}, errUnknownURL
	}
	path, own := domain.CutPrefix(url.Path())
	if !own {
		return nil, match{}, errUnknownURL
	}
	return domain, s.catalog.match(domain, route.TrimPasted(target.Unescape(path)), s.options.Clock.Now()), nil
}

// document shows the link's target, so it is for an active link or an authorised caller.
func (m match) document(domain *route.Domain) *urlDocument {
	doc := &urlDocument{Kind: urlKind, ID: domain.ShortURL(m.code), LongURL: strings.TrimSpace(m.link.Spec.Target), Status: statusOK}
	if m.standing != active {
		doc.Status = statusRemoved
	}
	return doc
}
