//! Moving about: cursors, tabs, links, marks and the order of a list.

use itertools::Itertools;

use super::blocked::in_review;
use crate::account::Object;
use crate::tui::binding::Blocked;
use crate::tui::content::{Line, Target, Tone};
use crate::tui::effect::TerminalEffect;
use crate::tui::page::{Focus, Mouse, Page, TABS};
use crate::tui::pages::cost::view::CostQuestion;
use crate::tui::pages::review;
use crate::tui::pane::step;
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

/// The header, the tabs, the footer, and a pane's borders and column names.
const ROWS_AROUND_A_LIST: u16 = 6;

pub fn scroll_pages(state: &mut State, pages: isize) {
    let rows = state.size.height.saturating_sub(ROWS_AROUND_A_LIST).max(1);
    scroll(state, pages * rows as isize);
}

fn is_filler(line: &Line) -> bool {
    line.is_blank()
        || line
            .text
            .first()
            .is_some_and(|piece| piece.tone == Tone::Heading)
}

pub fn scroll(state: &mut State, by: isize) {
    let screen = &mut state.screen;
    if screen.focus != Focus::Detail {
        let pane = screen.pane_mut();
        pane.cursor = step(pane.cursor, by, pane.visible.len());
        if let Some(Target::Heading(_)) = pane.selected() {
            pane.cursor = step(pane.cursor, by.signum(), pane.visible.len());
        }
        return;
    }
    let lines = &screen.sheet.lines;
    let mut line = step(screen.line, by, lines.len());
    // Blank lines and headings are passed over, unless they end the sheet.
    while lines.get(line).is_some_and(is_filler) {
        let next = step(line, by.signum(), lines.len());
        if next == line {
            break;
        }
        line = next;
    }
    screen.line = line;
}

pub fn visit(state: &mut State, page: Page) {
    if let Some(why) = in_review(state) {
        state.warn(why);
        return;
    }
    state.visit(page, None, Focus::List);
}

pub fn tab(state: &mut State, page: Page) {
    if let Some(why) = in_review(state) {
        state.warn(why);
        return;
    }
    state.show(page);
    if page == Page::Harden
        && let Some(position) = state.workspace.progress().position
    {
        state.arrive(page, Some(&Target::of_pass(position)), Focus::List);
    }
}

pub fn cycle(state: &mut State, by: isize) {
    let here = TABS
        .iter()
        .position(|(_, page)| *page == state.screen.page());
    let next = here.map_or(0, |here| {
        (here + TABS.len()).saturating_add_signed(by) % TABS.len()
    });
    tab(state, TABS[next].1);
}

fn page_of(target: &Target) -> Option<Page> {
    Some(match target {
        Target::Object(Object::User(_)) => Page::Users,
        Target::Object(Object::Team(_)) => Page::Teams,
        Target::Object(Object::Destination(_)) => Page::Destinations,
        Target::Object(Object::Connection(_)) => Page::Connections,
        Target::Object(Object::Key(_)) => Page::Keys,
        Target::Object(Object::Role(_)) | Target::Job(_) => Page::Roles,
        Target::Section(_) | Target::Finish => Page::Harden,
        Target::Run(_) | Target::Task(_) => Page::History,
        Target::Spend(_) | Target::Stream(_) => Page::Cost,
        Target::Operation(_) => Page::Review,
        _ => return None,
    })
}

pub fn go_to(state: &mut State, target: Target) {
    follow(state, &target);
}

pub fn follow(state: &mut State, target: &Target) {
    let Some(page) = page_of(target) else { return };
    if page == Page::Review {
        if let (Some(reviewing), Target::Operation(id)) = (&state.views.review, target) {
            let folded = reviewing.group_of(*id).map(review::view::row_of);
            state.views.unfolded.extend(folded);
            state.screen.outdate();
        }
        state.arrive(page, Some(target), Focus::List);
        return;
    }
    if let Some(why) = in_review(state) {
        state.warn(why);
        return;
    }
    if let Target::Object(object) = target
        && !state.account().contains(object)
        && !state.projected().account.contains(object)
    {
        state.warn("That is no longer in the account.");
        return;
    }
    // A cost on another page is that of the latest whole month.
    if page == Page::Cost && state.screen.page() != page {
        state.views.cost.month = state.scene().usual_month().map(|statement| statement.month);
        state.screen.outdate();
    }
    if page == Page::Cost {
        state.views.cost.question = CostQuestion::Breakdown;
        state.screen.outdate();
    }
    state.visit(page, Some(target), Focus::Detail);
}

pub fn no_names(state: &State) -> Blocked {
    let has_link = state
        .screen
        .current_line()
        .is_some_and(|line| line.links().next().is_some());
    (!has_link).then_some("there is no name under the cursor")
}

pub fn follow_any(state: &mut State) {
    let Some(line) = state.screen.current_line() else {
        return;
    };
    let entries = line
        .links()
        .unique()
        .map(|(name, target)| MenuItem::new(name, Choice::of(go_to, target.clone())));
    state.open(Picker::new("Go to", entries));
}

pub fn clear_filter(state: &mut State) {
    if state.screen.focus == Focus::Detail {
        return state.screen.sheet_filter.reset();
    }
    let pane = state.screen.pane_mut();
    let selected = pane.selected().cloned();
    pane.filter.reset();
    pane.arrange(selected.as_ref());
}

pub fn mark(state: &mut State) {
    let pane = state.screen.pane_mut();
    if let Some(row) = pane.selected().cloned()
        && !pane.marks.remove(&row)
    {
        pane.marks.insert(row);
    }
    if state.screen.focus == Focus::List {
        scroll(state, 1);
    }
}

pub fn sort(state: &mut State) {
    let pane = state.screen.pane_mut();
    let next = pane.sort.map_or(1, |(column, _)| column + 1);
    match pane.listing.columns.get(next).cloned() {
        Some(name) => {
            pane.sort_by(Some((next, false)));
            state.say(format!("Sorted by {name}."));
        }
        None => {
            pane.sort_by(None);
            state.say("In the usual order.");
        }
    }
}

pub fn reverse(state: &mut State) {
    let pane = state.screen.pane_mut();
    let (column, reversed) = pane.sort.unwrap_or_default();
    pane.sort_by(Some((column, !reversed)));
}

/// The first name on the line under the cursor, else the whole line, else the selected row's name.
fn text_under_cursor(state: &State) -> Option<String> {
    let Some(line) = state.screen.current_line() else {
        if let Some(Target::Object(object)) = state.screen.selected() {
            return Some(state.account().name_of(object));
        }
        let pane = state.screen.pane();
        return Some(
            pane.row()?
                .cells
                .get(pane.listing.flexible)?
                .text
                .to_string(),
        );
    };
    Some(match line.links().next() {
        Some((name, _)) => name.to_owned(),
        None => line.pieces().map(|piece| &piece.text).join(""),
    })
}

pub fn copy(state: &mut State) {
    let Some(text) = text_under_cursor(state) else {
        return;
    };
    state.say(format!("Copied {}", text.trim()));
    state.ask_for(TerminalEffect::Copy(text.trim().into()));
}

pub fn toggle_mouse(state: &mut State) {
    if state.mouse == Mouse::Captured {
        state.mouse = Mouse::Released;
        state.say("The mouse is the terminal's again.");
    } else {
        state.mouse = Mouse::Captured;
        state.say("The mouse scrolls and selects rows.");
    }
    state.ask_for(TerminalEffect::Mouse(state.mouse));
}

pub fn toggle_fold(state: &mut State, target: &Target) {
    if !state.views.unfolded.remove(target) {
        state.views.unfolded.insert(target.clone());
    }
    state.screen.outdate();
}
