//! The one table of keys. It drives dispatch, the footer, the help, the go-to commands and the key
//! reference.

use super::actions::blocked::{cannot_read, cannot_stage, in_review};
use super::actions::{
    access_file, grants, leave, navigate, notes, open, palette, staging, temporary,
};
use super::binding::Binding;
use super::page::Page;
use super::pages::access_review::{alone, owners};
use super::pages::destinations::lake_keys;
use super::pages::harden::{findings, interview, pass, questions};
use super::pages::system_keys::keys;
use super::pages::users::{joining, offboard, roster};
use super::pages::{activity, connections, cost, history, review, teams};
use super::work::{Fetch, Job};
use crate::access_review::Ruling;
use crate::activity::Filter;
use crate::app::Freshness;

const LOOK: &[Page] = &[
    Page::Destinations,
    Page::Users,
    Page::Teams,
    Page::Roles,
    Page::Keys,
    Page::Connections,
    Page::Matrix,
];
const COST: &[Page] = &[Page::Cost];
const ACTIVITY: &[Page] = &[Page::Activity];
const MATRIX: &[Page] = &[Page::Matrix];
const RECERTIFY: &[Page] = &[Page::Recertify];
const FINDINGS: &[Page] = &[Page::Home, Page::Harden];
const HARDEN: &[Page] = &[Page::Harden];
const REVIEW: &[Page] = &[Page::Review];
const HISTORY: &[Page] = &[Page::History];

/// Where two bindings share a key, the first that applies to the page has it.
pub static BINDINGS: &[Binding] = &[
    // The review
    Binding::at_once(
        &["y"],
        "Confirm this operation, or all that are folded into this row",
        review::keys::confirm,
    )
    .in_footer("confirm")
    .on(REVIEW)
    .unless(review::keys::cannot_decide),
    Binding::at_once(
        &["n"],
        "Skip this operation, and those that need it",
        review::keys::skip,
    )
    .in_footer("skip")
    .on(REVIEW)
    .unless(review::keys::cannot_decide),
    Binding::at_once(
        &["a"],
        "Confirm every operation that can be undone and stops no prod data",
        review::keys::confirm_all,
    )
    .in_footer("confirm all")
    .on(REVIEW)
    .unless(review::keys::cannot_confirm_all),
    Binding::at_once(
        &["A"],
        "Apply the confirmed operations",
        review::keys::ask_to_apply,
    )
    .in_footer("apply")
    .on(REVIEW)
    .unless(review::keys::cannot_apply),
    Binding::new(
        &["w"],
        "Promote a successor, or waive the minimum of administrators",
        review::keys::too_few_admins,
    )
    .in_footer("administrators")
    .on(REVIEW)
    .unless(review::keys::enough_admins),
    Binding::at_once(
        &["t"],
        "Give the run an approver and a ticket",
        review::keys::ask_for_approval,
    )
    .in_footer("ticket")
    .on(REVIEW)
    .unless(review::keys::not_deciding),
    // The hardening pass
    Binding::new(
        &["enter"],
        "Begin the pass, or show what can be done about this finding",
        open::on_harden,
    )
    .in_footer("options")
    .on(HARDEN)
    .waits_if(findings::is_advice_behind),
    Binding::new(
        &["space"],
        "Take the fix for this row, or take it back",
        findings::toggle,
    )
    .in_footer("fix")
    .on(FINDINGS)
    .unless(findings::cannot_toggle)
    .waits_if(findings::is_advice_behind),
    Binding::new(
        &["a"],
        "Take what this step proposes, and answer its questions",
        interview::begin,
    )
    .in_footer("accept all")
    .on(HARDEN)
    .unless(interview::cannot_begin)
    .waits_if(|_| false),
    Binding::new(
        &["d"],
        "Decline this finding with a reason and a date, or reopen it",
        findings::decline_current,
    )
    .in_footer("decline")
    .on(FINDINGS)
    .unless(findings::no_finding)
    .waits_if(findings::is_advice_behind),
    Binding::at_once(&["e"], "Say who the analysts are", questions::analysts)
        .in_footer("analysts")
        .on(HARDEN)
        .unless(pass::not_on_environments),
    Binding::new(&["n"], "Finish this step and go to the next", pass::next)
        .in_footer("next")
        .on(HARDEN)
        .unless(pass::not_on_a_step),
    // History
    Binding::at_once(&["u"], "Plan the undo of this run", history::keys::undo)
        .in_footer("undo")
        .on(HISTORY)
        .unless(history::keys::cannot_undo),
    Binding::at_once(&["R"], "Resume this unfinished run", history::keys::resume)
        .in_footer("resume")
        .on(HISTORY)
        .unless(history::keys::cannot_resume),
    Binding::at_once(
        &["d"],
        "Close this task on your word",
        history::keys::ask_to_close_task,
    )
    .in_footer("done")
    .on(HISTORY)
    .unless(history::keys::cannot_close),
    // Cost
    Binding::at_once(
        &["v"],
        "The next view: why it moved, what to switch off, or by destination",
        cost::keys::next_view,
    )
    .in_footer("view")
    .on(COST),
    Binding::new(&["["], "The month before", |state| {
        cost::keys::turn(state, -1)
    })
    .in_footer("earlier")
    .on(COST)
    .unless(cost::keys::no_usage),
    Binding::new(&["]"], "The month after", |state| {
        cost::keys::turn(state, 1)
    })
    .in_footer("later")
    .on(COST)
    .unless(cost::keys::no_usage),
    Binding::new(
        &["x"],
        "Stage pausing this connection, or excluding this table",
        cost::keys::switch_off,
    )
    .in_footer("switch off")
    .on(COST)
    .unless(cost::keys::cannot_switch_off),
    Binding::new(
        &["w"],
        "Save the month's chargeback as CSV",
        cost::keys::chargeback,
    )
    .in_footer("chargeback")
    .on(COST)
    .unless(cost::keys::no_usage),
    Binding::at_once(&["r"], "Read the usage again", |state| {
        state.fetch(Fetch::Usage(Freshness::Fresh));
    })
    .on(COST),
    // Activity
    Binding::at_once(
        &["F"],
        "Filter by time, actor, connection, destination or event",
        activity::keys::ask_for_filter,
    )
    .in_footer("show only")
    .on(ACTIVITY),
    Binding::at_once(&["x"], "Clear that filter", |state| {
        activity::keys::set_filter(state, Filter::default());
    })
    .in_footer("show all")
    .on(ACTIVITY)
    .unless(activity::keys::unfiltered),
    Binding::at_once(&["r"], "Read the logs again", activity::keys::read_again).on(ACTIVITY),
    // The matrix
    Binding::at_once(&["["], "The destinations to the left", |state| {
        navigate::slide(state, -1);
    })
    .in_footer("left")
    .on(MATRIX),
    Binding::at_once(&["]"], "The destinations to the right", |state| {
        navigate::slide(state, 1);
    })
    .in_footer("right")
    .on(MATRIX),
    // The access review
    Binding::new(&["y"], "Keep this access", |state| {
        alone::decide(state, Ruling::Keep);
    })
    .in_footer("keep")
    .on(RECERTIFY)
    .unless(alone::no_access),
    Binding::new(&["x"], "Stage revoking this access", |state| {
        alone::decide(state, Ruling::Revoke);
    })
    .in_footer("revoke")
    .on(RECERTIFY)
    .unless(alone::no_access),
    Binding::new(
        &["a"],
        "Keep the undecided rows of this place, and go to the next",
        alone::keep_the_rest,
    )
    .in_footer("keep the rest")
    .on(RECERTIFY)
    .unless(alone::no_place),
    Binding::new(&["n"], "Go to the next place", alone::next)
        .in_footer("next")
        .on(RECERTIFY)
        .unless(alone::no_place),
    Binding::new(&["A"], "Sign off the review", alone::ask_to_sign)
        .in_footer("sign off")
        .on(RECERTIFY)
        .unless(alone::cannot_sign),
    Binding::new(
        &["D"],
        "Have the owners review it: write a sheet for each of them",
        owners::ask_for_folder,
    )
    .in_footer("send to owners")
    .on(RECERTIFY)
    .unless(owners::cannot_hand_out),
    Binding::at_once(
        &["i"],
        "Import the sheets that have come back",
        owners::ask_for_sheets,
    )
    .in_footer("import")
    .on(RECERTIFY)
    .unless(owners::none_open),
    Binding::new(
        &["c"],
        "Close the owners' review, and stage its revocations",
        owners::ask_to_close,
    )
    .in_footer("close")
    .on(RECERTIFY)
    .unless(owners::cannot_close),
    // Looking, and staging by hand
    Binding::new(
        &["enter", "l", "right"],
        "Open the detail, or follow the name under the cursor",
        open::enter,
    )
    .in_footer("open")
    .unless(open::nothing_to_open)
    .waits_if(open::waits),
    Binding::at_once(
        &["esc", "h", "left"],
        "Go back, clear the filter or marks, or cancel a wait",
        leave::escape,
    )
    .in_footer("back")
    .unless(leave::nowhere_back),
    Binding::at_once(
        &["/"],
        "Filter the list, or the detail if that has the focus",
        |state| {
            state.screen.is_typing = true;
        },
    )
    .in_footer("filter")
    .unless(in_review),
    Binding::at_once(&[":"], "Go to any object or command", |state| {
        palette::go_to(state, BINDINGS);
    })
    .in_footer("go to")
    .unless(in_review),
    Binding::new(
        &["n"],
        "Onboard someone: invite them, like a colleague or by job",
        joining::ask_for_joiner,
    )
    .in_footer("onboard")
    .on(&[Page::Users])
    .unless(cannot_stage),
    Binding::new(
        &["m"],
        "Move this person to other teams or another job",
        joining::ask_for_move,
    )
    .in_footer("move")
    .on(&[Page::Users])
    .unless(offboard::nobody),
    Binding::new(
        &["z"],
        "Pause or resume this connection",
        connections::keys::toggle,
    )
    .in_footer("pause/resume")
    .on_marks()
    .on(LOOK)
    .unless(connections::keys::no_connection),
    Binding::new(
        &["m"],
        "Narrow, quarantine, replace or rotate this key",
        keys::manage,
    )
    .in_footer("manage key")
    .on(LOOK)
    .unless(keys::no_key),
    Binding::at_once(
        &["K"],
        "Test credentials against this lake's catalog, or record who has them",
        lake_keys::menu,
    )
    .in_footer("lake")
    .on(&[Page::Destinations])
    .unless(lake_keys::no_lake),
    Binding::new(
        &["b"],
        "Stage the fix for everyone who exceeds their job",
        roster::hold_to_jobs,
    )
    .in_footer("fit to jobs")
    .on(&[Page::Roles])
    .unless(roster::nobody_exceeds),
    Binding::at_once(
        &["i"],
        "Read usage and logs from exported files",
        cost::keys::ask_for_exports,
    )
    .in_footer("import")
    .on(&[Page::Cost, Page::Activity]),
    Binding::at_once(
        &["o"],
        "Offboard this person, or the marked ones",
        offboard::begin,
    )
    .in_footer("offboard")
    .on_marks()
    .on(LOOK)
    .unless(offboard::nobody),
    Binding::new(
        &["a"],
        "Grant a role, for good or for a time",
        grants::grant,
    )
    .in_footer("grant")
    .on_marks()
    .on(LOOK)
    .unless(grants::cannot_grant),
    Binding::new(
        &["x"],
        "Revoke a role, or remove from a team",
        grants::revoke,
    )
    .in_footer("revoke")
    .on(LOOK)
    .unless(grants::no_grant),
    Binding::new(&["c"], "Change a role", grants::change)
        .in_footer("change")
        .on(LOOK)
        .unless(grants::no_grant),
    Binding::new(&["t"], "Add to a team", teams::keys::add_to_team)
        .in_footer("team")
        .on_marks()
        .on(LOOK)
        .unless(teams::keys::no_teams),
    Binding::new(
        &["n"],
        "Invite a user, or create a team or a system key",
        staging::create,
    )
    .in_footer("new")
    .on(LOOK)
    .unless(cannot_stage),
    Binding::new(&["D"], "Delete this user, team or key", staging::delete)
        .in_footer("delete")
        .on_marks()
        .on(LOOK)
        .unless(staging::cannot_delete),
    Binding::new(
        &["e"],
        "Set the job of this person, or of the marked ones",
        notes::edit,
    )
    .in_footer("set job")
    .on_marks()
    .on(&[Page::Users])
    .unless(notes::nothing_to_note),
    Binding::new(
        &["e"],
        "Edit the details: a person's job, an owner or environment, what a custom role amounts to",
        notes::edit,
    )
    .in_footer("edit details")
    .on_marks()
    .on(LOOK)
    .unless(notes::nothing_to_note),
    Binding::at_once(
        &["i"],
        "Compare the users with an HR sheet, an export or the directory",
        roster::ask_for_file,
    )
    .in_footer("roster")
    .on(&[Page::Users])
    .unless(roster::partly_read),
    Binding::at_once(
        &["L"],
        "What this person or key did, or what happened to this connection or destination",
        activity::keys::trace,
    )
    .in_footer("log")
    .unless(activity::keys::nothing_to_trace),
    Binding::new(
        &["E"],
        "List temporary access, and end some now",
        temporary::ask_which_to_end,
    )
    .unless(temporary::none_to_end),
    Binding::new(
        &["W"],
        "The access file: export it, or settle its differences",
        access_file::menu,
    )
    .unless(|state| cannot_stage(state).or_else(|| review::keys::is_unfinished(state))),
    Binding::at_once(&["U"], "Unstage something", staging::ask_to_unstage)
        .unless(staging::cannot_unstage),
    Binding::at_once(&["p"], "Review what is staged", review::keys::open)
        .in_footer("review")
        .unless(review::keys::cannot_open),
    Binding::at_once(&["C"], "All connections", |state| {
        navigate::visit(state, Page::Connections);
    })
    .in_footer("connections")
    .unless(in_review),
    Binding::at_once(&["H"], "History: runs, undo and manual tasks", |state| {
        navigate::visit(state, Page::History);
    })
    .in_footer("history")
    .unless(in_review),
    Binding::at_once(
        &["X"],
        "The matrix: teams and people against destinations",
        |state| {
            navigate::visit(state, Page::Matrix);
        },
    )
    .in_footer("matrix")
    .unless(in_review),
    Binding::new(&["Q"], "The quarterly access review", |state| {
        navigate::visit(state, Page::Recertify);
    })
    .in_footer("access review")
    .unless(in_review),
    Binding::at_once(&["P"], "Switch to another profile", leave::ask_for_profile)
        .in_footer("profile")
        .unless(leave::cannot_switch_profile),
    Binding::at_once(&["?"], "Search the keys", |state| {
        palette::help(state, BINDINGS);
    })
    .in_footer("help"),
    Binding::at_once(
        &["q", "ctrl-c"],
        "Quit, or stop a run between writes. What is staged is kept",
        leave::quit,
    )
    .in_footer("quit"),
    // Moving about
    Binding::movement(&["j", "down"], "Down", |state| navigate::scroll(state, 1)),
    Binding::movement(&["k", "up"], "Up", |state| navigate::scroll(state, -1)),
    Binding::movement(&["pgdn", "ctrl-d"], "Down a page", |state| {
        navigate::scroll_pages(state, 1);
    }),
    Binding::movement(&["pgup", "ctrl-u"], "Up a page", |state| {
        navigate::scroll_pages(state, -1);
    }),
    Binding::movement(&["g", "home"], "To the top", |state| {
        navigate::scroll(state, isize::MIN);
    }),
    Binding::movement(&["G", "end"], "To the bottom", |state| {
        navigate::scroll(state, isize::MAX);
    }),
    Binding::movement(
        &["tab"],
        "Next tab; a digit goes straight to one",
        |state| navigate::cycle(state, 1),
    )
    .unless(in_review),
    Binding::movement(&["shift-tab"], "Previous tab", |state| {
        navigate::cycle(state, -1);
    })
    .unless(in_review),
    Binding::at_once(
        &["f"],
        "Follow another of the names on this line",
        navigate::follow_any,
    )
    .unless(navigate::no_names),
    Binding::at_once(
        &["space"],
        "Mark this row, to act on several at once",
        navigate::mark,
    )
    .on(LOOK),
    Binding::at_once(&["s"], "Sort by the next column", navigate::sort),
    Binding::at_once(&["S"], "Reverse the order", navigate::reverse),
    Binding::at_once(
        &["y"],
        "Copy the name or line under the cursor",
        navigate::copy,
    ),
    Binding::at_once(&["r"], "Read the account again", |state| {
        state.start(Job::Load);
    })
    .unless(|state| in_review(state).or(cannot_read(state))),
    Binding::at_once(
        &["M"],
        "Give the mouse to the terminal, or take it back",
        navigate::toggle_mouse,
    ),
    Binding::at_once(&["ctrl-z"], "Suspend to the shell", leave::suspend)
        .unless(leave::cannot_suspend),
];

pub fn find(page: Page, key: &str) -> Option<&'static Binding> {
    BINDINGS
        .iter()
        .find(|binding| binding.keys.contains(&key) && binding.applies_on(page))
}
