#!/bin/sh
# Run from the folder that holds the data. Fails if a data set breaks a rule; writes the reports either way.
set -eu

gratum check -f ci/suite.toml --junit reports/data.xml --report reports/data.csv
