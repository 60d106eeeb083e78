//! What a model is shown of a case.
