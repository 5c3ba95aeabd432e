{
  # For the portable platform: "git+file:///path/to/netproof?dir=portable"
  inputs.netproof.url = "path:/path/to/netproof";

  outputs =
    { netproof, ... }:
    {
      checks.x86_64-linux = netproof.lib.scenarioChecks {
        name = "jumbo";
        folder = ./jumbo;
        # Added to the patched kernel, as in
        # { name = "mine"; patch = ./mine.patch; proofs = [ "jumbo:my_proof" ]; }
        patches = [ ];
      };
    };
}
