//! A stateful stand-in for Fivetran on loopback, for `--demo`, tests and benchmarks. It keeps Fivetran's JSON and
//! shares no logic with the rest of fivekeep, so that tests never compare the code with itself.

mod catalog;
mod exports;
mod reads;
mod server;
mod story;
mod world;
mod writes;

pub use exports::exports;
pub use server::{Fault, Mishap, Sandbox, Seen};
pub use world::{Habits, World};

pub const DEMO_STORY: &str = include_str!("../../assets/demo/account.toml");
pub const DEMO_POLICY: &str = include_str!("../../assets/demo/fivekeep.toml");

/// The API key of a story's caller.
pub const KEY: &str = "sandbox_key";
pub const SECRET: &str = "sandbox_secret_0123456789";
