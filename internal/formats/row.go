package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// row is one row of a table, while its cells are read.
type row struct {
	Entry
	code, shortURL, customURL, tags string
	// guard is why the link did not lead everyone to its target at home.
	guard string
}

func (r *reading) readRow(line int, fields, cells []string) {
	var w row
	for i, cell := range cells {
		if cell == "" || fields[i] == "" {
			continue
		}
		if err := r.readCell(&w, fields[i], unguardCell(cell)); err != nil {
			r.add(line, fmt.Errorf("%s %.60q %w", fields[i], cell, err))
			return
		}
	}
	if w.guard != "" {
		r.disable(line, &w.Link.Spec, w.guard)
	}
	if r.Format == Shlink {
		w.Link.Spec.QueryPolicy = cmp.Or(w.Link.Spec.QueryPolicy, v1.QueryOverride)
	}
	setTags(&w.Link, splitAny(w.tags, "|,"))
	entries, err := w.entries(r.Format)
	for _, e := range entries {
		if first := entries[0].Link.Spec.Code; w.code != "" && e.Link.Spec.Code != first {
			r.note(line, "the code is %.60q, but the short URL has %.60q, so both lead to the target: correct one if that is a mistake", first, e.Link.Spec.Code)
		}
	}
	r.add(line, err, entries...)
}

func (r *reading) readCell(w *row, field, cell string) (err error) {
	spec := &w.Link.Spec
	switch field {
	case "listed":
		spec.Listed, err = parseBool(cell)
	case "disabled":
		spec.Disabled, err = parseBool(cell)
	case "statusCode":
		spec.StatusCode, err = parseStatus(cell)
	case "cacheSeconds":
		spec.CacheSeconds = new(int32)
		*spec.CacheSeconds, err = parseNumber(cell)
	case "queryPolicy":
		spec.QueryPolicy, err = parseQueryPolicy(cell)
	case "startTime":
		spec.StartTime, err = parseTime(cell, r.options.Zone)
	case "expirationTime":
		spec.ExpirationTime, err = parseTime(cell, r.options.Zone)
	case "aliases":
		spec.Aliases = splitAny(cell, " \n|,;")
	case "retiredCodes":
		spec.RetiredCodes = splitAny(cell, " \n|,;")
	case "rules":
		spec.Rules, err = parseJSON[[]v1.Rule](cell)
	case "variants":
		spec.Variants, err = parseJSON[[]v1.Variant](cell)
	case "labels":
		w.Link.Labels, err = parseJSON[map[string]string](cell)
	case "annotations":
		w.Link.Annotations, err = parseJSON[map[string]string](cell)
	case "password", "protected", "maxVisits", "state", "active", "expired":
		var guard string
		guard, err = guardOf(field, cell)
		w.guard = cmp.Or(w.guard, guard)
	default:
		*w.text(field) = cell
	}
	return err
}

// text returns where the cell of a field that is plain text goes.
func (w *row) text(field string) *string {
	spec := &w.Link.Spec
	return map[string]*string{
		"namespace": &w.Link.Namespace, "name": &w.Link.Name, "domain": &spec.Domain, "description": &spec.Description,
		"target": &spec.Target, "subpathTarget": &spec.SubpathTarget, "fallbackTarget": &spec.FallbackTarget,
		"code": &w.code, "shortURL": &w.shortURL, "customURL": &w.customURL, "host": &w.host, "tags": &w.tags,
	}[field]
}

// entries returns one entry for each of the row's codes and short URLs, the chosen ones first.
func (w *row) entries(format Format) ([]Entry, error) {
	var entries []Entry
	add := func(host, c string) {
		if !slices.ContainsFunc(entries, func(e Entry) bool { return e.host == host && e.Link.Spec.Code == c }) {
			e := Entry{Link: *w.Link.DeepCopy(), host: host, sibling: len(entries) > 0}
			e.Link.Spec.Code = c
			entries = append(entries, e)
		}
	}
	urls := splitAny(w.customURL+" "+w.shortURL, " \n,")
	if startsWithURL(w.code) {
		urls = slices.Insert(urls, 0, w.code)
	}
	if len(urls) > 0 {
		host, _ := splitShortURL(urls[0])
		w.host = cmp.Or(host, w.host)
	}
	switch {
	case w.code == "" && len(urls) == 0:
		return []Entry{w.Entry}, nil
	case w.code == "", startsWithURL(w.code):
	case format == Shlink, format == YOURLS, w.code[0] == '/':
		add(w.host, codeOfPath(w.code))
	default:
		add(w.host, w.code)
	}
	for _, url := range urls {
		host, c := splitShortURL(url)
		add(cmp.Or(host, w.host), c)
	}
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Link.Spec.Code == "" }) {
		return nil, errRoot
	}
	return entries, nil
}

func setTags(link *v1.ShortLink, tags []string) {
	if len(tags) > 0 {
		metav1.SetMetaDataAnnotation(&link.ObjectMeta, TagsAnnotation, strings.Join(tags, ","))
	}
}
