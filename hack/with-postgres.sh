#!/bin/sh
# Starts a temporary PostgreSQL on loopback, and runs a command with its URL in $SHORTLINK_TEST_POSTGRES.
# $POSTGRES_UNDER may name a wrapper command for the server, such as nice.
set -eu

bin=$(dirname "$(command -v initdb || find /usr/lib/postgresql -name initdb 2>/dev/null | sort -V | tail -n 1)")
if [ ! -x "$bin/initdb" ]; then
	echo "initdb is not on PATH: install PostgreSQL, or set SHORTLINK_TEST_POSTGRES to the URL of a server for tests" >&2
	exit 1
fi

data=$(mktemp -d)
run() { (cd "$data" && "$@"); }
if [ "$(id -u)" = 0 ]; then # PostgreSQL refuses to run as root.
	chown nobody "$data"
	run() { (cd "$data" && runuser -u nobody -- "$@"); }
fi
trap 'run "$bin/pg_ctl" -D db -m immediate stop >/dev/null 2>&1 || true; rm -rf "$data"' EXIT
trap 'exit 130' INT TERM

password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "$password" >"$data/password"
run "$bin/initdb" -D db -U postgres --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-locale --no-sync >/dev/null
port=25432
# shellcheck disable=SC2086 # POSTGRES_UNDER is a command with arguments, so it must be split into words
until run ${POSTGRES_UNDER:-} "$bin/pg_ctl" -D db -l log -w -o "-c listen_addresses=127.0.0.1 -p $port -k '' -c fsync=off" start >/dev/null 2>&1; do
	port=$((port + 1))
	if [ "$port" -gt 25440 ]; then
		cat "$data/log" >&2
		exit 1
	fi
done
SHORTLINK_TEST_POSTGRES="postgres://postgres:$password@127.0.0.1:$port/postgres?sslmode=disable" "$@"
