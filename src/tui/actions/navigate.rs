//! Moving about: cursors, tabs, links, go-to, help and leaving.

use crate::tui::views;
use std::rc::Rc;

use itertools::Itertools;

use super::{entry, review};
use crate::{
    account::Object,
    tui::{
        bindings::{self, Blocked},
        content::Target,
        overlay::{Options, Picker},
        pane::step,
        state::{Effect, Focus, Page, State, TABS},
    },
};

pub fn page_size(state: &State) -> isize {
    (state.size.height as isize - 6).max(1)
}

pub fn scroll(state: &mut State, by: isize) {
    if state.focus != Focus::Detail {
        let pane = state.pane_mut();
        pane.cursor = step(pane.cursor, by, pane.visible.len());
        return;
    }
    let lines = &state.sheet.lines;
    let mut at = step(state.line, by, lines.len());
    // Blank lines and headings are passed over, unless they end the sheet.
    let is_filler = |at: usize| {
        lines.get(at).is_some_and(|line| {
            line.is_blank()
                || line
                    .text
                    .first()
                    .is_some_and(|piece| piece.tone == crate::tui::content::Tone::Heading)
        })
    };
    while is_filler(at) && step(at, by.signum(), lines.len()) != at {
        at = step(at, by.signum(), lines.len());
    }
    state.line = at;
}

pub fn tab(state: &mut State, page: Page) {
    state.show(page);
    if let (Page::Harden, Some(step)) = (page, state.progress.step) {
        state.arrive(page, Some(&super::harden::row_of(step)), Focus::List);
    }
}

pub fn cycle(state: &mut State, by: usize) {
    let at = TABS
        .iter()
        .position(|(_, page)| *page == state.page)
        .map_or(0, |at| (at + by) % TABS.len());
    tab(state, TABS[at].1);
}

pub fn follow(state: &mut State, target: &Target) {
    let page = match target {
        Target::Object(Object::User(_)) => Page::Users,
        Target::Object(Object::Team(_)) => Page::Teams,
        Target::Object(Object::Destination(_)) => Page::Destinations,
        Target::Object(Object::Connection(_)) => Page::Connections,
        Target::Object(Object::Key(_)) => Page::Keys,
        Target::Object(Object::Role(_)) => Page::Roles,
        Target::Step(_) | Target::Finish => Page::Harden,
        Target::Run(_) | Target::Task(_) => Page::History,
        Target::Spend(_) | Target::Stream(_) => Page::Cost,
        Target::Job(_) => Page::Roles,
        Target::Change(_) => return state.arrive(Page::Review, Some(target), Focus::List),
        _ => return,
    };
    if let Some(why) = bindings::pinned(state) {
        return state.warn(why);
    }
    if matches!(target, Target::Object(object) if !state.account().contains(object) && !state.staging.projected.contains(object))
    {
        return state.warn("That is no longer in the account.");
    }
    if page == Page::Cost {
        state.sources.month = state.sources.month.filter(|_| state.page == page).or(state
            .usual_month()
            .filter(|_| state.page != page)
            .map(|statement| statement.month));
        state.outdate();
    }
    state.visit(page, Some(target), Focus::Detail);
}

pub fn nothing_to_open(state: &State) -> Blocked {
    match state.current_line() {
        Some(line) => (!line.is_actionable()).then_some("there is no name on this line"),
        None => state
            .sheet
            .lines
            .is_empty()
            .then_some("nothing is selected"),
    }
}

pub fn enter(state: &mut State) {
    let Some(line) = state.current_line() else {
        return state.focus = Focus::Detail;
    };
    let first = line.links().next().map(|(_, target)| target.clone());
    match (line.subject.clone(), first) {
        (Some(Target::Finding(_)), _) => super::harden::options(state),
        (Some(Target::Milestone(stage)), _) => super::sso::attest(state, stage),
        (Some(Target::Table(..)), _) => bindings::dispatch(state, "x"),
        (_, Some(target)) => follow(state, &target),
        _ => {}
    }
}

pub fn no_names(state: &State) -> Blocked {
    state
        .current_line()
        .is_none_or(|line| line.links().next().is_none())
        .then_some("there is no name under the cursor")
}

pub fn follow_any(state: &mut State) {
    let names = state
        .current_line()
        .into_iter()
        .flat_map(|line| line.links())
        .unique()
        .map(|(name, target)| entry(name, target.clone()))
        .collect_vec();
    state.open(Picker::one("Go to", names, |state, target| {
        follow(state, &target)
    }));
}

pub fn clear_filter(state: &mut State) {
    let pane = state.pane_mut();
    let selected = pane.selected().cloned();
    pane.filter.reset();
    pane.arrange(selected.as_ref());
}

fn is_waiting(state: &State) -> bool {
    state.job.is_some()
        && state
            .traffic
            .waiting_until
            .is_some_and(|until| until > state.now)
}

pub fn nowhere_back(state: &State) -> Blocked {
    let pane = state.pane();
    let somewhere = state.focus == Focus::Detail
        || state.has_trail()
        || state.job.is_some()
        || !pane.filter.value().is_empty()
        || !pane.marks.is_empty();
    (!somewhere).then_some("this is the top; q quits")
}

fn stop(state: &mut State) {
    state.effects.push(Effect::Stop);
    state.warn(if state.is_applying() {
        "Stopping after the write under way."
    } else {
        "Cancelled."
    });
}

pub fn escape(state: &mut State) {
    let in_detail = state.focus == Focus::Detail;
    match () {
        () if is_waiting(state) => stop(state),
        () if in_detail && (state.page == Page::Review || !state.has_trail()) => {
            state.focus = Focus::List
        }
        () if state.page == Page::Review && state.is_applying() => stop(state),
        () if state.page == Page::Review => review::leave(state),
        () if !in_detail && !state.pane().marks.is_empty() => state.pane_mut().marks.clear(),
        () if !in_detail && !state.pane().filter.value().is_empty() => clear_filter(state),
        () if state.back() => {}
        () => stop(state),
    }
}

pub fn quit(state: &mut State) {
    if state.is_applying() {
        stop(state)
    } else {
        state.effects.extend([Effect::SaveProgress, Effect::Quit])
    }
}

pub fn mark(state: &mut State) {
    let pane = state.pane_mut();
    if let Some(target) = pane
        .selected()
        .cloned()
        .filter(|target| !pane.marks.remove(target))
    {
        pane.marks.insert(target);
    }
    if state.focus == Focus::List {
        scroll(state, 1);
    }
}

pub fn sort(state: &mut State) {
    let pane = state.pane_mut();
    let next = Some(pane.sort.map_or(1, |(column, _)| column + 1))
        .filter(|column| *column < pane.listing.columns.len());
    pane.sort_by(next.map(|column| (column, false)));
    let name = next
        .and_then(|column| pane.listing.columns.get(column))
        .cloned();
    state.say(name.map_or("In the usual order.".into(), |name| {
        format!("Sorted by {name}.")
    }));
}

pub fn reverse(state: &mut State) {
    let pane = state.pane_mut();
    let (column, reversed) = pane.sort.unwrap_or_default();
    pane.sort_by(Some((column, !reversed)));
}

pub fn copy(state: &mut State) {
    let flexible = state.pane().listing.flexible;
    let text = match state.current_line() {
        Some(line) => line.links().next().map_or_else(
            || line.pieces().map(|piece| &piece.text).join(""),
            |(name, _)| name.to_owned(),
        ),
        None => state
            .pane()
            .row()
            .and_then(|row| row.cells.get(flexible))
            .map(|cell| cell.text.clone())
            .unwrap_or_default(),
    };
    state.say(format!("Copied {}", text.trim()));
    state.effects.push(Effect::Copy(text.trim().to_owned()));
}

pub fn toggle_mouse(state: &mut State) {
    state.mouse = !state.mouse;
    state.effects.push(Effect::Mouse(state.mouse));
    state.say(if state.mouse {
        "The mouse scrolls and selects rows."
    } else {
        "The mouse is the terminal's again."
    });
}

pub fn help(state: &mut State) {
    let entries = bindings::of(state.page).map(|binding| {
        let why_not = (binding.blocked)(state)
            .map(|why| format!(" (not now: {why})"))
            .unwrap_or_default();
        (
            binding.keys.join(" "),
            format!("{}{why_not}", binding.help),
            binding,
        )
    });
    let mut picker = Picker::one(
        format!("Keys on {}", state.page),
        entries.collect_vec(),
        |state, binding| bindings::run(state, binding),
    );
    picker.spells_out = true;
    state.open(picker.intro("Keys only stage: nothing is written until you review and confirm it. In lists, * marks what a staged change touches, and ! counts open findings."));
}

/// Everything that has a name. Commands follow them in the picker, by position.
fn places(state: &State) -> (Rc<Options>, Rc<Vec<Target>>) {
    let account = state.account();
    let objects = itertools::chain!(
        account
            .destinations
            .keys()
            .map(|id| (Object::Destination(id.clone()), "destination".to_owned())),
        account.users.values().map(|user| (
            Object::User(user.id.clone()),
            format!("user {}", user.full_name())
        )),
        account
            .teams
            .keys()
            .map(|id| (Object::Team(id.clone()), "team".to_owned())),
        account
            .keys
            .keys()
            .map(|id| (Object::Key(id.clone()), "key".to_owned())),
        account
            .connections
            .keys()
            .map(|id| (Object::Connection(id.clone()), "connection".to_owned())),
        account
            .roles
            .all()
            .into_iter()
            .map(|(role, _)| (Object::Role(role), "role".to_owned())),
    );
    let (entries, targets): (Vec<_>, Vec<_>) = objects
        .map(|(object, kind)| ((account.name_of(&object), kind), Target::Object(object)))
        .unzip();
    let tabs = TABS
        .iter()
        .map(|(digit, page)| (page.to_string(), format!("tab, key {digit}")));
    let commands = bindings::BINDINGS.iter().map(|binding| {
        (
            binding.help.to_owned(),
            format!("command, key {}", binding.keys.join(" ")),
        )
    });
    (
        Rc::new(entries.into_iter().chain(tabs).chain(commands).collect()),
        Rc::new(targets),
    )
}

pub fn go_to(state: &mut State) {
    let (options, targets) = state.derived.places.get_or_init(|| places(state)).clone();
    let arrive = move |state: &mut State, at: usize| match (
        targets.get(at),
        at.checked_sub(targets.len() + TABS.len()),
    ) {
        (Some(target), _) => follow(state, target),
        (None, None) => tab(state, TABS[at - targets.len()].1),
        (None, Some(command)) => match bindings::BINDINGS.get(command) {
            Some(binding) if binding.pages.is_empty() || binding.pages.contains(&state.page) => {
                bindings::run(state, binding)
            }
            other => state.warn(format!(
                "That works on {}.",
                crate::text::list(other.iter().flat_map(|binding| binding.pages))
            )),
        },
    };
    state.open(Picker::over("Go to", options, move |state, chosen| {
        chosen.into_iter().for_each(|at| arrive(state, at))
    }));
}

/// Moves the matrix sideways.
pub fn slide(state: &mut State, by: isize) {
    let (shown, all) = (
        views::matrix::columns(state).len(),
        state.account().destinations.len(),
    );
    if by < 0 || state.matrix_column + shown < all {
        state.matrix_column = step(state.matrix_column, by * shown.max(1) as isize, all);
        state.pane_mut().sort = None;
        state.outdate();
    }
}
