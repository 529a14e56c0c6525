# Copy this to .github/workflows/, and put the account that has your copy of papitree for OWNER.
name: Performance
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/papitree/packaging/github@main
        with:
          build: make
          run: ./benchmark
