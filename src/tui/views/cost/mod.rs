//! The Cost tab: destinations, their connections and those connections' tables, a month at a time.

mod cells;
mod detail;
mod list;

pub use detail::fill;
pub use list::{bars, listing};
