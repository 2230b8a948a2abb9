#!/bin/sh
# Run from the folder that holds orders.csv. Fails if the file breaks a rule; writes the report either way.
set -eu

gratum check orders.csv -f ci/orders.toml --junit reports/orders.xml > /dev/null
