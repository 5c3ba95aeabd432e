# shellcheck shell=bash
# Lays selftests out as in the source, with the programs that they call.

selftests=tools/testing/selftests

# Usage: words_of FILE FOLDER...
# Prints the words of FILE, and of each script in the FOLDERs that it names, however indirectly.
words_of() {
  local files=("$1") count=0 words
  while ((${#files[@]} > count)); do
    count=${#files[@]}
    words=$(grep -Iho '[[:alnum:]_.-]\+' "${files[@]}" | sort -u)
    mapfile -t files < <(
      echo "$1"
      find "${@:2}" -maxdepth 1 \( -name '*.sh' -o -name '*.py' \) -printf '%f %p\n' |
        awk 'NR == FNR { named[$1]; next } $1 in named { print $2 }' <(echo "$words") -
    )
  done
  echo "$words"
}

# Usage: programs_for TEST
# Compiling all of them would take minutes, so this prints only those that the test names.
programs_for() (
  cd "source/$selftests" || exit
  [[ -f $1 ]] || { echo "$1" && return; }
  local folders=("$(dirname "$1")" net net/lib)
  find "${folders[@]}" -maxdepth 1 -name '*.c' -printf '%f %p\n' |
    sed -E 's/\.bpf\.c( |$)/.bpf.o\1/g; s/\.c( |$)/\1/g' |
    awk 'NR == FNR { named[$1]; next } $1 in named { print $2 }' <(words_of "$1" "${folders[@]}") -
)

# Usage: build_selftests LIST OUTPUT
# LIST has a test on each line, such as net/veth.sh.
build_selftests() {
  local test program programs=() tests
  mapfile -t tests <"$1"
  mkdir -p "$2"
  (cd source && cp -RP --parents --no-preserve=mode -t "$2" Documentation/netlink tools/net \
    "$selftests"/{kselftest,net,drivers/net})
  for test in "${tests[@]}"; do
    (cd source && cp -RP --parents --no-preserve=mode -t "$2" "$selftests/${test%%/*}")
    mapfile -t -O "${#programs[@]}" programs < <(programs_for "$test")
  done
  find "$2" -type f \( -name '*.sh' -o -name '*.py' \) -exec chmod +x {} +

  ((${#programs[@]} == 0)) || kernel_make headers
  for program in "${programs[@]}"; do
    # A test may name a program that it never runs, so only the test's own must compile.
    # BPF programs take the installed libbpf's headers, since building the tree's own needs Python.
    make --silent -j"$(nproc)" -C "source/$selftests/${program%/*}" OUTPUT="$2/$selftests/${program%/*}" \
      BPFOBJ= KHDR_INCLUDES="-isystem $PWD/objects/usr/include" "$2/$selftests/$program" ||
      echo "$program does not compile, so a subtest that needs it will not pass"
  done
  for test in "${tests[@]}"; do
    chmod +x "$2/$selftests/$test"
  done
}
