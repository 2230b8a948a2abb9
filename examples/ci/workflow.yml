# Copy to .github/workflows/data.yml in a repository that holds orders.csv, customers.csv and ci/.
# The repository variable GRATUM_SOURCE tells pip where gratum is: a git+https:// URL, or a path.
name: Data

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install gratum
        run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.GRATUM_SOURCE }}
      # Findings become annotations, and the summary shows on the page of the run.
      - name: Check the data
        run: sh ci/check.sh
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: data-report
          path: reports/
