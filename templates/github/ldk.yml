name: ldk

on:
  pull_request:
  # A cache that these runs save serves every pull request.
  push:
    branches: [main, master]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      # With it, ldk fetches Java and Trino.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /home/runner/.local/bin/micromamba
      # To upgrade, delete that file and run `ldk init --github`.
      - name: Install ldk
        run: npm install --global ./.github/ldk.tgz
      - name: Cache Trino
        uses: actions/cache@v4
        with:
          path: ~/.cache/ldk
          key: ldk-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('.github/ldk.tgz', '**/ldk.yaml', '**/*-deploy.yaml') }}
      - name: ldk ci
        working-directory: %folder%
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: ldk ci --runtime native --base "$BASE" --summary "$GITHUB_STEP_SUMMARY" --junit "$RUNNER_TEMP/junit.xml"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: ldk-junit
          path: ${{ runner.temp }}/junit.xml
