//! The one table of keys: each page's own, and then those that several share. It drives dispatch,
//! the footer, the help, the go-to commands and the key reference.

use std::sync::LazyLock;

use super::actions::blocked::{cannot_read, cannot_stage, in_review};
use super::actions::{
    access_file, grants, leave, loading, navigate, notes, open, palette, setup, staging, temporary,
};
use super::binding::Binding;
use super::page::Page;
use super::pages;
use super::pages::destinations::lake_keys;
use super::pages::review::opening;
use super::pages::system_keys::keys;
use super::pages::users::{joining, offboard, roster};
use super::pages::{activity, connections, cost, teams};

const LOOK: &[Page] = &[
    Page::Destinations,
    Page::Users,
    Page::Teams,
    Page::Roles,
    Page::Keys,
    Page::Connections,
    Page::Matrix,
];

/// Where two bindings share a key, the first that applies to the page has it.
pub static BINDINGS: LazyLock<Vec<&Binding>> = LazyLock::new(|| {
    let tables = [
        pages::review::keys::KEYS,
        pages::harden::keys::KEYS,
        pages::history::keys::KEYS,
        pages::cost::keys::KEYS,
        pages::activity::keys::KEYS,
        pages::matrix::keys::KEYS,
        pages::access_review::keys::KEYS,
        SHARED_KEYS,
    ];
    tables.into_iter().flatten().collect()
});

static SHARED_KEYS: &[Binding] = &[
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
    Binding::new(&["."], "List what can be done with this row", |state| {
        palette::actions(state, &BINDINGS);
    })
    .in_footer("actions"),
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
        palette::go_to(state, &BINDINGS);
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
        pages::roles::keys::hold_to_jobs,
    )
    .in_footer("fit to jobs")
    .on(&[Page::Roles])
    .unless(pages::roles::keys::nobody_exceeds),
    Binding::at_once(
        &["i"],
        "Read usage and logs from exported files",
        cost::jobs::ask_for_exports,
    )
    .in_footer("import")
    .on(&[Page::Cost, Page::Activity]),
    Binding::at_once(&["I"], "Set up the warehouse", setup::warehouse::ask)
        .in_footer("warehouse")
        .on(&[Page::Cost, Page::Activity]),
    Binding::at_once(
        &["v"],
        "Read the record of this run, or copy it",
        pages::history::records::open,
    )
    .in_footer("record")
    .on(&[Page::History, Page::Review])
    .unless(pages::history::records::no_run),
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
    .unless(temporary::none_to_end)
    .named("temporary-access"),
    Binding::new(
        &["W"],
        "The access file: export it, or settle its differences",
        access_file::menu,
    )
    .unless(|state| cannot_stage(state).or_else(|| opening::is_unfinished(state)))
    .named("access-file"),
    Binding::at_once(&["U"], "Unstage something", staging::ask_to_unstage)
        .unless(staging::cannot_unstage)
        .named("unstage"),
    Binding::at_once(&["p"], "Review what is staged", opening::open)
        .in_footer("review")
        .unless(opening::cannot_open),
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
        navigate::visit(state, Page::AccessReview);
    })
    .in_footer("access review")
    .unless(in_review),
    Binding::at_once(&["P"], "Switch to another profile", leave::ask_for_profile)
        .in_footer("profile")
        .unless(leave::cannot_switch_profile),
    Binding::at_once(&["?"], "Search the keys", |state| {
        palette::help(state, &BINDINGS);
    })
    .in_footer("help"),
    Binding::at_once(
        &["q", "ctrl-c"],
        "Quit, or stop a run between writes. What is staged is kept",
        leave::quit,
    )
    .in_footer("quit"),
    // Moving about
    Binding::movement(&["j", "down"], "Down", |state| navigate::scroll(state, 1)).named("down"),
    Binding::movement(&["k", "up"], "Up", |state| navigate::scroll(state, -1)).named("up"),
    Binding::movement(&["pgdn", "ctrl-d"], "Down a page", |state| {
        navigate::scroll_pages(state, 1);
    })
    .named("page-down"),
    Binding::movement(&["pgup", "ctrl-u"], "Up a page", |state| {
        navigate::scroll_pages(state, -1);
    })
    .named("page-up"),
    Binding::movement(&["g", "home"], "To the top", |state| {
        navigate::scroll(state, isize::MIN);
    })
    .named("top"),
    Binding::movement(&["G", "end"], "To the bottom", |state| {
        navigate::scroll(state, isize::MAX);
    })
    .named("bottom"),
    Binding::movement(
        &["tab"],
        "Next tab; a digit goes straight to one",
        |state| navigate::cycle(state, 1),
    )
    .unless(in_review)
    .named("next-tab"),
    Binding::movement(&["shift-tab"], "Previous tab", |state| {
        navigate::cycle(state, -1);
    })
    .unless(in_review)
    .named("previous-tab"),
    Binding::at_once(
        &["f"],
        "Follow another of the names on this line",
        navigate::follow_any,
    )
    .unless(navigate::no_names)
    .named("follow"),
    Binding::at_once(
        &["space"],
        "Mark this row, to act on several at once",
        navigate::mark,
    )
    .on(LOOK)
    .named("mark"),
    Binding::at_once(&["s"], "Sort by the next column", navigate::sort).named("sort"),
    Binding::at_once(&["S"], "Reverse the order", navigate::reverse).named("reverse"),
    Binding::at_once(
        &["y"],
        "Copy the name or line under the cursor",
        navigate::copy,
    )
    .named("copy"),
    Binding::at_once(&["r"], "Read the account again", |state| {
        loading::load(state);
    })
    .unless(|state| in_review(state).or(cannot_read(state)))
    .named("read-again"),
    Binding::at_once(
        &["M"],
        "Give the mouse to the terminal, or take it back",
        navigate::toggle_mouse,
    )
    .named("mouse"),
    Binding::at_once(&["ctrl-z"], "Suspend to the shell", leave::suspend)
        .unless(leave::cannot_suspend)
        .named("suspend"),
];
