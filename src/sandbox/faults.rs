//! The ways in which a test can make a request go wrong.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// The connection breaks.
    Drop,
    ServerError,
    /// A 500, and for a second the account's lists show nothing of this write or later ones.
    ServerErrorAndLag,
    /// The request is answered. Then each of the account's lists, when it is next read, loses its
    /// first item between the first page and the second.
    ShiftingLists,
    /// A 200 whose body is an error.
    ErrorBody,
    /// A 400, after which nothing is tried again.
    Refusal,
    /// A 429 with this `Retry-After`.
    RateLimit(u64),
    /// No answer ever comes.
    Stall,
}

/// A mishap for one request to come.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub mishap: Mishap,
    /// It strikes a write, and not a read.
    pub on_write: bool,
    /// How many such requests pass first.
    pub skip: usize,
    /// The request takes effect before the mishap.
    pub after_effect: bool,
}
