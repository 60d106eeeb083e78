//! Checks of the blind view on real checkouts of the OWASP Benchmark.
