//! A list to search and choose from.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use compact_str::CompactString;
use crossterm::event::{Event, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::choice::{Choice, Reply};
use crate::account::{User, UserId};
use crate::tui::keyboard::{key_name, paste_into};
use crate::tui::opaque::Opaque;
use crate::tui::pane::step;
use crate::tui::search;
use crate::tui::state::State;

#[derive(Clone, Debug)]
pub struct MenuItem {
    pub label: CompactString,
    /// Shown beside the label, and searched with it.
    pub note: CompactString,
    pub choice: Choice,
}

impl MenuItem {
    pub fn new(label: impl ToString, choice: Choice) -> Self {
        Self {
            label: label.to_string().into(),
            note: CompactString::default(),
            choice,
        }
    }

    pub fn person(user: &User, choice: Choice) -> Self {
        Self::new(&user.email, choice).note(user.full_name())
    }

    pub fn note(self, note: impl ToString) -> Self {
        Self {
            note: note.to_string().into(),
            ..self
        }
    }
}

/// A picker's entries, apart from it so that a long list can be kept.
#[derive(Debug, Default)]
pub struct Menu {
    pub entries: Vec<MenuItem>,
    /// Each entry's label and note, in lower case. It is made on first use.
    haystack: OnceCell<Vec<String>>,
}

impl FromIterator<MenuItem> for Menu {
    fn from_iter<I: IntoIterator<Item = MenuItem>>(entries: I) -> Self {
        Self {
            entries: entries.into_iter().collect(),
            haystack: OnceCell::new(),
        }
    }
}

impl Menu {
    fn haystack(&self) -> &[String] {
        let searchable = |entry: &MenuItem| [&*entry.label, &entry.note].join(" ").to_lowercase();
        self.haystack
            .get_or_init(|| self.entries.iter().map(searchable).collect())
    }
}

#[derive(Debug)]
pub struct Picker {
    pub title: String,
    pub intro: String,
    pub menu: Rc<Menu>,
    pub filter: Input,
    /// The positions of the entries that match the filter, best first.
    pub visible: Vec<usize>,
    /// A position in `visible`.
    pub cursor: usize,
    /// The first entry on the screen. Drawing moves it to keep the cursor in view.
    pub top: Cell<usize>,
    /// `Some` when several people can be chosen.
    pub marks: Option<Marks>,
    /// Whether the notes matter enough to be shown whole.
    pub spells_out: bool,
}

#[derive(Debug)]
pub struct Marks {
    /// Positions in the menu.
    pub marked: BTreeSet<usize>,
    people: Vec<UserId>,
    then: Opaque<Rc<TakePeople>>,
}

type TakePeople = dyn Fn(&mut State, Vec<UserId>);

impl Picker {
    pub fn new(title: impl Into<String>, entries: impl IntoIterator<Item = MenuItem>) -> Self {
        Self::over(title, Rc::new(entries.into_iter().collect()))
    }

    pub fn over(title: impl Into<String>, menu: Rc<Menu>) -> Self {
        Self {
            title: title.into(),
            intro: String::new(),
            visible: (0..menu.entries.len()).collect(),
            menu,
            filter: Input::default(),
            cursor: 0,
            top: Cell::new(0),
            marks: None,
            spells_out: false,
        }
    }

    /// Any number of `people`, with those marked for whom `is_marked` holds.
    pub fn of_people(
        title: &str,
        people: &[&User],
        is_marked: impl Fn(&User) -> bool,
        then: impl Fn(&mut State, Vec<UserId>) + 'static,
    ) -> Self {
        let entry = |user: &&User| MenuItem::person(user, Choice::go_on());
        let marked = (0..people.len())
            .filter(|position| is_marked(people[*position]))
            .collect();
        Self {
            marks: Some(Marks {
                marked,
                people: people.iter().map(|user| user.id.clone()).collect(),
                then: Opaque(Rc::new(then)),
            }),
            ..Self::new(title, people.iter().map(entry))
        }
    }

    pub fn intro(self, intro: impl Into<String>) -> Self {
        Self {
            intro: intro.into(),
            ..self
        }
    }

    /// A short menu shows one only once something has been typed.
    pub fn has_search_box(&self) -> bool {
        const SHORT_MENU: usize = 6;
        self.menu.entries.len() > SHORT_MENU || !self.filter.value().is_empty()
    }

    pub(super) fn paste(&mut self, text: &str) {
        paste_into(&mut self.filter, text);
        self.refilter();
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Reply {
        match key_name(key).as_str() {
            "enter" => return self.answer(),
            "space" if self.marks.is_some() => self.toggle(),
            "j" if !self.has_search_box() => self.cursor = step(self.cursor, 1, self.visible.len()),
            "k" if !self.has_search_box() => {
                self.cursor = step(self.cursor, -1, self.visible.len());
            }
            _ => {
                let changed = self.filter.handle_event(&Event::Key(key));
                if changed.is_some_and(|changed| changed.value) {
                    self.refilter();
                }
            }
        }
        Reply::Nothing
    }

    fn answer(&self) -> Reply {
        let entries = &self.menu.entries;
        let Some(marks) = &self.marks else {
            return match self.visible.get(self.cursor) {
                Some(position) => Reply::Chosen(entries[*position].choice.clone()),
                None => Reply::Nothing,
            };
        };
        let people: Vec<_> = marks
            .marked
            .iter()
            .map(|position| marks.people[*position].clone())
            .collect();
        let then = marks.then.0.clone();
        Reply::Chosen(Choice::new(move |state| then(state, people.clone())))
    }

    /// Marks or unmarks the entry under the cursor, and clears the filter for the next one.
    fn toggle(&mut self) {
        let (Some(marks), Some(&position)) = (&mut self.marks, self.visible.get(self.cursor))
        else {
            return;
        };
        if !marks.marked.remove(&position) {
            marks.marked.insert(position);
        }
        self.filter.reset();
        self.refilter();
        self.cursor = position;
    }

    fn refilter(&mut self) {
        self.visible = search::rank(self.filter.value(), self.menu.haystack());
        self.cursor = 0;
    }
}
