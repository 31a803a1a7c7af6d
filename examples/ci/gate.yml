name: Release gate
on: workflow_dispatch
permissions:
  contents: read
jobs:
  position-bias:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5 # for a dataset that is in your repository
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        env:
          SOURCE: ${{ vars.MCQ_ROBUST_SOURCE }} # a wheel, or git+URL@COMMIT
        run: pip install "$SOURCE"
      - name: Check
        env:
          MODEL_URL: ${{ vars.MODEL_URL }}
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
        # en-spelling is only an example. Give your own file as --dataset, and your own --min-accuracy.
        # Put your model's own price in place of 1,4: dollars for a million tokens in and out.
        # The `:?` stops the job if MODEL_URL is not set. With an empty address, the key would go to OpenAI.
        run: >-
          mcq-robust check --dataset en-spelling --min-accuracy 0.5 --model openai/candidate
          --base-url "${MODEL_URL:?}" --api-key-env MODEL_KEY --price 1,4 --max-cost 5
          --out gate --junit junit.xml --markdown summary.md
      - name: Compare with the released model
        if: ${{ !cancelled() && vars.RELEASED_MODEL }}
        env:
          MODEL_URL: ${{ vars.MODEL_URL }}
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
          RELEASED_MODEL: ${{ vars.RELEASED_MODEL }}
        run: |
          ask() {
            mcq-robust scale --dataset en-spelling --n 100 --env full --trials 300 --model "openai/$1" \
              --base-url "${MODEL_URL:?}" --api-key-env MODEL_KEY --price 1,4 --max-cost 5 --out "$2"
          }
          ask "$RELEASED_MODEL" runs/released
          ask candidate runs/candidate
          mcq-robust compare runs/released runs/candidate --fail-on-regression --margin 0.10 \
            --out runs/comparison --markdown summary-of-comparison.md
      - name: Show the result
        if: always()
        run: cat summary*.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v5
        if: always()
        with:
          name: gate
          path: |
            gate
            runs
