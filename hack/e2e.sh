#!/bin/sh
# Runs the compiled end-to-end suite, and passes its arguments on to it. `make e2e` builds what this
# script needs and then calls it. `e2e.sh --check` runs nothing, and only reports a missing tool or setting.
#
# The suite runs on the cluster that E2E_KUBECONFIG names. Without that variable it runs on a throwaway
# cluster, managed by the program that TEST_CLUSTER names. That program must have these subcommands:
#   up            start a cluster whose Ingress controller answers on 127.0.0.1:80
#   load FILE     import an image archive into the cluster
#   exec COMMAND  run a command that can reach the cluster, with KUBECONFIG set; fail if no cluster is up
#   down          remove the cluster
set -eu

fail() {
	echo "e2e: $*" >&2
	exit 1
}

HELM=$(command -v "${HELM:-helm}") || fail "helm was not found: install it, or set HELM to its path"
if [ -n "${E2E_KUBECONFIG:-}" ]; then
	[ -f "$E2E_KUBECONFIG" ] || fail "E2E_KUBECONFIG is $E2E_KUBECONFIG, which is not a file: name one kubeconfig"
	[ -n "${E2E_IMG:-}" ] || fail "E2E_IMG is not set: name an image from 'make image-push' that the cluster can pull"
	[ -n "${E2E_INGRESS:-}" ] || fail "E2E_INGRESS is not set: give the host:port where the Ingress controller answers plain HTTP"
elif [ -z "${TEST_CLUSTER:-}" ]; then
	fail "there is no cluster to test on: set E2E_KUBECONFIG, E2E_IMG and E2E_INGRESS for one that does not have shortlink"
elif [ ! -x "$TEST_CLUSTER" ]; then
	fail "TEST_CLUSTER is $TEST_CLUSTER, which is not an executable file: name the program that starts the cluster, or unset it"
fi
[ "${1:-}" != --check ] || exit 0

set -- env HELM="$HELM" E2E_PLUGIN="$PWD/bin/kubectl-shortlink" \
	bin/e2e.test -test.timeout=30m -ginkgo.v -ginkgo.silence-skips "$@"
[ -z "${E2E_KUBECONFIG:-}" ] || exec "$@"

if "$TEST_CLUSTER" exec true 2>/dev/null; then
	fail "a test cluster is up already: wait for its user, or run '$TEST_CLUSTER down'"
fi
trap '"$TEST_CLUSTER" down' EXIT
trap 'exit 130' INT TERM HUP
"$TEST_CLUSTER" up
"$TEST_CLUSTER" load bin/shortlink.tar
# shellcheck disable=SC2016 # $KUBECONFIG must be expanded by the inner shell, where "exec" has set it
"$TEST_CLUSTER" exec env E2E_IMG="$E2E_IMG" E2E_INGRESS=127.0.0.1:80 E2E_OWN_NODE=yes hack/with-postgres.sh sh -c 'E2E_KUBECONFIG=$KUBECONFIG exec "$@"' sh "$@"
