//! Monthly active rows (MAR), and what they cost. No float touches money.

mod chargeback;
mod money;
mod month;
mod prices;
mod statement;
#[cfg(test)]
pub mod tests;
mod usage;

pub use chargeback::{Payer, chargeback, owner, recorded_owner};
pub use money::Cents;
pub use month::Month;
pub use prices::Curve;
pub use statement::{ConnectionCost, Extent, Figures, Ledger, Statement};
pub use usage::{Kind, Mar, Meter, Stream, TableName, Usage};
