//! Pins the output of the views.
