//! The access review's keys.

use super::{alone, owners};
use crate::access_review::Ruling;
use crate::tui::binding::Binding;
use crate::tui::page::Page;

const HERE: &[Page] = &[Page::AccessReview];

pub static KEYS: &[Binding] = &[
    Binding::new(&["y"], "Keep this access", |state| {
        alone::decide(state, Ruling::Keep);
    })
    .in_footer("keep")
    .on(HERE)
    .unless(alone::no_access),
    Binding::new(&["x"], "Stage revoking this access", |state| {
        alone::decide(state, Ruling::Revoke);
    })
    .in_footer("revoke")
    .on(HERE)
    .unless(alone::no_access),
    Binding::new(
        &["a"],
        "Keep the undecided rows of this place, and go to the next",
        alone::keep_the_rest,
    )
    .in_footer("keep the rest")
    .on(HERE)
    .unless(alone::no_place),
    Binding::new(&["n"], "Go to the next place", alone::next)
        .in_footer("next")
        .on(HERE)
        .unless(alone::no_place),
    Binding::new(&["A"], "Sign off the review", alone::ask_to_sign)
        .in_footer("sign off")
        .on(HERE)
        .unless(alone::cannot_sign),
    Binding::new(
        &["D"],
        "Have the owners review it: write a sheet for each of them",
        owners::ask_for_folder,
    )
    .in_footer("send to owners")
    .on(HERE)
    .unless(owners::cannot_hand_out),
    Binding::at_once(
        &["i"],
        "Import the sheets that have come back",
        owners::ask_for_sheets,
    )
    .in_footer("import")
    .on(HERE)
    .unless(owners::none_open),
    Binding::new(
        &["c"],
        "Close the owners' review, and stage its revocations",
        owners::ask_to_close,
    )
    .in_footer("close")
    .on(HERE)
    .unless(owners::cannot_close),
];
