package catalog

import (
	"cmp"
	"fmt"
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
	case "password", "maxVisits", "state":
		w.guard = cmp.Or(w.guard, guardOf(field, cell))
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

func guardOf(field, cell string) string {
	switch set, err := parseBool(cell); {
	case field == "state" && strings.EqualFold(cell, "deleted"):
		return "was deleted"
	case field == "state", err == nil && !set:
		return ""
	case field == "password":
		return "had a password"
	}
	return "had a visit limit"
}

// entries returns one entry for each of the row's short URLs, the chosen ones first.
func (w *row) entries(format Format) ([]Entry, error) {
	urls := splitAny(w.customURL+" "+w.shortURL, " \n,")
	switch {
	case startsWithURL(w.code):
		urls = []string{w.code}
	case w.code != "":
		w.Link.Spec.Code = w.code
		if format == Shlink || format == YOURLS || w.code[0] == '/' {
			w.Link.Spec.Code = codeOfPath(w.code)
		}
		if w.shortURL != "" {
			w.host, _ = splitShortURL(w.shortURL)
		}
		if w.Link.Spec.Code == "" {
			return nil, errRoot
		}
		fallthrough
	case len(urls) == 0:
		return []Entry{w.Entry}, nil
	}
	entries := make([]Entry, len(urls))
	for i, url := range urls {
		e := Entry{Link: *w.Link.DeepCopy(), sibling: i > 0}
		if e.host, e.Link.Spec.Code = splitShortURL(url); e.Link.Spec.Code == "" {
			return nil, errRoot
		}
		entries[i] = e
	}
	return entries, nil
}

func setTags(link *v1.ShortLink, tags []string) {
	if len(tags) > 0 {
		metav1.SetMetaDataAnnotation(&link.ObjectMeta, TagsAnnotation, strings.Join(tags, ","))
	}
}
