# Copy this to .github/workflows/voice-agent.yml. It expects:
#   requirements.txt   with pytest, and steerableplex @ git+URL@COMMIT
#   tests/text/        tests in text mode
#   scenarios/         the scenarios to run by voice
#   the secrets AGENT_URL and, if the agent needs one, AGENT_TOKEN
name: Voice agent

on:
  push:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  text:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install --requirement requirements.txt
      - run: pytest tests/text --junitxml results/junit.xml --steerableplex-out results/calls
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: text-calls
          path: results/

  voice:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install --requirement requirements.txt
      - run: echo "HF_HOME=$HOME/.cache/steerableplex-models" >> "$GITHUB_ENV"

      # actions/cache saves only when the job succeeds. Saving here keeps the models when the agent fails.
      - uses: actions/cache/restore@v5
        id: models
        with:
          path: ${{ env.HF_HOME }}
          key: models-${{ runner.os }}-${{ hashFiles('requirements.txt') }}
      - run: steerableplex download scenarios/
      - uses: actions/cache/save@v5
        if: steps.models.outputs.cache-hit != 'true'
        with:
          path: ${{ env.HF_HOME }}
          key: ${{ steps.models.outputs.cache-primary-key }}

      - name: Call the agent
        env:
          HF_HUB_OFFLINE: "1"
          STEERABLEPLEX_AGENT: ${{ secrets.AGENT_URL }}
          STEERABLEPLEX_TOKEN: ${{ secrets.AGENT_TOKEN }}
        run: >-
          steerableplex run scenarios/ --protocol twilio --repeat 3
          --out results/calls --junit results/junit.xml --html results/report.html
          --markdown "$GITHUB_STEP_SUMMARY"

      # The report is one file with its audio, so it needs no ZIP, and the job's page can link straight to it.
      - uses: actions/upload-artifact@v7
        id: report
        if: ${{ !cancelled() }}
        with:
          path: results/report.html
          archive: false
          retention-days: 14
      - if: ${{ !cancelled() && steps.report.outputs.artifact-url }}
        env:
          REPORT: ${{ steps.report.outputs.artifact-url }}
        run: echo "### [Hear the calls]($REPORT)" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: voice-calls
          path: results/
          retention-days: 14
