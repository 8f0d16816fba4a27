// Package route turns a link and its domain into a route or a refusal. It is
// pure, and both the controller and the redirector call it, so what a status
// says and what a visitor gets cannot disagree.
package route

import "fmt"

// Refusal says why a link or domain is not Ready, as its condition does.
type Refusal struct {
	Reason  string
	Message string
}

// Refuse returns a Refusal with a formatted message.
func Refuse(reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}
