package list

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// statePending is the state of a link whose spec no controller has seen. The other three stand for several states.
const (
	statePending  = "Pending"
	stateActive   = "Active"
	stateNotReady = "NotReady"
	stateStalled  = v1.ConditionStalled
)

// states are the values of --state.
var states = []string{
	stateActive, stateNotReady, stateStalled, statePending, v1.ReasonRedirecting, v1.ReasonScheduled, v1.ReasonExpired, v1.ReasonDisabled,
	v1.ReasonBlocked, v1.ReasonCodeTaken, v1.ReasonCodeRequired, v1.ReasonCodeLimitReached, v1.ReasonInvalidCode, v1.ReasonInvalidTarget,
	v1.ReasonTargetNotAllowed, v1.ReasonTargetNotFound, v1.ReasonNamespaceNotAllowed, v1.ReasonTooLarge, v1.ReasonDomainNotFound, v1.ReasonDomainNotReady,
}

// stateOf returns the reason of a link's Active condition if it is Ready, and otherwise why it is not.
func stateOf(link *v1.ShortLink) string {
	ready, active := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady), meta.FindStatusCondition(link.Status.Conditions, v1.ConditionActive)
	switch {
	case ready == nil || active == nil || link.Status.ObservedGeneration != link.Generation:
		return statePending
	case ready.Status == metav1.ConditionTrue:
		return active.Reason
	}
	return ready.Reason
}

// filter holds the conditions that the API server cannot check.
type filter struct {
	domain        string
	states, hosts []string

	// prepare fills in the rest.
	words    []string
	patterns target.HostPatterns[bool]
}

func (f *filter) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.domain, "domain", "", "Show only the links of this LinkDomain.")
	flags.StringSliceVar(&f.hosts, "target-host", nil, "Show only the links that have a target on one of these hosts, such as example.com or *.example.com.")
	flags.StringSliceVar(&f.states, "state", nil, "Show only the links in one of these states: Active, NotReady, Stalled, or a value of the column STATE.")
	cli.CompleteChoices(cmd, "state", states...)
}

func (f *filter) prepare(args []string) error {
	f.words, f.patterns = strings.Fields(fold(strings.Join(args, " "))), target.HostPatterns[bool]{}
	for _, host := range f.hosts {
		pattern, err := cli.ParseHostFlag("--target-host", host)
		if err != nil {
			return err
		}
		f.patterns[pattern] = true
	}
	for i, asked := range f.states {
		known := slices.IndexFunc(states, func(state string) bool { return strings.EqualFold(state, strings.TrimSpace(asked)) })
		if known < 0 {
			return fmt.Errorf("--state cannot be %.40q: write one of %s", asked, strings.Join(states, ", "))
		}
		f.states[i] = states[known]
	}
	return cli.ValidateDomain(f.domain)
}

func (f *filter) matches(link *v1.ShortLink) bool {
	if f.domain != "" && link.Spec.Domain != f.domain || len(f.states) > 0 && !slices.ContainsFunc(f.states, func(state string) bool { return isIn(link, state) }) {
		return false
	}
	texts := slices.Concat([]string{link.Namespace + "/" + link.Name, link.Status.URL, link.Spec.Description, link.Target()},
		link.Spec.DeclaredCodes(), link.Status.Codes(), link.Tags())
	onHost := len(f.patterns) == 0
	if parsed, _ := route.Of(link); parsed != nil {
		for _, url := range parsed.Targets() {
			texts, onHost = append(texts, url.Location, target.Unescape(url.Location)), onHost || f.patterns.Match(url.Host)
		}
	}
	text := fold(strings.Join(texts, " "))
	return onHost && !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(text, word) })
}

func isIn(link *v1.ShortLink, state string) bool {
	switch cause, _ := cli.WhyNotReady(link); state {
	case stateActive:
		return meta.IsStatusConditionTrue(link.Status.Conditions, v1.ConditionActive)
	case stateStalled:
		return meta.IsStatusConditionTrue(link.Status.Conditions, v1.ConditionStalled)
	case stateNotReady:
		return cause != ""
	}
	return stateOf(link) == state
}

// fold makes texts equal that differ only in case, or in how their accents are encoded.
func fold(text string) string { return code.Key(text, v1.MatchIgnoreCase) }
