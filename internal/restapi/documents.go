package restapi

import "time"

// document is the body of an answer.
type document interface{ isDocument() }

func (*urlDocument) isDocument()     {}
func (*historyDocument) isDocument() {}
func (*errorDocument) isDocument()   {}

const (
	urlKind     = "urlshortener#url"
	historyKind = "urlshortener#urlHistory"

	statusOK = "OK"
	// statusRemoved is used for every link that does not lead to its target: goo.gl has no finer status.
	statusRemoved = "REMOVED"

	createdLayout = "2006-01-02T15:04:05.000-07:00"
)

type urlDocument struct {
	Kind      string     `json:"kind"`
	ID        string     `json:"id"`
	LongURL   string     `json:"longUrl,omitempty"`
	Status    string     `json:"status"`
	Created   string     `json:"created,omitempty"`
	Analytics *analytics `json:"analytics,omitempty"`
}

type historyDocument struct {
	Kind          string         `json:"kind"`
	TotalItems    int            `json:"totalItems"`
	ItemsPerPage  int            `json:"itemsPerPage"`
	NextPageToken string         `json:"nextPageToken,omitempty"`
	Items         []*urlDocument `json:"items"`
}

type analytics struct {
	AllTime  snapshot `json:"allTime"`
	Month    snapshot `json:"month"`
	Week     snapshot `json:"week"`
	Day      snapshot `json:"day"`
	TwoHours snapshot `json:"twoHours"`
}

// snapshot is the analytics of one period. The counts are pointers so that a zero is still sent.
type snapshot struct {
	ShortURLClicks *int64        `json:"shortUrlClicks,string,omitempty"`
	LongURLClicks  *int64        `json:"longUrlClicks,string,omitempty"`
	LastClick      time.Time     `json:"lastClick,omitzero"`
	Referrers      []stringCount `json:"referrers,omitempty"`
	Countries      []stringCount `json:"countries,omitempty"`
	Browsers       []stringCount `json:"browsers,omitempty"`
	Platforms      []stringCount `json:"platforms,omitempty"`
}

type stringCount struct {
	Count int64  `json:"count,string"`
	ID    string `json:"id"`
}

type errorDocument struct {
	Error errorList `json:"error"`
}

type errorList struct {
	Errors  []*apiError `json:"errors"`
	Code    int         `json:"code"`
	Message string      `json:"message"`
}
