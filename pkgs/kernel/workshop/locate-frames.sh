# shellcheck shell=bash
# Finds the source lines of a trace. Each line of FRAMES is a function, an offset into it and
# its size, in decimal.

# Usage: recompile_with_lines FRAMES
# Prints the objects that hold the frames. Debug info changes no instruction, so only these
# need it, and only now.
recompile_with_lines() {
  local object found=()
  while read -r object; do
    [[ ! -f source/${object%.o}.c && ! -f source/${object%.o}.S ]] || found+=("$object")
  done < <(
    cd objects || exit
    find . \( -path ./tools -o -path ./scripts -o -name boot -o -name realmode -o -name vdso \) \
      -prune -o -name '*.o' ! -name vmlinux.o -printf '%P\n' |
      xargs nm --print-file-name --defined-only 2>/dev/null |
      awk -F'[: ]' 'NR == FNR { wanted[$1]; next } $3 ~ /^[tTW]$/ && $4 in wanted { print $1 }' "$1" - |
      sort -u
  )
  ((${#found[@]} > 0)) || return 0
  kernel_make KCFLAGS=-g1 KAFLAGS=-g "${found[@]}" >&2
  printf 'objects/%s\n' "${found[@]}"
}

# Usage: locate_frames FRAMES ELF...
# Prints each frame, and after tabs its functions and their lines, the innermost first.
locate_frames() {
  local frames=$1 file name offset size section start length gap least options
  for file in "${@:2}"; do
    objdump --syms "$file" |
      awk -v file="$file" 'NR == FNR { wanted[$1]; next } $NF in wanted && $(NF - 2) ~ /text/ {
        print $NF, file, $(NF - 2), $1, $(NF - 1) }' "$frames" -
  done >symbols

  while read -r name offset size; do
    # Static functions share names. A trace gives a size with its padding, so the nearest fits.
    least=$((size + 1)) options=()
    while read -r _ file section start length; do
      gap=$((size - 16#$length))
      ((gap >= 0 && gap < least)) || continue
      least=$gap
      options=(--exe="$file" "$(printf %x $((16#$start + offset)))")
      [[ $file == */vmlinux ]] || options+=(--section="$section")
    done < <(awk -v name="$name" '$1 == name' symbols)
    ((${#options[@]} > 0)) || continue
    printf '%s\t' "$name $offset $size"
    addr2line --functions --inlines "${options[@]}" |
      sed -E 's, \(discriminator .*,,; s,^(/.*/)?source/,,' | paste -s
  done <"$frames"
}
