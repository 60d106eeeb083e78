//! Holding an offered fix against the source.
