#!/usr/bin/env bash
# run.sh FUZZER CKPT LIMIT [TARGET]...: runs each target from the project's own files. LIMIT is one
# of libFuzzer's options, such as -runs=500 or -max_total_time=120. What fails is left beside FUZZER.
set -euo pipefail

fuzzer=$(realpath "$1") ckpt=$(realpath "$2") limit=$3
targets=("${@:4}")
((${#targets[@]})) ||
  targets=(bundle v1 graphs objects state safetensors shards pytorch keras gguf frozen events
    npy labels recipe plan settings summary)
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
fixtures=$root/tests/fixtures
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

json() { python3 -c "import json, sys; data = json.load(open(sys.argv[1]))"$'\n'"$1" "${@:2}"; }

# seed TARGET: fills the current folder.
seed() {
  case $1 in
    bundle)
      "$ckpt" edit "$fixtures/keyed/broken_slots" --evict-steps 0 --keep 'item_emb|global_step' \
        -o "$work/table/m" &>"$work/log" || cat "$work/log"
      for data in "$fixtures"/*/*.data-00000-of-00001 "$work"/table/*.data-*; do
        cat "$data" <(printf '<index>') "${data%.data-*}.index" >"$(cksum <"$data" | tr ' ' _)"
      done
      ;;
    v1) cp "$fixtures"/v1_*/model.ckpt-40{,-00000-*} . 2>/dev/null || true ;;
    graphs) cp --backup=numbered "$fixtures"/*/{*.meta,*.pb,*.pbtxt} . ;;
    objects)
      for run in tf219_keras3_adam tf215_legacy_adam tf215_adam; do
        "$ckpt" export "$fixtures/$run" --match OBJECT_GRAPH -o "$work/objects.npy" >/dev/null
        tail -c +129 "$work/objects.npy" >"$run"
      done
      ;;
    state) cp --backup=numbered "$fixtures"/*/checkpoint . ;;
    safetensors) cp "$fixtures"/safetensors/*/*.safetensors . ;;
    shards) cp "$fixtures"/safetensors/sharded/*.json . ;;
    pytorch) cp "$fixtures"/pytorch/*.* . ;;
    keras) cp "$fixtures"/keras/*.{keras,h5} . ;;
    gguf) python3 -B "$root/tests/bench/make_gguf.py" . 512 ;;
    summary) cp "$fixtures"/summaries/version_1/* . && truncate --size=-4 ./* ;;
    frozen) cp "$fixtures"/frozen/*.pb . ;;
    events) cp --backup=numbered "$fixtures"/events/{,eval/}*tfevents* . ;;
    npy)
      for key in float/float16 int/beyond_2_53 complex/complex64 bool/matrix; do
        "$ckpt" export "$fixtures/tf219_dtypes" --match "^$key" -o "${key#*/}.npy" >/dev/null
      done
      ;;
    labels) cp "$root"/resources/samples/recommender/{*.tsv,run_a/*.pbtxt} "$fixtures"/warm_start/vocab/* . ;;
    recipe)
      json 'for i, step in enumerate(data["steps"]):
  step.update({"name": "dnn/dense/kernel"} if "name" in step else {})
  json.dump(dict(data, steps=[step]), open(str(i), "w"))' "$fixtures/recipes/version_1.json"
      ;;
    plan) cp "$fixtures"/plans/*.json . ;;
    settings)
      json 'for i, case in enumerate(data):
  json.dump({key: case[key] for key in case.keys() - {"expect"}}, open(str(i), "w"))' \
        "$fixtures/warm_start/cases.json"
      printf '%s\n' "WarmStartSettings('x', vars_to_warm_start=[r'^((?!Adam).)*\$', 'a' \"b\"])" >call
      ;;
  esac
}

# Debian's protobuf is not instrumented, and so does not mark its containers.
export ASAN_OPTIONS=detect_container_overflow=0
# libhdf5 loses a few hundred bytes for each damaged object header.
echo leak:libhdf5 >"$work/leaks"
export LSAN_OPTIONS=suppressions=$work/leaks:print_suppressions=0
status=0
for target in "${targets[@]}"; do
  mkdir "$work/$target"
  (cd "$work/$target" && seed "$target")
  [[ -n $(ls "$work/$target") ]] || { echo "$target has no seeds" >&2 && exit 2; }
  # libhdf5 asks malloc for whatever length a damaged file gives, and takes a refusal as an error.
  # Our own `new` still fails the run.
  options=$ASAN_OPTIONS
  [[ $target != keras ]] || options+=:allocator_may_return_null=1:max_allocation_size_mb=511
  if ASAN_OPTIONS=$options "$fuzzer" --target="$target" -seed=1 "$limit" -max_len=262144 -timeout=25 \
    -malloc_limit_mb=512 -close_fd_mask=2 -artifact_prefix="$(dirname "$fuzzer")/$target-" "$work/$target" 2>"$work/log"; then
    echo "$target: $(tail -1 "$work/log")"
  else
    grep -v '^#[0-9]' "$work/log" | tail -60
    status=1
  fi
done
exit "$status"
