#!/bin/sh
# Usage: tool.sh FERRULE VERSION [EMULATOR...]
set -eu
tool=$1 version=$2
shift 2
emulator=$*
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export FERRULE_CACHE_DIR="$scratch/a cache"

fail() {
    echo "FAIL: ferrule $last: $1. It printed:"
    cat "$scratch/out" "$scratch/err"
    exit 1
}

# run STATUS ARGUMENT...
run() {
    wanted=$1 status=0
    shift
    last=$*
    $emulator "$tool" "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    [ $status = "$wanted" ] || fail "exit status $status, not $wanted"
    [ $status != 0 ] || [ ! -s "$scratch/err" ] || fail "it wrote to standard error"
}

# printed out|err PATTERN
printed() { grep -qE -- "$2" "$scratch/$1" || fail "no '$2' in std$1"; }

run 0 --version
printed out "^ferrule $version\$"
run 0 --help
printed out '^usage: ferrule'
run 0 cache -h
printed out 'cache clear'
run 2
printed err '^usage: ferrule'
run 2 cache wipe
printed err 'unknown command: cache wipe'
run 2 devices extra

run 0 devices
printed out "^  $FERRULE_DEVICE(:[0-9]+)? \\(default\\): ."
[ "$(grep -c '(default)' "$scratch/out")" = 1 ] || fail "not exactly one default"
for pattern in '^  cpu' '^  cuda' '^  opencl' 'memory: +[0-9.]+ [MGT]iB' 'float64: +yes' \
    'NVRTC.*: .' 'CLBlast.*: .' 'OpenBLAS.*: .' 'C compiler.*: .'; do
    printed out "$pattern"
done
(
    export FERRULE_DEVICE=abacus
    run 1 devices
    printed out '^  cpu: '
    printed err 'abacus'
)
(
    mkdir "$scratch/no-drivers"
    export FERRULE_DEVICE=cpu OCL_ICD_VENDORS="$scratch/no-drivers"
    unset OCL_ICD_FILENAMES
    run 0 devices
    printed out '\(opencl\): unavailable: .*[Ii]nstall'
)

# A .safetensors file, whose header is padded to 256 bytes.
model="$scratch/a model"
printf '\0\1\0\0\0\0\0\0%-256s12345678' '{"__metadata__":{"by":"a\nb\u0000\\"},
"w\u001b[2J\u202e":{"dtype":"BF16","shape":[1,3],"data_offsets":[0,6]},
"small":{"dtype":"F8_E5M2","shape":[2],"data_offsets":[6,8]}}' >"$model"
(
    export FERRULE_DEVICE=abacus
    run 0 inspect "$model"
    for pattern in '^format: safetensors$' '^arrays: 2$' '^size: +8 bytes$' \
        '^w\\x1b\[2J\\u202e  bfloat16  \(1, 3\) +6$' '^small {11}F8_E5M2 +\(2,\) +2 .*lacks' \
        '^  by: a\\nb\\x00\\\\$'; do
        printed out "$pattern"
    done
)
run 0 inspect "$(dirname "$0")/../../examples/data/digits.npy"
printed out '\(1797, 64\)'
head -c 270 "$model" >"$scratch/cut"
run 1 inspect "$scratch/cut"
printed err 'truncated'
run 1 inspect "$scratch/absent"
printed err 'absent.*No such file'
run 2 inspect
run 2 inspect --all
run 2 inspect "$model" "$model"

kernels="$scratch/my kernels.cl"
mkdir "$scratch/headers"
echo 'typedef T element;' >"$scratch/headers/element.h"
printf '\357\273\277#include <element.h>\r\n// caf\303\251\r\n%s\r\n%s\r\n' \
    'kernel void fill(global element *x, int n) { x[n] = VALUE; }' \
    'kernel void idle(local int *x) {}' >"$kernels"
(
    export FERRULE_DEVICE=abacus
    set -- check "$kernels" -DT=float -D VALUE -I "$scratch/headers"
    run 0 "$@"
    printed out '^kernel fill\(global float \*x, int n\)$'
    printed out '^kernel idle\(local int \*x\)$'
    run 0 "$@" --emit ir
    printed out 'write float32'
    run 0 "$@" --emit=cuda --kernel fill --group 8,4
    printed out '__global__ void __launch_bounds__\(32\)'
    printed out 'atomicCAS'
    run 0 "$@" --emit cuda --unchecked
    ! grep -q atomicCAS "$scratch/out" || fail "it still reports stray accesses"
    run 0 "$@" --emit opencl
    printed out '^__kernel '
    run 0 "$@" --emit c
    printed out 'ferrule_kernel\('
    run 1 "$@" --kernel absent
    printed err 'absent.*fill'
    run 1 "$@" --emit ir --group 0
    run 2 "$@" --emit metal
    run 2 "$@" --group 1,2,3,4
    run 2 "$@" --group 1,
    run 2 "$@" -D
    run 2 "$@" other.cl
)
run 1 check "$kernels" -DT=float "-I$scratch/headers"
printed err "^$kernels:3:53: error: .*'VALUE'"
printed err '^ {52}\^$'
run 1 check "$scratch/absent"
printed err 'absent.*No such file'
run 1 check /dev/zero
printed err 'NUL byte'
run 2 check

run 0 cache clear
run 0 cache
printed out "^directory: .*/a cache\$"
printed out '^entries: +0$'
head -c 2048 /dev/zero >"$FERRULE_CACHE_DIR/0123456789abcdef.kernel"
echo mine >"$FERRULE_CACHE_DIR/notes"
run 0 cache
printed out '^entries: +1$'
printed out '^size: +2.0 KiB$'
run 0 cache clear
[ "$(ls -A "$FERRULE_CACHE_DIR")" = notes ] || fail "the wrong files are left"
chmod 777 "$FERRULE_CACHE_DIR"
run 0 cache
printed out '^problem: .*other users can write'
run 1 cache clear
printed err 'other users can write'

last='--version, with no output'
if $emulator "$tool" --version >&- 2>"$scratch/err"; then fail "it succeeded"; fi
