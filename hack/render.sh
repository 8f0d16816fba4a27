#!/bin/sh
# Prints the objects of the kustomization in DIR, without changing any of its files.
#   render.sh install DIR IMAGE   every object, with the workloads set to run IMAGE
#   render.sh removable DIR       only those that can be deleted without losing a link, a claim, a counter or the key
set -eu

usage() {
	sed -n '2,4s/^# //p' "$0" >&2
	exit 2
}
[ $# -ge 2 ] || usage
if [ ! -d "$2" ]; then
	echo "$2 is not a folder: name one that holds a kustomization.yaml" >&2
	exit 1
fi

overlay=$(mktemp -d)
trap 'rm -rf "$overlay"' EXIT
# Kustomize refuses a base with an absolute path, so link to it.
ln -s "$(cd "$2" && pwd)" "$overlay/base"

pin_image() {
	name=${1%@*} tag='' digest=''
	case $1 in *@*) digest=${1#*@} ;; esac
	# A colon before the last slash belongs to the registry's port.
	case ${name##*/} in *:*) tag=${name##*:} name=${name%:*} ;; esac
	echo "images: [{name: shortlink, newName: '$name', newTag: '$tag', digest: '$digest'}]"
}

# Prints patches that leave out the objects which hold data.
drop_state() {
	cat <<-'YAML'
		patches:
		- target: {kind: CustomResourceDefinition|Namespace|PersistentVolumeClaim|LinkDomain|ShortLink|CodeClaim}
		  patch: '{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}'
		- target: {kind: Secret|ConfigMap, name: shortlink-(key|counter-.*)}
		  patch: '{$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}'
	YAML
}

{
	echo "resources: [base]"
	case $1 in
	install)
		[ -n "${3:-}" ] || usage
		pin_image "$3"
		;;
	removable) drop_state ;;
	*) usage ;;
	esac
} >"$overlay/kustomization.yaml"
"${KUBECTL:-kubectl}" kustomize "$overlay"
