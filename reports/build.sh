#!/usr/bin/env bash
# Makes each reference report, and keeps its small part. DATA is a folder with the public files: see README.md.
# Usage, from the project's root: reports/build.sh DATA [NAME...]
set -euo pipefail
data=$1
names=("${@:2}")
if [ ${#names[@]} = 0 ]; then names=(effective-options mmlu banking77 banking77-cure default mmlu-pro agent-panel); fi

keep() {
    rm -rf "reports/$1" && mkdir -p "reports/$1/figures"
    cp "runs/$1"/figures/*.png "reports/$1/figures/"
    cp "runs/$1/summary.md" "reports/$1/"
    for extra in "${@:2}"; do cp -r "runs/$1/$extra" "reports/$1/"; done
}

for name in "${names[@]}"; do
    case $name in
    effective-options)
        mcq-robust scale --dataset match --dataset "$data/tasks/banking77_test.csv" --n 4,10,20,50 --trials 100 \
            --answer-format score --answer-by number --model hf/google/flan-t5-small \
            --model hf/google/flan-t5-base --model hf/google/flan-t5-large --model baseline/overlap \
            --out runs/effective-options
        keep effective-options
        ;;
    mmlu)
        mcq-robust scale --dataset "$data/benchmarks/mmlu/test" --shots-from "$data/benchmarks/mmlu/dev" --shots 5 \
            --as-published --protocol lm-eval --n 4,10,20 --trials 200 --model hf/google/flan-t5-small --out runs/mmlu
        keep mmlu
        ;;
    banking77)
        mcq-robust scale --n 4,10,20,50,77 --dataset "$data/tasks/banking77_test.csv" --model hf/google/flan-t5-base \
            --model baseline/overlap --answer-format score --answer-by number,text --trials 154 --rematch \
            --out runs/banking77
        keep banking77
        ;;
    banking77-cure)
        mcq-robust cure --n 77 --dataset "$data/tasks/banking77_test.csv" --model hf/google/flan-t5-base --trials 77 \
            --out runs/banking77-cure
        keep banking77-cure
        ;;
    default)
        mcq-robust scale --n 4,10,50,100 --out runs/default
        keep default report.html
        # The README's picture of the first screen.
        chromium --headless --no-sandbox --hide-scrollbars --window-size=1366,900 \
            --screenshot=reports/default/first-screen.png "file://$PWD/reports/default/report.html"
        ;;
    mmlu-pro)
        mcq-robust diagnose "$data/logs/mmlu_pro.csv" --out runs/mmlu-pro
        keep mmlu-pro
        ;;
    agent-panel)
        mcq-robust gap analyze "$data/agents/panel.jsonl.gz" --answers exact --embeddings --out runs/agent-panel
        keep agent-panel
        ;;
    *)
        echo "There is no reference report called $name." >&2
        exit 2
        ;;
    esac
done
