//! The product from outside: the real binary and the real console against a sandbox. One binary, to link once.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod applying;
mod bad_input;
mod console;
mod credentials;
mod faults;
mod harness;
mod keys;
mod looking;
mod offboarding;
mod oracle;
mod pass;
mod properties;
#[cfg(unix)]
mod pty;
mod spec;
