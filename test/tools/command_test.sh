#!/usr/bin/env bash
# What only the process shows: flags, streams and exit statuses.
set -uo pipefail
felsen=$PWD/tools/felsen
out=$TEST_TMPDIR/out
err=$TEST_TMPDIR/err
failures=0

# expect STATUS FILE TEXT COMMAND: the command exits so, and leaves that text in that file.
expect() {
  eval "$4" >"$out" 2>"$err"
  local status=$?
  [[ $status == "$1" ]] && grep -qF -- "$3" "$2" && return
  echo "FAILED with status $status: $4" && cat "$err"
  failures=$((failures + 1))
}

expect 0 "$out" '"gradient":{"branch_lengths":[' '$felsen evaluate data/dna.json'
value=$(grep -o '"log_likelihood":[^,]*' "$out" | cut -c1-28)
expect 0 "$out" "$value" '(cd data && $felsen evaluate - <dna.json)'
expect 0 "$out" "$value" '$felsen evaluate --compute gradient,site_rates data/dna.json --engine eager --threads 1'
expect 0 "$out" "$value" '$felsen evaluate --alignment <(gzip <data/dna.fasta) --tree data/tree.nwk --model "HKY{4}+FU{.3/.2/.22/.28}+G{.5}"'
expect 0 "$err" '--seed' '$felsen simulate --tree "(a:1,b:1);" --model JC --sites 5'

# Each example in the help runs.
for command in "" evaluate search fit compare date sample simulate; do
  expect 0 "$out" Example '$felsen $command --help'
  while read -r example; do
    expect 0 "$out" alder "\$felsen $example"
  done < <("$felsen" $command --help | sed -n 's/^  felsen //p')
done

# Ctrl-C leaves a summary, and a pipe sees no progress bar.
run=$TEST_TMPDIR/run
interrupt() {
  "$felsen" sample data/dna.json --warmup 30 --draws 1000000 --chains 1 --prefix "$run" &
  until grep -qs '^20\s' "$run.1.log" || ! kill -0 $!; do sleep 0.1; done
  kill -INT $!
  wait $!
}
expect 130 "$out" '"summary":{"branch_lengths"' interrupt
grep -q $'\r' "$err" && echo "FAILED: progress in a pipe" && failures=$((failures + 1))
expect 0 "$run.summary.tree" 'length_95%_CI={' true
expect 2 "$err" '--overwrite or --resume' '$felsen sample data/dna.json --prefix $run'
expect 2 "$err" 'requires --prefix' '$felsen fit data/dna.json --mcmctree'
expect 0 "$run-fit.in.BV" Hessian '$felsen fit data/dated.json --prefix $run-fit --mcmctree'
expect 0 "$run-fit.rooted.nwk" '16 1' true
# Ctrl-C leaves a search's best tree, from which it goes on.
search="search --alignment data/dna.fasta --model K80 --prefix $run-search"
interrupt_search() {
  "$felsen" $search --bootstrap 100000 &
  until grep -qs '"replicates":\[{' "$run-search.state" || ! kill -0 $!; do sleep 0.1; done
  kill -INT $!
  wait $!
}
expect 130 "$run-search.nwk" alder interrupt_search
expect 0 "$out" '"replicates":1' '$felsen $search --bootstrap 1 --resume'
# The tutorial on selection.
gene='--alignment data/gene.fasta --tree data/gene.nwk'
expect 0 "$out" '"log_likelihood":-3443.30' '$felsen compare $gene --model GY94+M1a --model GY94+M2a --no-standard-errors'
grep -q '"degrees":2,"p_value":1\.8[0-9]*e-17' "$out" || { echo "FAILED: the test of M2a" && failures=$((failures + 1)); }
expect 0 "$out" '"log_likelihood":-3404.78' '$felsen fit $gene --model GY94+M2a --compute positive_selection --prefix $run-gene'
expect 0 "$run-gene.html" '7 of the 200 codons' true

expect 0 "$out" 'HKY (HKY85)' '$felsen models'
expect 0 "$out" '"rate_sigma"' '$felsen schema'

expect 2 "$err" evaluate '$felsen'
expect 2 "$err" --tre '$felsen evaluate --tre x'
expect 2 "$err" 'nowhere.json: cannot be opened' '$felsen evaluate nowhere.json'
expect 2 "$err" '--threads must be a whole number' '$felsen evaluate data/dna.json --threads many'
expect 2 "$err" FELSEN_SIMD 'FELSEN_SIMD=MMX $felsen evaluate data/dna.json'
expect 2 "$out" '"tree_index":1,"error":' '$felsen evaluate data/dna.json --tree "(alder:1,elm:1);(oak:1);"'
expect 1 "$err" 'cannot write' '$felsen evaluate data/dna.json >/dev/full'
expect 1 "$err" 'cannot write' '$felsen simulate data/dna.json --sites 500000 | true'
exit $failures
