package formats

import (
	"slices"
	"strings"
	"unicode"
)

// ownColumns are those of an export, in order. Each is the field of its name.
var ownColumns = []string{
	"namespace", "name", "domain", "code", "target", "aliases", "retiredCodes", "description", "listed",
	"statusCode", "cacheSeconds", "queryPolicy", "subpathTarget", "startTime", "expirationTime",
	"fallbackTarget", "disabled", "rules", "variants", "labels", "annotations",
}

// otherColumns are what other tools and people call a field.
var otherColumns = map[string]string{
	"url": "target", "long": "target", "longurl": "target", "destination": "target", "destinationurl": "target", "targeturl": "target",
	"short": "code", "slug": "code", "keyword": "code", "shortcode": "code",
	"shorturl": "shortURL", "shortlink": "shortURL",
	"title": "description", "tags": "tags", "password": "password", "maxvisits": "maxVisits",
	"maxclicks": "maxVisits", "visitlimit": "maxVisits", "clicklimit": "maxVisits", "expired": "expired",
	"protected": "protected", "passwordprotected": "protected", "haspassword": "protected",
	"active": "active", "isactive": "active", "enabled": "active", "isenabled": "active",
	"expires": "expirationTime", "expiresat": "expirationTime", "expireson": "expirationTime", "expiry": "expirationTime",
	"expirydate": "expirationTime", "expiration": "expirationTime", "expirationdate": "expirationTime", "validuntil": "expirationTime",
	"validfrom": "startTime", "validsince": "startTime",
}

// toolColumns are the names that mean something only in one tool's files.
var toolColumns = map[Format]map[string]string{
	Shlink: {"domain": "host"},
	YOURLS: {"source": "code"},
	Bitly:  {"link": "shortURL", "bitlink": "shortURL", "customlink": "customURL", "custombitlink": "customURL", "status": "state"},
}

// fold leaves of a column's name what tells it from others.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// fieldOf returns what a column holds, or "" if a link has no place for it.
func fieldOf(name string, format Format) string {
	name = fold(name)
	if field := toolColumns[format][name]; field != "" {
		return field
	}
	if i := slices.IndexFunc(ownColumns, func(own string) bool { return strings.EqualFold(own, name) }); i >= 0 {
		return ownColumns[i]
	}
	return otherColumns[name]
}

// toolOf recognises a tool by its header.
func toolOf(names []string) Format {
	has := map[string]bool{}
	for _, name := range names {
		has[fold(name)] = true
	}
	switch {
	case has["shortcode"] && has["shorturl"] && has["longurl"]:
		return Shlink
	case has["bitlink"], has["link"] && has["customlink"]:
		return Bitly
	case has["shortlink"] && has["destinationurl"]:
		return Dub
	case has["source"] && has["hits"], has["keyword"] && has["timestamp"]:
		return YOURLS
	}
	return CSV
}
