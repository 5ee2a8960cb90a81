//! Readers of everything that is not Fivetran's API.

mod dialect;

pub use dialect::Location;
