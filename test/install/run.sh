#!/usr/bin/env bash
# Installs felsen outside the checkout, and builds the Metropolis example against it with CMake, with
# pkg-config, and from a second Bazel workspace. It also builds and unpacks the Debian package.
# The second workspace would compile felsen again, so it links and runs only with --whole.
set -euo pipefail
root=$(dirname "$(realpath "$0")")/../..
cd "$root"
tools/setup.sh build package consumers
work=$(mktemp -d)
consumer_bazel() { (cd "$work/bazel" && bazel --batch --output_base="$work/output" "$@"); }
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
example=$root/docs/examples/metropolis.cc

# From a scrambled start, the sampler must find the splits that the data were simulated on.
finds_the_tree() {
  echo '((((((alder:.1,hazel:.1):.1,elm:.1):.1,maple:.1):.1,birch:.1):.1,fir:.1):.1,larch:.1,cedar:.1);' >"$work/start.nwk"
  "$1" data/dna.fasta "$work/start.nwk" 'HKY{4}+F+G4{0.5}' 8000 >"$work/splits"
  grep -qE '^(1.00|0.9.) elm fir$' "$work/splits"
  grep -qE '^(1.00|0.9.) hazel larch$' "$work/splits"
  echo "PASSED: ${1#"$work"/}"
}

# The prefix is moved, so nothing in it may hold its path.
tools/install.sh "$work/first"
mv "$work/first" "$work/prefix"
export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig
version=$(pkg-config --modversion felsen)
[[ $("$work/prefix/bin/felsen" --version) == "felsen $version" ]]
grep -q "version = \"$version\"" MODULE.bazel
[[ -e $work/prefix/lib/libfelsen.so.${version%.*} ]]
[[ -z $(grep -rhE '#include *[<"]' "$work/prefix/include" | grep -vE '<[a-z_]+>|<stddef.h>|"felsen/') ]]

cmake -S docs/examples -B "$work/cmake" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/cmake" --parallel >/dev/null
finds_the_tree "$work/cmake/metropolis"
finds_the_tree "$work/cmake/metropolis_static"

read -ra flags < <(pkg-config --cflags --libs felsen)
g++ -std=c++20 "$example" "${flags[@]}" -o "$work/pkg-config"
LD_LIBRARY_PATH=$work/prefix/lib finds_the_tree "$work/pkg-config"
for compiler in g++ clang++-14; do
  for name in fit_and_date sequencing_error; do
    "$compiler" -std=c++20 -Wall -Werror "docs/examples/$name.cc" "${flags[@]}" -o "$work/$name"
    LD_LIBRARY_PATH=$work/prefix/lib "$work/$name"
    echo "PASSED: $name with $compiler"
  done
done

# Each exported name is one that a header declares, and no class is one that they only mention.
public=$(cat "$work"/prefix/include/felsen/{,*/}*.h | grep -vE '^ *(friend |(class|struct) .*;$)')
exported=$(nm --dynamic --demangle --defined-only "$work/prefix/lib/libfelsen.so" | cut -c20- |
  sed -E 's/[(<{[].*//' | grep -oE 'felsen(::|_)[A-Za-z0-9_:]+' | tr -s : '\n' | sort -u)
grep -qx Likelihood <<<"$exported"
for name in $exported; do
  [[ $name == [A-Z]* ]] && declared="(class|struct|using) $name\b" || declared="\b$name\b"
  grep -qE "$declared" <<<"$public" || { echo "libfelsen.so exports $name" >&2 && false; }
done
echo "PASSED: exports"

read -ra flags < <(pkg-config --static --cflags --libs felsen | sed 's/-lfelsen/-l:libfelsen.a/')
gcc test/c/c_test.c "${flags[@]}" -o "$work/c_static"
"$work/c_static"

package=$(tools/deb.sh "$work")
dpkg-deb --field "$package" Depends | grep -q libtbb
dpkg-deb --extract "$package" "$work/unpacked"
[[ $("$work/unpacked/usr/bin/felsen" --version) == "felsen $version" ]]
echo "PASSED: ${package##*/}"

test/install/snapshot.sh "$work/felsen"
mkdir "$work/bazel"
cp "$example" "$work/bazel"
cat >"$work/bazel/WORKSPACE" <<WORKSPACE
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")

git_repository(
    name = "felsen",
    commit = "$(git -C "$work/felsen" rev-parse HEAD)",
    remote = "file://$work/felsen",
)

load("@felsen//tools/bazel:dependencies.bzl", "felsen_dependencies")

felsen_dependencies()
WORKSPACE
echo 'cc_binary(name = "metropolis", srcs = ["metropolis.cc"], copts = ["-std=c++20"], deps = ["@felsen"])' >"$work/bazel/BUILD"
if [[ ${1:-} == --whole ]]; then
  consumer_bazel build --nosandbox_debug --noshow_progress //:metropolis
  finds_the_tree "$work/bazel/bazel-bin/metropolis"
else
  consumer_bazel build --nosandbox_debug --noshow_progress --output_groups=compilation_outputs \
    //:metropolis @felsen//src/phylo
  echo "PASSED: a second workspace resolves felsen, and compiles against it"
fi
