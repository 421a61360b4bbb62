# shellcheck shell=bash
# What tools/run, tools/test and .ci/run share. Standard output stays free for the program's results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "warpline: $*" >&2; }

# install_packages LIST...: installs the Debian packages that these files name and the machine lacks.
install_packages() {
  # No process substitution here: a bare chroot has no /dev/fd.
  local wanted installed package missing=() sudo=()
  mapfile -t wanted <<<"$(grep --no-filename '^[a-z0-9]' "$@")"
  if ! command -v apt-get >/dev/null; then
    [ -e "$root/build/warpline" ] || say "the build needs your system's form of these Debian packages: ${wanted[*]}"
    return
  fi
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
  for package in "${wanted[@]}"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$EUID" = 0 ] || sudo=(sudo)
  say "installing ${missing[*]}"
  "${sudo[@]}" apt-get -qq update >&2 || true # one dead repository should not stop the others
  if ! "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" \
    </dev/null >&2; then
    say "could not install them; as root, run: apt-get install ${missing[*]}"
    exit 2
  fi
}

# configure FOLDER [CMAKE OPTIONS]: a new folder gets Ninja, and an old one keeps its generator.
configure() { CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$@" --log-level=WARNING >&2; }

# build FOLDER [CMAKE OPTIONS]: one job a core, but no more than one for each 1.5 GiB of memory.
build() {
  local jobs=$(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) / (1536 << 20)))
  jobs=$((jobs > $(nproc) ? $(nproc) : jobs < 1 ? 1 : jobs))
  cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" >&2
}

# run_tests FOLDER [CTEST OPTIONS]
run_tests() { ctest --test-dir "$@" --parallel "$(nproc)" --output-on-failure --no-tests=error; }
