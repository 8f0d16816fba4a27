package formats

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

var (
	// guardName matches the folded name of a column that may say who can follow a link, or when.
	guardName    = regexp.MustCompile(`passw|passcode|protect|private|secret|expir|until|activ(e|ated)|abled|block|banned|delet|limit|^max|status|^state$`)
	closedStates = []string{"deleted", "disabled", "inactive", "blocked", "banned", "expired"}
)

// guardOf returns why a cell keeps its link from leading everyone to its target, or "".
func guardOf(field, cell string) (string, error) {
	word := strings.ToLower(cell)
	set, err := parseBool(cell)
	unset := err == nil && !set
	switch {
	case field == "password" && word != "false": // "n" and "0" may be passwords
		return "had a password", nil
	case field == "protected" && !unset:
		return "was protected", nil
	case field == "maxVisits" && !unset:
		return "had a visit limit", nil
	case field == "expired" && !unset:
		return "had expired", nil
	case (field == "state" || field == "active") && slices.Contains(closedStates, word):
		return "was " + word, nil
	case field == "active" && unset:
		return "was not active", nil
	case field == "active" && err != nil && word != "active" && word != "enabled":
		return "", errors.New("is neither true nor false: write one of the two")
	}
	return "", nil
}
