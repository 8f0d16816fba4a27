#!/bin/sh
# Copies the CRDs, RBAC roles and monitoring files from config/ into the chart, since Helm cannot read
# files outside a chart. With --check, it changes nothing and fails if the copies are out of date.
set -eu
cd "$(dirname "$0")/../config"

copy() {
	mkdir -p "$(dirname "$2")"
	cp "$1" "$2"
}

generate() {
	for file in crd/bases/*.yaml; do
		copy "$file" "$1/crds/${file##*/}"
	done
	for file in rbac/*/account.yaml rbac/*/role.yaml rbac/user_roles.yaml; do
		copy "$file" "$1/files/$file"
	done
	for file in monitor.yaml alerts.yaml dashboard.json; do
		copy "components/prometheus/$file" "$1/files/prometheus/$file"
	done
}

if [ "${1:-}" != --check ]; then
	rm -rf chart/crds chart/files
	generate chart
	exit
fi

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
generate "$fresh"
for path in crds files; do
	if ! diff -ru "chart/$path" "$fresh/$path"; then
		echo "config/chart/$path is stale: run 'make generate'" >&2
		exit 1
	fi
done
