{debian,...}: debian.runtime
