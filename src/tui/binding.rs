//! One key: what it does, where, and why it may do nothing just now.

use super::page::{Focus, Page};
use super::state::State;
use crate::text;

/// Why a key does nothing just now.
pub type Blocked = Option<&'static str>;

pub struct Binding {
    pub keys: &'static [&'static str],
    pub help: &'static str,
    /// For the config file, where the label will not do.
    name: &'static str,
    /// For the footer. Empty keeps it out of there.
    pub label: &'static str,
    /// Where it applies. Empty is everywhere.
    pub pages: &'static [Page],
    pub blocked: fn(&State) -> Blocked,
    /// Whether it has to wait for the analysis to catch up with the workspace.
    pub waits: fn(&State) -> bool,
    pub kind: BindingKind,
    action: fn(&mut State),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindingKind {
    Ordinary,
    /// It acts on the marked rows, if there are any.
    OnMarks,
    /// The help lists these last.
    Movement,
}

impl Binding {
    /// A key that acts on findings or on what is staged, and so waits until those are worked out.
    pub const fn new(
        keys: &'static [&'static str],
        help: &'static str,
        action: fn(&mut State),
    ) -> Self {
        Self {
            keys,
            help,
            name: "",
            label: "",
            pages: &[],
            blocked: |_| None,
            waits: |state| !state.workspace.is_analysed(),
            kind: BindingKind::Ordinary,
            action,
        }
    }

    pub const fn at_once(
        keys: &'static [&'static str],
        help: &'static str,
        action: fn(&mut State),
    ) -> Self {
        Self::new(keys, help, action).waits_if(|_| false)
    }

    pub const fn movement(
        keys: &'static [&'static str],
        help: &'static str,
        action: fn(&mut State),
    ) -> Self {
        Self {
            kind: BindingKind::Movement,
            ..Self::at_once(keys, help, action)
        }
    }

    pub const fn on_marks(self) -> Self {
        Self {
            kind: BindingKind::OnMarks,
            ..self
        }
    }

    pub const fn waits_if(self, waits: fn(&State) -> bool) -> Self {
        Self { waits, ..self }
    }

    pub const fn in_footer(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub const fn on(self, pages: &'static [Page]) -> Self {
        Self { pages, ..self }
    }

    pub const fn unless(self, blocked: fn(&State) -> Blocked) -> Self {
        Self { blocked, ..self }
    }

    pub const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// The action's name in the config file.
    pub fn name(&self) -> String {
        text::slug(if self.name.is_empty() {
            self.label
        } else {
            self.name
        })
    }

    pub fn applies_on(&self, page: Page) -> bool {
        self.pages.is_empty() || self.pages.contains(&page)
    }

    pub fn run(&self, state: &mut State) {
        if let Some(why) = (self.blocked)(state) {
            return state.warn(format!(
                "{}: {why}",
                state.setup.keymap.first_key(self).unwrap_or(self.label)
            ));
        }
        let hidden = match self.kind {
            BindingKind::OnMarks if state.screen.focus == Focus::List => {
                state.screen.pane().hidden_marks()
            }
            _ => 0,
        };
        (self.action)(state);
        if hidden > 0 {
            state.warn(format!(
                "This includes {} that the filter hides.",
                text::count(hidden, "marked row")
            ));
        }
    }
}
