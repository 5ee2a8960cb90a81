//! A stateful stand-in for Fivetran on loopback, for `--demo`, tests and benchmarks. It keeps
//! Fivetran's JSON and shares no logic with the rest of fivekeep, so that tests never compare the
//! code with itself.

mod auth;
mod catalog;
mod company;
mod directory;
mod exports;
mod faults;
mod populate;
mod reads;
mod reply;
mod request;
mod server;
mod state;
mod story;
mod world;
mod writes;

pub use company::{Company, CompanyKind};
pub use directory::{DIRECTORY_TOKEN, Directory};
pub use exports::exports;
pub use faults::{Fault, Mishap};
pub use request::Seen;
pub use server::Sandbox;
pub use story::{KEY, SECRET};
pub use world::{Habits, World};

pub const DEMO_STORY: &str = include_str!("../../assets/demo/account.toml");
pub const DEMO_POLICY: &str = include_str!("../../assets/demo/fivekeep.toml");
