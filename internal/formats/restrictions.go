package formats

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	// restrictionColumn matches the normalized name of a column that may limit who can follow a link, or when.
	restrictionColumn = regexp.MustCompile(`passw|passcode|protect|private|secret|expir|until|activ(e|ated)|abled|block|banned|delet|limit|^max|status|^state$`)
	// inactiveStates are the values of a status column that mean that the link did not redirect.
	inactiveStates = []string{"deleted", "disabled", "inactive", "blocked", "banned", "expired"}
)

// restrictionOf returns the restriction that a cell puts on its link, worded to follow "the link".
// It returns "" if the cell lets everyone follow the link.
func restrictionOf(field, cell string) (string, error) {
	word := strings.ToLower(cell)
	value, err := parseBool(cell)
	isFalse := err == nil && !value
	switch {
	case field == "password" && word != "false": // "n" and "0" may be passwords
		return "had a password", nil
	case field == "protected" && !isFalse:
		return "was protected", nil
	case field == "maxVisits" && !isFalse:
		return "had a visit limit", nil
	case field == "expired" && !isFalse:
		return "had expired", nil
	case (field == "state" || field == "active") && slices.Contains(inactiveStates, word):
		return "was " + word, nil
	case field == "active" && isFalse:
		return "was not active", nil
	case field == "active" && err != nil && word != "active" && word != "enabled":
		return "", errors.New("is neither true nor false: write one of the two")
	}
	return "", nil
}
