//! Bless and ratchets: the only code that writes to the user's tree.

pub mod bless;
mod list;
pub mod ratchet;
pub mod rewrite;
