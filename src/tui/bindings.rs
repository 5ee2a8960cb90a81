//! The one table of keys. It drives dispatch, the footer, the help, the go-to commands and the key reference.

use crate::{activity::Filter, app::Freshness, plan::recertify::Ruling};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{
    actions::{
        self, activity, cost, grants, harden, history, keys, lakes, navigate, notes, offboard,
        recertify, review, roster,
    },
    content::Target,
    fetch::Fetch,
    state::{Effect, Focus, Job, Page, State, TABS},
};

/// Why a key does nothing just now.
pub type Blocked = Option<&'static str>;

pub struct Binding {
    pub keys: &'static [&'static str],
    /// For the footer. Empty keeps it out of there.
    pub label: &'static str,
    pub help: &'static str,
    /// Where it applies. Empty is everywhere.
    pub pages: &'static [Page],
    pub blocked: fn(&State) -> Blocked,
    pub run: fn(&mut State),
}

const fn key(
    keys: &'static [&'static str],
    label: &'static str,
    help: &'static str,
    run: fn(&mut State),
) -> Binding {
    Binding {
        keys,
        label,
        help,
        pages: &[],
        blocked: |_| None,
        run,
    }
}

impl Binding {
    const fn on(self, pages: &'static [Page]) -> Self {
        Self { pages, ..self }
    }

    const fn unless(self, blocked: fn(&State) -> Blocked) -> Self {
        Self { blocked, ..self }
    }
}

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
const HARDEN: &[Page] = &[Page::Harden];
const REVIEW: &[Page] = &[Page::Review];
const HISTORY: &[Page] = &[Page::History];

/// Where two bindings share a key, the first that applies to the page has it.
#[rustfmt::skip]
pub static BINDINGS: &[Binding] = &[
    key(&["y"], "confirm", "Confirm this change", review::confirm).on(REVIEW).unless(review::cannot_decide),
    key(&["n"], "skip", "Skip this change, and those that need it", review::skip).on(REVIEW).unless(review::cannot_decide),
    key(&["a"], "confirm all", "Confirm every change that can be undone and stops no prod data", review::confirm_all).on(REVIEW).unless(review::cannot_confirm_all),
    key(&["A"], "apply", "Apply the confirmed changes", review::apply).on(REVIEW).unless(review::cannot_apply),
    key(&["w"], "administrators", "Promote a successor, or waive the minimum of administrators", review::too_few_admins).on(REVIEW).unless(review::enough_admins),
    key(&["t"], "ticket", "Give the run an approver and a ticket", review::sign).on(REVIEW).unless(review::not_deciding),

    key(&["enter"], "options", "Begin the pass, or show what can be done about this finding", harden::enter).on(HARDEN),
    key(&["space"], "stage", "Stage or unstage the fix for this finding", harden::toggle).on(HARDEN).unless(harden::cannot_toggle),
    key(&["a"], "accept all", "Take every fix that this step proposes", harden::accept_all).on(HARDEN).unless(harden::nothing_to_accept),
    key(&["d"], "decline", "Decline this finding with a reason and a date, or reopen it", harden::decline).on(HARDEN).unless(harden::no_finding),
    key(&["e"], "analysts", "Say who the analysts are", harden::analysts).on(HARDEN).unless(|state| (state.pane().selected() != Some(&Target::Step(5))).then_some("this belongs to step 5")),
    key(&["n"], "next", "Finish this step and go to the next", harden::next).on(HARDEN).unless(harden::not_on_a_step),

    key(&["u"], "undo", "Plan the undo of this run", history::undo).on(HISTORY).unless(history::cannot_undo),
    key(&["R"], "resume", "Resume this unfinished run", history::resume).on(HISTORY).unless(history::cannot_resume),
    key(&["d"], "done", "Close this task on your word", history::close_task).on(HISTORY).unless(history::cannot_close),

    key(&["["], "earlier", "The month before", |state| cost::turn(state, -1)).on(COST).unless(cost::no_usage),
    key(&["]"], "later", "The month after", |state| cost::turn(state, 1)).on(COST).unless(cost::no_usage),
    key(&["x"], "switch off", "Stage pausing this connection, or excluding this table", cost::save).on(COST).unless(cost::cannot_save),
    key(&["w"], "chargeback", "Save the month's chargeback as CSV", cost::chargeback).on(COST).unless(cost::no_usage),
    key(&["r"], "", "Read the usage again", |state| state.fetch(Fetch::Usage(Freshness::Fresh))).on(COST),

    key(&["F"], "show only", "Filter by time, actor, connection, destination or event", activity::filter).on(ACTIVITY),
    key(&["x"], "show all", "Clear that filter", |state| activity::set(state, Filter::default())).on(ACTIVITY).unless(activity::unfiltered),
    key(&["r"], "", "Read the logs again", |state| state.fetch(Fetch::Timeline(state.sources.filter.clone(), Freshness::Fresh))).on(ACTIVITY),

    key(&["["], "left", "The destinations to the left", |state| navigate::slide(state, -1)).on(MATRIX),
    key(&["]"], "right", "The destinations to the right", |state| navigate::slide(state, 1)).on(MATRIX),

    key(&["y"], "keep", "Keep this grant", |state| recertify::decide(state, Ruling::Keep)).on(RECERTIFY).unless(recertify::no_grant),
    key(&["x"], "revoke", "Stage revoking this grant", |state| recertify::decide(state, Ruling::Revoke)).on(RECERTIFY).unless(recertify::no_grant),
    key(&["a"], "keep the rest", "Keep the undecided grants of this place, and go to the next", recertify::keep_the_rest).on(RECERTIFY).unless(recertify::no_place),
    key(&["n"], "next", "Go to the next place", recertify::next).on(RECERTIFY).unless(recertify::no_place),
    key(&["A"], "sign off", "Sign off the review", recertify::sign).on(RECERTIFY).unless(recertify::cannot_sign),

    key(&["enter", "l", "right"], "open", "Open the detail, or follow the name under the cursor", navigate::enter).unless(navigate::nothing_to_open),
    key(&["esc", "h", "left"], "back", "Go back, clear the filter or marks, or cancel a wait", navigate::escape).unless(navigate::nowhere_back),
    key(&["/"], "filter", "Filter the list", |state| state.focus = Focus::Filter).unless(pinned),
    key(&[":"], "go to", "Go to any object or command", navigate::go_to).unless(pinned),
    key(&["m"], "manage key", "Narrow, quarantine, replace or rotate this key", keys::manage).on(LOOK).unless(keys::no_key),
    key(&["K"], "lake", "Try a pair against this lake's catalog, or edit its register", lakes::menu).on(&[Page::Destinations]).unless(lakes::no_lake),
    key(&["X"], "matrix", "The matrix: teams and people against destinations", |state| state.visit(Page::Matrix, None, Focus::List)).on(&[Page::Roles]),
    key(&["b"], "fit to jobs", "Stage the fix for everyone who exceeds their job", roster::hold_to_jobs).on(&[Page::Roles]).unless(roster::nobody_exceeds),
    key(&["i"], "import", "Read usage and logs from exported files", cost::import).on(&[Page::Cost, Page::Activity]),
    key(&["o"], "offboard", "Offboard this person, or the marked ones", offboard::begin).on(LOOK).unless(offboard::nobody),
    key(&["a"], "grant", "Grant a role", grants::grant).on(LOOK).unless(grants::cannot_grant),
    key(&["x"], "revoke", "Revoke a role, or remove from a team", grants::revoke).on(LOOK).unless(grants::no_grant),
    key(&["c"], "change", "Change a role", grants::change).on(LOOK).unless(grants::no_grant),
    key(&["t"], "team", "Add to a team", grants::add_to_team).on(LOOK).unless(grants::no_teams),
    key(&["n"], "new", "Create a team or a system key", grants::create).on(LOOK).unless(actions::cannot_stage),
    key(&["D"], "delete", "Delete this user, team or key", grants::delete).on(LOOK).unless(grants::cannot_delete),
    key(&["e"], "notes", "Edit what the policy records: job, environment, owner, approval", notes::edit).on(LOOK).unless(notes::nothing_to_note),
    key(&["i"], "roster", "Compare the users with an HR sheet or an identity provider's export", roster::import).on(&[Page::Users]).unless(|state| state.account().why_partial().map(|_| "the account has not been read in full")),
    key(&["L"], "log", "What this person or key did, or what happened to this connection or destination", activity::trace).unless(|state| pinned(state).or_else(|| activity::nothing_to_trace(state))),
    key(&["U"], "", "Unstage something", grants::unstage).unless(|state| review::in_review(state).or(review::nothing_staged(state))),
    key(&["p"], "plan", "Review the staged changes", review::open).unless(review::cannot_open),
    key(&["?"], "help", "Search the keys", navigate::help),
    key(&["q", "ctrl-c"], "quit", "Quit, or stop a run between writes. What is staged is kept", navigate::quit),

    key(&["j", "down"], "", "Down", |state| navigate::scroll(state, 1)),
    key(&["k", "up"], "", "Up", |state| navigate::scroll(state, -1)),
    key(&["pgdn", "ctrl-d"], "", "Down a page", |state| navigate::scroll(state, navigate::page_size(state))),
    key(&["pgup", "ctrl-u"], "", "Up a page", |state| navigate::scroll(state, -navigate::page_size(state))),
    key(&["g", "home"], "", "To the top", |state| navigate::scroll(state, isize::MIN)),
    key(&["G", "end"], "", "To the bottom", |state| navigate::scroll(state, isize::MAX)),
    key(&["tab"], "", "Next tab; a digit goes straight to one", |state| navigate::cycle(state, 1)).unless(pinned),
    key(&["shift-tab"], "", "Previous tab", |state| navigate::cycle(state, TABS.len() - 1)).unless(pinned),
    key(&["C"], "", "All connections", |state| state.visit(Page::Connections, None, Focus::List)).unless(pinned),
    key(&["H"], "", "History: runs, undo and manual tasks", |state| state.visit(Page::History, None, Focus::List)).unless(pinned),
    key(&["X"], "", "The access matrix", |state| state.visit(Page::Matrix, None, Focus::List)).unless(pinned),
    key(&["Q"], "", "The quarterly access review", recertify::open).unless(pinned),
    key(&["f"], "", "Follow another of the names on this line", navigate::follow_any).unless(navigate::no_names),
    key(&["space"], "", "Mark this row, to act on several at once", navigate::mark).on(LOOK),
    key(&["s"], "", "Sort by the next column", navigate::sort),
    key(&["S"], "", "Reverse the order", navigate::reverse),
    key(&["y"], "", "Copy the name or line under the cursor", navigate::copy),
    key(&["r"], "", "Read the account again", |state| state.start(Job::Load)).unless(|state| pinned(state).or(actions::cannot_read(state))),
    key(&["M"], "", "Give the mouse to the terminal, or take it back", navigate::toggle_mouse),
    key(&["ctrl-z"], "", "Suspend to the shell", |state| state.effects.push(Effect::Suspend)).unless(|state| state.is_applying().then_some("a run is under way")),
];

/// The review is left with Esc alone, so that its decisions are never lost by accident.
pub fn pinned(state: &State) -> Blocked {
    review::in_review(state)
}

pub fn key_name(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "space",
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            return format!("ctrl-{c}");
        }
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::ALT) => return format!("alt-{c}"),
        KeyCode::Char(c) => return c.to_string(),
        code => NAMED
            .iter()
            .find(|(_, named)| *named == code)
            .map_or("", |(name, _)| name),
    };
    name.to_owned()
}

pub const NAMED: &[(&str, KeyCode)] = &[
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("shift-tab", KeyCode::BackTab),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("pgup", KeyCode::PageUp),
    ("pgdn", KeyCode::PageDown),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("backspace", KeyCode::Backspace),
    ("space", KeyCode::Char(' ')),
];

/// The bindings of a page, without those whose first key another has taken.
pub fn of(page: Page) -> impl Iterator<Item = &'static Binding> {
    let mut taken = std::collections::HashSet::new();
    BINDINGS.iter().filter(move |binding| {
        (binding.pages.is_empty() || binding.pages.contains(&page))
            && taken.insert(binding.keys.first())
    })
}

pub fn run(state: &mut State, binding: &Binding) {
    match (binding.blocked)(state) {
        Some(why) => state.warn(format!("{}: {why}", binding.keys.first().unwrap_or(&""))),
        None => (binding.run)(state),
    }
}

pub fn dispatch(state: &mut State, name: &str) {
    let binding = BINDINGS.iter().find(|binding| {
        binding.keys.contains(&name)
            && (binding.pages.is_empty() || binding.pages.contains(&state.page))
    });
    match (
        binding,
        TABS.iter().find(|(digit, _)| name.chars().eq([*digit])),
        pinned(state),
    ) {
        (Some(binding), ..) => run(state, binding),
        (_, Some(_), Some(why)) => state.warn(why),
        (_, Some((_, page)), None) => navigate::tab(state, *page),
        _ => {}
    }
}

/// The key reference, as Markdown tables.
pub fn reference() -> String {
    let mut text = String::new();
    let mut groups: Vec<&[Page]> = BINDINGS.iter().map(|binding| binding.pages).collect();
    groups.sort_by_key(|pages| (!pages.is_empty(), std::cmp::Reverse(pages.len())));
    for pages in itertools::Itertools::unique(groups.into_iter()) {
        let title = if pages.is_empty() {
            "Everywhere".into()
        } else {
            itertools::join(pages, ", ")
        };
        text += &format!("\n### {title}\n\n| Key | What it does |\n|---|---|\n");
        for binding in BINDINGS.iter().filter(|binding| binding.pages == pages) {
            text += &format!("| `{}` | {} |\n", binding.keys.join("` `"), binding.help);
        }
    }
    text
}
