// Package route validates a link's spec against its domain. The result is either a Route, which
// picks the target for each visit, or a Refusal, which says what is wrong. The package does no
// I/O. The controller and the redirector both use it, so a link's status and the answer that a
// visitor gets cannot disagree.
package route

import "fmt"

// Refusal says why a link or domain is not Ready. It becomes the reason and message of that condition.
type Refusal struct {
	Reason  string
	Message string
}

// Refuse returns a Refusal with a formatted message.
func Refuse(reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
