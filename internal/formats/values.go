package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/formats/plaintext"
)

// The errors of the parse functions are worded to follow the name of a field and its value, as in
// `listed "maybe"` + ` is neither true nor false`.

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "t", "1":
		return true, nil
	case "false", "no", "n", "f", "0":
		return false, nil
	}
	return false, errors.New("is neither true nor false: write one of the two")
}

// plainNumber matches the ways in which a spreadsheet program may write a whole number, such as
// 3600, 3600.00 or 3.6E+03. It does not match 3.000 or 3,600, where the mark could be a decimal
// point or a thousands separator.
var plainNumber = regexp.MustCompile(`^[+-]?\d+([.,]00?|([.,]\d+)?[eE][+-]?\d+)?$`)

func parseNumber(text string) (int32, error) {
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !plainNumber.MatchString(text) || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		return 0, errors.New("is not a whole number: write only digits")
	}
	return int32(n), nil
}

func parseStatus(text string) (int32, error) {
	if n, err := parseNumber(text); err == nil && slices.Contains([]int32{301, 302, 307, 308}, n) {
		return n, nil
	}
	return 0, errors.New("is not a redirect that a link can give: write 301, 302, 307 or 308")
}

func parseQueryPolicy(text string) (v1.QueryPolicy, error) {
	for _, policy := range []v1.QueryPolicy{v1.QueryMerge, v1.QueryOverride, v1.QueryDrop} {
		if strings.EqualFold(text, string(policy)) {
			return policy, nil
		}
	}
	return "", errors.New("is no policy: write Merge, Override or Drop")
}

// parseTime reads a time that starts with the year. Other orders are refused, because 01/02/2030
// could be in January or in February. zone is for a time that states no offset, and may be nil.
func parseTime(text string, zone *time.Location) (*metav1.Time, error) {
	text = strings.NewReplacer(" UTC", "Z", " +", "+", " -", "-", " ", "T", "/", "-").Replace(strings.ToUpper(text))
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse(layout+offset, text); err == nil {
				return &metav1.Time{Time: t.UTC()}, nil
			}
		}
		if _, err := time.Parse(layout, text); err != nil {
			continue
		}
		if zone == nil {
			return nil, errors.New("has no time zone: write it as 2030-01-31T00:00:00Z, or give --time-zone")
		}
		t, err := time.ParseInLocation(layout, text, zone)
		return &metav1.Time{Time: t.UTC()}, err
	}
	return nil, errors.New("is not a time that starts with the year: write it as 2030-01-31T00:00:00Z")
}

func parseJSON[T []v1.Rule | []v1.Variant | *v1.TargetRef | map[string]string](text string) (value T, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&value); err == nil && decoder.InputOffset() < int64(len(text)) {
		err = errors.New("text follows the value")
	}
	if err != nil {
		return value, fmt.Errorf("cannot be read (%w): write the field as JSON, as export does", err)
	}
	return value, nil
}

// splitAny splits a list at any of the separators, trims the items, and drops the empty ones.
func splitAny(text, separators string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = plaintext.Trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// optionalTime parses a time in a JSON field. It returns nil if the field is empty.
func optionalTime(field, text string, zone *time.Location) (*metav1.Time, error) {
	if text = plaintext.Trim(text); text == "" {
		return nil, nil
	}
	t, err := parseTime(text, zone)
	if err != nil {
		return nil, fmt.Errorf("%s %.60q %w", field, text, err)
	}
	return t, nil
}
