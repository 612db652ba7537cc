#!/bin/sh
# Usage: packages.sh FOLDER ROUTE...
# Gets Ferrule by each route as a stranger would, outside the checkout, and clusters the digits with
# it. FOLDER is a build, for the first two routes.
#   installed      pkg-config and find_package, after `cmake --install`
#   deb            installs the package in the system, as root, and removes it again
#   fetch_content  CMake's FetchContent, from a git URL
#   wheel          needs Python's `build`
#   pip_git        pip, from a git URL
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
build=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH LD_LIBRARY_PATH PKG_CONFIG_PATH
export FERRULE_DEVICE=cpu
cp "$checkout/examples/kmeans.c" "$checkout/examples/kmeans.py" "$checkout/examples/data/digits.npy" .
# Of the labels that examples/check_kmeans.py finds equal to scikit-learn's.
checksum=5c53011d733d1342ca8786635ba86f866d3ddb23946651de5ce5cec47edc6780

quietly() { "$@" >log 2>&1 || { cat log && false; }; }

# Makes $url a repository of the checkout's files as they are now.
url=file://$scratch/ferrule.git
publish() (
    export GIT_DIR="$scratch/ferrule.git"
    [ ! -d "$GIT_DIR" ] || exit 0
    git init --quiet --bare --initial-branch main
    git --work-tree "$checkout" add --all
    git --work-tree "$checkout" -c user.name=test -c user.email=test commit --quiet --message test
)

clusters() {
    rm -f labels.npy
    quietly "$@" digits.npy 10 labels.npy
    echo "$checksum labels.npy" | sha256sum --check --quiet
}

through_pkg_config() {
    # shellcheck disable=SC2046 # A list of flags.
    cc kmeans.c -o kmeans $(pkg-config --cflags --libs ferrule)
    clusters ./kmeans
}

# through_cmake LINES OPTION...
through_cmake() {
    rm -rf project && mkdir project
    cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(stranger C)
$1
add_executable(kmeans ../kmeans.c)
target_link_libraries(kmeans PRIVATE ferrule::ferrule)
END
    shift
    quietly cmake -S project -B project/build "$@"
    quietly cmake --build project/build
    clusters project/build/kmeans
}

through_pip() {
    rm -rf environment
    python3 -m venv environment
    quietly environment/bin/pip install "$1"
    clusters environment/bin/python kmeans.py
}

installed() (
    quietly cmake --install "$build" --prefix "$scratch/prefix"
    through_cmake "find_package(ferrule 0.1 REQUIRED)" "-DCMAKE_PREFIX_PATH=$scratch/prefix"
    LD_LIBRARY_PATH=$(dirname "$(find "$scratch/prefix" -name libferrule.so)")
    export LD_LIBRARY_PATH PKG_CONFIG_PATH="$LD_LIBRARY_PATH/pkgconfig"
    through_pkg_config
)

deb() (
    as_root=
    [ "$(id -u)" = 0 ] || as_root="sudo -n"
    if dpkg-query --show --showformat '${db:Status-Status}' ferrule 2>/dev/null | grep -qx installed; then
        echo "This would replace the ferrule package that is installed." >&2
        exit 1
    fi
    quietly cpack --config "$build/CPackConfig.cmake" -B packages
    [ "$(dpkg-deb --field packages/ferrule_*.deb Depends | cut -d ' ' -f 1,4-)" = libc6 ]
    trap '$as_root dpkg --purge ferrule >/dev/null' EXIT
    quietly $as_root dpkg --install packages/ferrule_*.deb
    /usr/bin/ferrule devices | grep -q 'cpu (default)'
    through_pkg_config
    through_cmake "find_package(ferrule 0.1 REQUIRED)"
)

fetch_content() {
    publish
    through_cmake "include(FetchContent)
FetchContent_Declare(ferrule GIT_REPOSITORY $url GIT_TAG main)
FetchContent_MakeAvailable(ferrule)"
}

# It is built from the source archive, which must therefore be whole.
wheel() {
    publish
    quietly git clone "$url" source
    quietly python3 -m build --outdir dist source
    through_pip dist/*-cp311-abi3-*.whl
    "$checkout/tests/programs/wheel.sh" environment
}

pip_git() {
    publish
    through_pip "git+$url"
}

for route; do
    "$route"
    echo "ok   $route"
done
