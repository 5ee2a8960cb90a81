//! Fivetran's REST API: the client, the reads that build an account, and the write for each change.

mod client;
mod failure;
mod load;
mod parts;
mod requests;
mod survey;
mod wire;
mod wire_lake;

pub use client::{Client, DEFAULT_URL, Mode, Traffic};
pub use failure::Failure;
pub use load::{Scan, identify, load, refresh};
pub use parts::Part;
pub use requests::{Receipt, Request};

pub use survey::survey;
