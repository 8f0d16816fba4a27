package main

import "github.com/shortlink-operator/shortlink/hack/released"

// acceptedChange is a difference from a release that a check reports, but that was made on purpose.
type acceptedChange struct {
	// problem is the whole line that the check reports. Nothing else matches it.
	problem string
	// reason says why the change is needed, and why it breaks nobody.
	reason string
}

// acceptedChanges lists the accepted differences from each release. An entry that matches nothing
// fails the run, so that it cannot stay behind and hide a later change.
var acceptedChanges = map[released.Commit][]acceptedChange{
	"460753e4fc37989429cba59b70289c51f647f7fb": {{
		problem: "github.com/shortlink-operator/shortlink/redirector/server: IdleTimeout: value changed from 120000000000 to 620000000000",
		reason: "An idle connection must outlast a load balancer's 600 s, or a request fails when the balancer reuses one that is closing. " +
			"The constant keeps its name, type and meaning.",
	}, {
		problem: `kubectl-shortlink lint --cluster: implied value changed from none to "true"`,
		reason: "With no value, the flag makes lint read the cluster. kubectl's --cluster=NAME is still ignored, " +
			"and so is --cluster NAME if the kubeconfig has that cluster and no file has that name.",
	}},
}
