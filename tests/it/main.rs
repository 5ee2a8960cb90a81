//! The product from outside: the real binary and the real console against a sandbox.
//! One test binary, to link once.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod absence;
mod access_file;
mod access_review;
mod activity;
mod applying;
mod bad_input;
mod clocks;
mod companies;
mod console;
mod cost;
mod cost_advice;
mod credentials;
mod directory;
mod docs;
mod engines;
mod evidence;
mod faults;
mod finishing;
mod folder;
mod formats;
mod fuzz;
mod governance;
mod guided_pass;
mod harness;
mod home;
mod joining;
mod keys;
mod lakes;
mod last_use;
mod layers;
mod leavers;
mod limits;
mod log;
mod looking;
mod mock;
mod offboarding;
mod operations;
mod oracle;
mod other_plans;
mod overtaken;
mod pass;
mod proof;
mod properties;
#[cfg(unix)]
mod pty;
mod quota;
mod real_files;
mod requests;
mod rule;
mod safe_defaults;
mod side_by_side;
mod spec;
#[path = "../../benches/speed/story.rs"]
mod story;
mod team;
mod temporary;
mod warehouses;
#[cfg(unix)]
mod workflows;
