package controllers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// isStalled reports whether a refusal with this reason sets the Stalled condition.
func isStalled(reason string) bool { return slices.Contains(stalledReasons, reason) }

func condition(conditionType string, holds bool, reason, message string) metav1.Condition {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: message}
}

// readyCondition is true, for the given reason, unless there is a refusal.
func readyCondition(reason string, refusal *route.Refusal) metav1.Condition {
	if refusal != nil {
		return condition(v1.ConditionReady, false, refusal.Reason, refusal.Message)
	}
	return condition(v1.ConditionReady, true, reason, "")
}

// activeCondition returns the Active condition of a link that is served. until is the time at which its
// state changes.
func activeCondition(state route.State, until time.Time) metav1.Condition {
	var message string
	switch state {
	case route.Scheduled:
		message = "starts at " + until.UTC().Format(time.RFC3339)
	case route.Expired:
		message = "spec.expirationTime has passed"
	case route.Disabled:
		message = "spec.disabled is true"
	case route.Redirecting:
	}
	return condition(v1.ConditionActive, state == route.Redirecting, string(state), message)
}

// withTransitionTimes fills in the generation and the transition time of each condition. A condition whose
// status has not changed keeps its previous time.
func withTransitionTimes(conditions, previous []metav1.Condition, generation int64, now time.Time) []metav1.Condition {
	for i := range conditions {
		c := &conditions[i]
		c.ObservedGeneration, c.LastTransitionTime = generation, metav1.NewTime(now)
		// Anyone who may write a status can put any time in it. One before 1970 or after 9999 is not
		// reused, because writing it back might fail or change it.
		if old := meta.FindStatusCondition(previous, c.Type); old != nil && old.Status == c.Status &&
			old.LastTransitionTime.Unix() > 0 && old.LastTransitionTime.UTC().Year() <= 9999 {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
	return conditions
}
