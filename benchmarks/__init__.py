"""A regular package, as pyarrow 17 installs a `benchmarks` that would hide a namespace one."""
