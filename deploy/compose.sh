# shellcheck shell=bash
# What the operator's scripts share. It goes to the top of the checkout, where compose finds its files.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

if docker compose version >/dev/null 2>&1; then
    compose() { docker compose "$@"; }
else
    compose() { docker-compose "$@"; }
fi

say() { echo "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

# Runs one of PostgreSQL's programs in its container.
postgres() { compose exec -T --env PGUSER=pampa --env PGOPTIONS=--client-min-messages=warning postgres "$@"; }

# sql DATABASE STATEMENTS prints the rows. The statements are one transaction.
sql() { postgres psql -XAtq --dbname "$1" --command "$2" </dev/null; }

has_world() { [ "$(sql "$1" 'SELECT COUNT(*) FROM world')" = 1 ]; }
