name: Nix

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nix:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Check the flake
            command: nix flake check --keep-going --print-build-logs
          - name: Build and boot the kernel
            command: nix build --print-build-logs .#default .#allChecks.deployable
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Make room for a kernel with debug info
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/local/.ghcup /opt/hostedtoolcache
      - uses: cachix/install-nix-action@v31
        with:
          enable_kvm: true
          extra_nix_config: |
            system-features = nixos-test big-parallel kvm
      - name: ${{ matrix.name }}
        run: ${{ matrix.command }}
