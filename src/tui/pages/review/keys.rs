//! The review's keys.

use super::{deciding, run};
use crate::tui::binding::Binding;
use crate::tui::page::Page;

const HERE: &[Page] = &[Page::Review];

pub static KEYS: &[Binding] = &[
    Binding::at_once(
        &["y"],
        "Confirm this operation, or all that are folded into this row",
        deciding::confirm,
    )
    .in_footer("confirm")
    .on(HERE)
    .unless(deciding::cannot_decide),
    Binding::at_once(
        &["n"],
        "Skip this operation, and those that need it",
        deciding::skip,
    )
    .in_footer("skip")
    .on(HERE)
    .unless(deciding::cannot_decide),
    Binding::at_once(
        &["a"],
        "Confirm every operation that can be undone and stops no prod data",
        deciding::confirm_all,
    )
    .in_footer("confirm all")
    .on(HERE)
    .unless(deciding::cannot_confirm_all),
    Binding::at_once(&["A"], "Apply the confirmed operations", run::ask_to_apply)
        .in_footer("apply")
        .on(HERE)
        .unless(run::cannot_apply),
    Binding::new(
        &["w"],
        "Promote a successor, or waive the minimum of administrators",
        deciding::too_few_admins,
    )
    .in_footer("administrators")
    .on(HERE)
    .unless(deciding::enough_admins),
    Binding::at_once(
        &["t"],
        "Give the run an approver and a ticket",
        deciding::ask_for_approval,
    )
    .in_footer("ticket")
    .on(HERE)
    .unless(deciding::not_deciding),
];
