//! Reading the access reviews of format version 1, which one person made alone.

use jiff::Timestamp;
use serde::Deserialize;

use super::access::{Access, Through};
use super::record::{AccessReview, Closing, Row, Ruling};
use crate::account::{Holder, Object, Role, Scope};

/// A ruling on one role or one membership, wherever it led.
#[derive(Deserialize)]
pub struct GrantDecision {
    grant: Grant,
    who: String,
    place: String,
    ruling: Ruling,
}

#[derive(Deserialize)]
struct Grant {
    holder: Holder,
    scope: Scope,
    role: Role,
}

impl GrantDecision {
    pub fn upgrade(self, decided_at: Timestamp) -> Row {
        let Grant {
            holder,
            scope,
            role,
        } = self.grant;
        let access = Access {
            who: Object::from(&holder),
            place: scope.clone(),
            scope,
            role,
            through: Through::Direct,
        };
        Row::new(access, self.who, self.place).ruled(self.ruling, decided_at)
    }
}

/// A review that one person had signed.
#[derive(Deserialize)]
pub struct SignOff {
    reviewer: String,
    signed_at: Timestamp,
    note: Option<String>,
    decisions: Vec<GrantDecision>,
}

impl SignOff {
    pub fn upgrade(self) -> AccessReview {
        let at = self.signed_at;
        let review = AccessReview {
            id: AccessReview::id_for(at),
            started_by: self.reviewer.clone(),
            started_at: at,
            limits: vec!["it was made with fivekeep 0.1.0, which left out system keys".into()],
            rows: self
                .decisions
                .into_iter()
                .map(|decision| decision.upgrade(at))
                .collect(),
            returned: Vec::new(),
            closing: None,
        };
        review.signed(Closing {
            by: self.reviewer,
            at,
            note: self.note,
        })
    }
}
