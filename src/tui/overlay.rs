//! What opens over a page: a picker, a form or a dialog. Each carries what happens when it is answered.

use std::{cell::Cell, collections::BTreeSet, rc::Rc};

use crossterm::event::{Event, KeyEvent};
use tui_input::{Input, InputRequest, backend::crossterm::EventHandler};

use super::{
    bindings::key_name,
    content::{Sheet, Tone, toned},
    draw,
    pane::step,
    search,
    state::State,
};
use crate::{error::Error, text};

pub enum Overlay {
    Picker(Picker),
    Form(Form),
    Dialog(Dialog),
}

/// A picker's entries, apart from it so that a long list can be kept.
#[derive(Default)]
pub struct Options {
    /// A label, and a note beside it.
    pub entries: Vec<(String, String)>,
    haystack: Vec<String>,
}

impl FromIterator<(String, String)> for Options {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(entries: I) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        Self {
            haystack: entries
                .iter()
                .map(|(label, note)| format!("{label} {note}").to_lowercase())
                .collect(),
            entries,
        }
    }
}

type Then<T> = Rc<dyn Fn(&mut State, T)>;

pub struct Picker {
    pub title: String,
    pub intro: String,
    pub options: Rc<Options>,
    pub filter: Input,
    pub visible: Vec<usize>,
    pub cursor: usize,
    pub top: Cell<usize>,
    /// `Some` when several can be chosen.
    pub marked: Option<BTreeSet<usize>>,
    /// Whether the notes matter enough to be shown whole.
    pub spells_out: bool,
    then: Then<Vec<usize>>,
}

impl Picker {
    pub fn over(
        title: impl Into<String>,
        options: Rc<Options>,
        then: impl Fn(&mut State, Vec<usize>) + 'static,
    ) -> Self {
        let (visible, then) = ((0..options.entries.len()).collect(), Rc::new(then));
        Self {
            title: title.into(),
            intro: String::new(),
            options,
            filter: Input::default(),
            visible,
            cursor: 0,
            top: Cell::new(0),
            marked: None,
            spells_out: false,
            then,
        }
    }

    /// One of some `(label, note, value)`.
    pub fn one<T: Clone + 'static>(
        title: impl Into<String>,
        items: impl IntoIterator<Item = (String, String, T)>,
        then: impl Fn(&mut State, T) + 'static,
    ) -> Self {
        let then = move |state: &mut State, chosen: Vec<T>| {
            chosen.into_iter().for_each(|value| then(state, value))
        };
        Self {
            marked: None,
            ..Self::several(title, items, |_| false, then)
        }
    }

    pub fn several<T: Clone + 'static>(
        title: impl Into<String>,
        items: impl IntoIterator<Item = (String, String, T)>,
        preset: impl Fn(&T) -> bool,
        then: impl Fn(&mut State, Vec<T>) + 'static,
    ) -> Self {
        let (entries, values): (Vec<_>, Vec<T>) = items
            .into_iter()
            .map(|(label, note, value)| ((label, note), value))
            .unzip();
        let marked = Some(
            (0..values.len())
                .filter(|at| preset(&values[*at]))
                .collect(),
        );
        let then = move |state: &mut State, chosen: Vec<usize>| {
            then(
                state,
                chosen
                    .into_iter()
                    .filter_map(|at| values.get(at).cloned())
                    .collect(),
            )
        };
        Self {
            marked,
            ..Self::over(title, Rc::new(entries.into_iter().collect()), then)
        }
    }

    pub fn intro(self, intro: impl Into<String>) -> Self {
        Self {
            intro: intro.into(),
            ..self
        }
    }

    /// Marks or unmarks the entry under the cursor, and clears the filter for the next one.
    fn toggle(&mut self) {
        let (Some(marked), Some(&at)) = (&mut self.marked, self.visible.get(self.cursor)) else {
            return;
        };
        if !marked.remove(&at) {
            marked.insert(at);
        }
        self.filter.reset();
        self.refilter();
        self.cursor = at;
    }

    fn refilter(&mut self) {
        (self.visible, self.cursor) =
            (search::rank(self.filter.value(), &self.options.haystack), 0);
    }
}

pub struct Field {
    pub label: String,
    pub input: Input,
    pub hint: String,
    pub masked: bool,
}

pub fn field(label: &str, value: impl Into<String>, hint: &str) -> Field {
    Field {
        label: label.to_owned(),
        input: Input::new(text::clean(&value.into()).into_owned()),
        hint: hint.to_owned(),
        masked: false,
    }
}

type Submit = Rc<dyn Fn(&mut State, &[String]) -> Result<(), String>>;

pub struct Form {
    pub sheet: Sheet,
    pub fields: Vec<Field>,
    pub at: usize,
    pub error: Option<String>,
    /// It confirms a write, so it cannot be submitted unless all of it is on the screen.
    pub confirms: bool,
    then: Submit,
}

impl Form {
    /// `then` gets the trimmed values. If it objects, the form stays open with them.
    pub fn new<const N: usize>(
        title: impl AsRef<str>,
        intro: &str,
        fields: [Field; N],
        then: impl Fn(&mut State, [&str; N]) -> Result<(), String> + 'static,
    ) -> Self {
        let then = move |state: &mut State, values: &[String]| {
            then(
                state,
                std::array::from_fn(|at| values.get(at).map_or("", |value| value.trim())),
            )
        };
        Self {
            sheet: sheet(title, intro),
            fields: fields.into(),
            at: 0,
            error: None,
            confirms: false,
            then: Rc::new(then),
        }
    }
}

fn sheet(title: impl AsRef<str>, intro: &str) -> Sheet {
    let mut sheet = Sheet::default();
    sheet.titled(title);
    intro.lines().for_each(|line| sheet.text(line));
    sheet
}

pub struct Choice {
    pub key: &'static str,
    pub label: String,
    then: Rc<dyn Fn(&mut State)>,
}

pub struct Dialog {
    pub sheet: Sheet,
    pub scroll: Cell<usize>,
    pub choices: Vec<Choice>,
    /// It confirms a write, so no choice can be taken unless all of it is on the screen.
    pub confirms: bool,
    /// Only a choice closes it.
    pub insists: bool,
}

impl Dialog {
    pub fn new(title: impl AsRef<str>, text: &str) -> Self {
        Self::of(sheet(title, text))
    }

    pub fn of(sheet: Sheet) -> Self {
        Self {
            sheet,
            scroll: Cell::new(0),
            choices: Vec::new(),
            confirms: false,
            insists: false,
        }
    }

    pub fn error(title: &str, error: &Error) -> Self {
        let mut dialog = Self::new(title, "");
        dialog.sheet.push(toned(&error.message, Tone::Bad));
        error.hint.iter().for_each(|hint| dialog.sheet.text(hint));
        dialog
    }

    pub fn choice(
        mut self,
        key: &'static str,
        label: impl Into<String>,
        then: impl Fn(&mut State) + 'static,
    ) -> Self {
        self.choices.push(Choice {
            key,
            label: label.into(),
            then: Rc::new(then),
        });
        self
    }
}

impl From<Picker> for Overlay {
    fn from(picker: Picker) -> Self {
        Self::Picker(picker)
    }
}

impl From<Form> for Overlay {
    fn from(form: Form) -> Self {
        Self::Form(form)
    }
}

impl From<Dialog> for Overlay {
    fn from(dialog: Dialog) -> Self {
        Self::Dialog(dialog)
    }
}

pub const TOO_SMALL: &str =
    "This does not fit on the screen, so it cannot be confirmed. Enlarge the window.";

/// Pasted text is only ever text: it goes into an input, and its line breaks press nothing.
pub fn paste_into(input: &mut Input, text: &str) {
    text::clean(text.trim())
        .chars()
        .take(2_000)
        .for_each(|c| _ = input.handle(InputRequest::InsertChar(c)));
}

impl Overlay {
    pub fn paste(&mut self, text: &str) {
        match self {
            Self::Picker(picker) => {
                paste_into(&mut picker.filter, text);
                picker.refilter();
            }
            Self::Form(form) => form
                .fields
                .iter_mut()
                .skip(form.at)
                .take(1)
                .for_each(|field| paste_into(&mut field.input, text)),
            Self::Dialog(_) => {}
        }
    }

    pub fn scroll(&mut self, by: isize) {
        match self {
            Self::Picker(picker) => picker.cursor = step(picker.cursor, by, picker.visible.len()),
            Self::Form(form) => form.at = step(form.at, by, form.fields.len()),
            Self::Dialog(dialog) => dialog
                .scroll
                .set(dialog.scroll.get().saturating_add_signed(by)),
        }
    }

    /// Handles a key. Gives the overlay back if it stays open.
    pub fn press(mut self, state: &mut State, key: KeyEvent) -> Option<Self> {
        let name = key_name(key);
        let fits = draw::overlay_fits(&self, state.size);
        match (&mut self, name.as_str()) {
            (Self::Dialog(dialog), "esc" | "ctrl-c") if dialog.insists => {}
            (_, "esc" | "ctrl-c") => return None,
            (Self::Picker(picker), "space") if picker.marked.is_some() => picker.toggle(),
            (_, "down" | "tab" | "ctrl-n") | (Self::Dialog(_), "j") => self.scroll(1),
            (_, "up" | "shift-tab" | "ctrl-p") | (Self::Dialog(_), "k") => self.scroll(-1),
            (_, "pgdn") => self.scroll(10),
            (_, "pgup") => self.scroll(-10),
            (Self::Picker(picker), "enter") => {
                let chosen = match &picker.marked {
                    Some(marked) => Some(marked.iter().copied().collect()),
                    None => picker.visible.get(picker.cursor).map(|at| vec![*at]),
                };
                if let Some(chosen) = chosen {
                    (picker.then)(state, chosen);
                    return None;
                }
            }
            (Self::Picker(picker), _) => {
                if picker
                    .filter
                    .handle_event(&Event::Key(key))
                    .is_some_and(|changed| changed.value)
                {
                    picker.refilter();
                }
            }
            (Self::Form(form), "enter") if form.at + 1 < form.fields.len() => form.at += 1,
            (Self::Form(form), "enter") if form.confirms && !fits => state.warn(TOO_SMALL),
            (Self::Form(form), "enter") => {
                let values: Vec<_> = form
                    .fields
                    .iter()
                    .map(|field| field.input.value().to_owned())
                    .collect();
                form.error = Some((form.then)(state, &values).err()?);
            }
            (Self::Form(form), _) => form
                .fields
                .iter_mut()
                .skip(form.at)
                .take(1)
                .for_each(|field| _ = field.input.handle_event(&Event::Key(key))),
            (Self::Dialog(dialog), name) => {
                match dialog.choices.iter().find(|choice| choice.key == name) {
                    Some(_) if dialog.confirms && !fits => state.warn(TOO_SMALL),
                    Some(choice) => {
                        (choice.then)(state);
                        return None;
                    }
                    None if !dialog.insists
                        && (matches!(name, "q" | "n")
                            || (name == "enter" && dialog.choices.is_empty())) =>
                    {
                        return None;
                    }
                    None => {}
                }
            }
        }
        Some(self)
    }
}
