//! The ways a request fails, and what each says about whether a write took effect.

use jiff::Timestamp;

use crate::account::Holder;
use crate::error::Error;
use crate::http::Broken;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    #[error("Fivetran answered {status} {}", format!("{code} {message}").trim())]
    Answered {
        status: u16,
        code: String,
        message: String,
    },
    #[error(transparent)]
    Broken(#[from] Broken),
    #[error("Fivetran's reply makes no sense: {0}")]
    Garbled(String),
    #[error("the account's API quota is used up until {}", .0.strftime("%H:%M:%S UTC"))]
    Limited(Timestamp),
    #[error(
        "stopped with a tenth of the hourly quota left for your pipelines; \
         it refills within the hour, so try again by {}",
        .0.strftime("%H:%M UTC")
    )]
    Reserve(Timestamp),
    #[error("stopped on request")]
    Stopped,
    #[error("fivekeep is running with --read-only")]
    ReadOnly,
    #[error("an id cannot be part of a URL")]
    BadId,
}

/// What a 404 can name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Missing {
    User,
    Team,
    SchemaConfig,
}

impl Missing {
    pub fn of(holder: &Holder) -> Self {
        match holder {
            Holder::User(_) => Self::User,
            Holder::Team(_) => Self::Team,
        }
    }

    fn code(self) -> &'static str {
        match self {
            Self::User => "NotFound_User",
            Self::Team => "NotFound_Team",
            Self::SchemaConfig => "NotFound_SchemaConfig",
        }
    }
}

impl Failure {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Answered { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether Fivetran says that a thing of this kind does not exist. A plain `NotFound` may only
    /// mean that the route is not served, and a code for another kind says nothing of this one.
    pub fn proves_absent(&self, kind: Missing) -> bool {
        matches!(self, Self::Answered { status: 404, code, .. } if code == kind.code())
    }

    /// Whether a write that failed in this way may still have taken effect.
    pub fn leaves_doubt(&self) -> bool {
        match self {
            Self::Answered { status, .. } => *status >= 500 || *status == 408,
            Self::Broken(Broken::Unreachable(_)) => false,
            Self::Broken(_) | Self::Garbled(_) => true,
            _ => false,
        }
    }

    pub fn is_for_lack_of_quota(&self) -> bool {
        matches!(self, Self::Limited(_) | Self::Reserve(_))
    }

    /// Whether other requests would now fail too.
    pub fn is_general(&self) -> bool {
        matches!(
            self,
            Self::Broken(Broken::Unreachable(_) | Broken::TimedOut)
                | Self::Limited(_)
                | Self::Reserve(_)
                | Self::Stopped
        )
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Answered { status: 401, .. } => Error::input(
                "Fivetran does not accept this API key and secret",
            )
            .hint("Check them with `fivekeep doctor`, or replace them with `fivekeep login`."),
            Failure::ReadOnly => Error::input(failure),
            Failure::Broken(broken) => {
                Error::unfinished(format!("Fivetran's API is out of reach: {broken}")).hint(
                    "Check the network, any proxy and FIVETRAN_API_URL. \
                     With --offline, fivekeep shows what it last read.",
                )
            }
            _ => Error::unfinished(failure),
        }
    }
}
