//! Fivetran's REST API: the client, the reads that build an account, and the write for each change.

mod client;
mod failure;
mod fetch;
mod installations;
mod load;
mod merge;
mod parts;
mod queue;
mod requests;
mod survey;
mod traffic;
mod wire;

pub use client::{AtReserve, Client, DEFAULT_URL, Mode};
pub use failure::Failure;
pub use installations::installations;
pub use load::{identify, outline, read_lists, refresh};
pub use parts::Part;
pub use requests::{Receipt, Request};
pub use survey::survey;
pub use traffic::Traffic;
