//! All that every view may look at. A view with state of its own is given that besides.

use std::collections::BTreeSet;

use jiff::Timestamp;
use ratatui::layout::Size;

use super::analysis::{Analysis, Staging};
use super::content::Target;
use super::work::Work;
use super::workspace::Workspace;
use crate::account::{Account, Object};
use crate::checks::Finding;
use crate::cost::{Month, Statement};
use crate::facts::Facts;
use crate::policy::Policy;

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub workspace: &'a Workspace,
    pub work: &'a Work,
    pub unfolded: &'a BTreeSet<Target>,
    pub now: Timestamp,
    pub size: Size,
}

impl<'a> Scene<'a> {
    pub fn account(self) -> &'a Account {
        self.workspace.account()
    }

    pub fn policy(self) -> &'a Policy {
        self.workspace.policy()
    }

    pub fn facts(self) -> Facts<'a> {
        self.workspace.facts(self.now)
    }

    /// The facts once everything staged is applied.
    pub fn projected(self) -> Facts<'a> {
        self.workspace.projected(self.now)
    }

    pub fn analysis(self) -> &'a Analysis {
        self.workspace.analysis()
    }

    pub fn findings(self, object: &Object) -> &'a [Finding] {
        self.analysis().findings(object)
    }

    pub fn staging(self) -> Option<&'a Staging> {
        self.analysis().staging()
    }

    /// Whether something staged changes it, or its access.
    pub fn is_touched(self, object: &Object) -> bool {
        self.staging()
            .is_some_and(|staging| staging.touched.contains(object))
    }

    /// `None` asks for the latest month.
    pub fn statement(self, month: Option<Month>) -> Option<&'a Statement> {
        let mut statements = self.analysis().statements().iter();
        statements.rfind(|statement| month.is_none_or(|month| month == statement.month))
    }

    /// The latest whole month, by which a cost or a saving is judged.
    pub fn usual_month(self) -> Option<&'a Statement> {
        let usage = self.workspace.inputs().usage.as_ref()?.as_ref().ok()?;
        self.statement(usage.reference_month())
    }
}
