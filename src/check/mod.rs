//! Running a case's check on a patched source, in a sandbox.
