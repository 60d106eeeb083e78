//! Fresh cases from a seed.
//!
//! A program passes its input on twice, once raw and once defended, through a chain of steps. Each
//! step has two forms: one keeps the two values in their order, and one exchanges them. Only one
//! value reaches the sink, so the label is the parity of all the forms, and no step alone tells it.
//!
//! A [`Recipe`] says what to generate. [`pair`] draws two twins and their check from the
//! [`templates`], with [`words`] for names and [`dice`] for every choice. [`language`] lays out
//! their files, and [`folder`] writes them as an ordinary dataset.
//!
//! Recordings are keyed by the generated text, so it is frozen: a change to a template, a word or
//! the order of the draws needs a new [`VERSION`].

mod dice;
mod folder;
mod language;
mod pair;
mod recipe;
mod templates;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use folder::write;
pub(crate) use recipe::{Depths, Recipe};

const VERSION: u32 = 1;
