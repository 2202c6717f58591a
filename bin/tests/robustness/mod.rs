//! Input that nobody meant to send: mutated, oversized, or simply a great deal of it.

mod limits;
mod mutations;
mod mutator;
mod soak;

/// A number that a variable can change, for a longer run than the suite's.
fn setting(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |text| text.parse().unwrap_or_else(|_| panic!("{variable} is a number")))
}
