# The series of a kernel version such as "6.12". Builtins only.
version:
import ./read.nix {
  list = "series-${version}";
  role = "proofs";
}
