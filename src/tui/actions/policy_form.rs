//! A form whose fields are those of an entry in the policy.

use crate::policy::{Edit, Setting};
use crate::tui::prompt::{Field, Form, Slot, typed};
use crate::tui::state::State;

pub struct PolicyForm {
    form: Form,
    /// Each field with its key in the entry.
    fields: Vec<(&'static str, Slot<Setting>)>,
}

pub type Notes = Vec<(&'static str, Setting)>;

impl PolicyForm {
    pub fn new(title: impl AsRef<str>, intro: &str) -> Self {
        Self {
            form: Form::new(title, intro),
            fields: Vec::new(),
        }
    }

    pub fn text(self, key: &'static str, field: Field) -> Self {
        self.with(key, field, typed::setting)
    }

    pub fn day(self, key: &'static str, field: Field) -> Self {
        self.with(key, field, typed::day_setting)
    }

    pub fn with(
        mut self,
        key: &'static str,
        field: Field,
        read: fn(&str) -> Result<Setting, String>,
    ) -> Self {
        self.fields.push((key, self.form.add(field, read)));
        self
    }

    pub fn on_submit(self, take: impl Fn(&mut State, Notes) + 'static) -> Form {
        let fields = self.fields;
        self.form.on_submit(move |state, values| {
            let mut notes = Vec::new();
            for (key, slot) in &fields {
                notes.push((*key, slot.get(values)?));
            }
            take(state, notes);
            Ok(())
        })
    }

    pub fn recorded_in(self, table: &'static str, name: String) -> Form {
        self.on_submit(move |state, notes| record(state, table, &name, notes))
    }
}

/// Records fields of one entry in one of the policy's tables.
pub fn record(state: &mut State, table: &str, name: &str, notes: Notes) {
    let edits = notes
        .into_iter()
        .map(|(key, setting)| Edit::set(&[table, name, key], setting));
    state.decide(edits.collect());
}
