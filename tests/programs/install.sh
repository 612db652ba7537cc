#!/bin/sh
# Usage: install.sh CMAKE SOURCE BUILD LIBDIR VERSION, with CC set.
# Installs, moves the prefix, and uses what is there as a stranger's project would.
set -eux
cmake=$1 source=$2 build=$3 libdir=$4 version=$5
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

DESTDIR=$scratch "$cmake" --install "$build" --prefix /first >/dev/null
mv first prefix
library=$scratch/prefix/$libdir/libferrule.so
[ "$(prefix/bin/ferrule --version)" = "ferrule $version" ]

# The library exports exactly what the headers declare, and needs only the C library.
sed -n 's/^FR_API .*[ *]\(fr_[a-z0-9_]*\)(.*/\1/p' prefix/include/ferrule/*.h | sort >declared
nm -D --defined-only "$library" | awk '{print $3}' | sort >exported
diff declared exported
readelf -d "$library" >dynamic
grep -q "SONAME.*\\[libferrule.so.${version%%.*}\\]" dynamic
grep -q NODELETE dynamic
if grep NEEDED dynamic | grep -vE '\[(libc|libm|libpthread|libdl|ld-linux[^.]*)\.so'; then exit 1; fi
strip -o stripped "$library"
[ "$(wc -c <stripped)" -le 3000000 ]
# Its calls to its own functions are direct.
if readelf -rW "$library" | grep ' fr_'; then exit 1; fi
# A program that links the archive meets no name outside the prefix.
if nm -g --defined-only "${library%.so}.a" | awk 'NF == 3 {print $3}' | grep -v '^fr_'; then exit 1; fi

# Each header stands alone, in C and in C++.
strict='-Wall -Wextra -Wpedantic -Werror -Iprefix/include'
for header in prefix/include/ferrule/*.h; do
    echo "#include <ferrule/${header##*/}>" >alone.c
    "$CC" -std=c11 $strict -fsyntax-only alone.c
    "${CXX:-c++}" -std=c++11 $strict -fsyntax-only -x c++ alone.c
done

# In C++ a list takes any integers, evaluates each once, and can be kept in a variable.
cat >lists.cpp <<END
#include <ferrule/types.h>
int main()
{
    size_t next = 2;
    auto kept = FR_SHAPE(next++, -1);
    fr_ints list = kept;
    return !(next == 3 && list.count == 2 && list.items[0] == 2 && list.items[1] == -1);
}
END
"${CXX:-c++}" -std=c++11 $strict lists.cpp -o lists
./lists

# Each adapter whose library is here stands alone too. Nothing else includes one.
for adapter in glib:glib-2.0 libuv:libuv; do
    header=ferrule/loops/${adapter%:*}.h
    [ -f "prefix/include/$header" ]
    if ! flags=$(pkg-config --cflags "${adapter#*:}" 2>/dev/null); then
        echo "skip $header: needs ${adapter#*:}"
        continue
    fi
    echo "#include <$header>" >alone.c
    "$CC" -std=c11 -D_POSIX_C_SOURCE=200112L $strict $flags -fsyntax-only alone.c
    "${CXX:-c++}" -std=c++11 $strict $flags -fsyntax-only -x c++ alone.c
done
if grep '#include.*loops/' prefix/include/ferrule/*.h; then exit 1; fi

export PKG_CONFIG_PATH="$scratch/prefix/$libdir/pkgconfig"
[ "$(pkg-config --modversion ferrule)" = "$version" ]
sample=$source/examples/softmax.c
# shellcheck disable=SC2046 # Lists of flags.
{
    "$CC" -std=c11 $strict "$sample" -o shared $(pkg-config --cflags --libs ferrule)
    "${CXX:-c++}" $strict -x c++ "$sample" -o c++ $(pkg-config --cflags --libs ferrule)
    "$CC" "$sample" -o static $(pkg-config --static --cflags --libs ferrule |
        sed 's/-lferrule/-l:libferrule.a/')
}

mkdir user
cat >user/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(ferrule $version REQUIRED)
add_executable(shared "$sample")
target_link_libraries(shared ferrule::ferrule)
add_executable(static "$sample")
target_link_libraries(static ferrule::ferrule_static)
END
"$cmake" -S user -B user -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
"$cmake" --build user >/dev/null
if readelf -d static user/static | grep libferrule; then exit 1; fi

# The softmax of the float32 values (0, 0) is (0.5, 0.5).
printf '\223NUMPY\001\000\166\000%-117s\n' \
    "{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }" >header
printf '\000\000\000\000\000\000\000\000' | cat header - >input.npy
printf '\000\000\000\077\000\000\000\077' | cat header - >expected.npy
for program in shared c++ static user/shared user/static; do
    LD_LIBRARY_PATH=$scratch/prefix/$libdir "./$program" input.npy output.npy
    cmp expected.npy output.npy
    rm output.npy
done
if ./static absent.npy output.npy 2>message; then exit 1; fi
grep -q "absent.npy.*No such file" message
