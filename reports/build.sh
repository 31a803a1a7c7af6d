#!/usr/bin/env bash
# Makes each reference report, and keeps its small part. DATA is a folder with the public files: see README.md.
# Usage, from the project's root: reports/build.sh DATA
set -euo pipefail

keep() {
    rm -rf "reports/$1" && mkdir -p "reports/$1/figures"
    cp "runs/$1"/figures/*.png "reports/$1/figures/"
    cp "runs/$1/summary.md" "reports/$1/"
    for extra in "${@:2}"; do cp -r "runs/$1/$extra" "reports/$1/"; done
}

mcq-robust scale --n 4,10,20,50,77 --dataset "$1/tasks/banking77_test.csv" --model hf/google/flan-t5-base \
    --model baseline/overlap --answer-format score --answer-by number,text --trials 154 --rematch --out runs/banking77
keep banking77
mcq-robust cure --n 77 --dataset "$1/tasks/banking77_test.csv" --model hf/google/flan-t5-base --trials 77 \
    --out runs/banking77-cure
keep banking77-cure
mcq-robust scale --n 4,10,50,100 --out runs/default
keep default report.html
mcq-robust diagnose "$1/logs/mmlu_pro.csv" --out runs/mmlu-pro
keep mmlu-pro
mcq-robust gap analyze "$1/agents/panel.jsonl.gz" --answers exact --embeddings --out runs/agent-panel
keep agent-panel
