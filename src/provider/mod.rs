//! Asking models: the `Provider` trait and the built-in providers.
