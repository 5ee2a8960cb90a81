//! System keys from the console: a few questions, then a staged operation.

use itertools::Itertools;
use strum::IntoEnumIterator;

use crate::account::{Account, Key, Object, Permit, Rule, Source};
use crate::error::Result;
use crate::plan::keys::{PRESETS, Preset};
use crate::plan::{Expiry, NewKey, Operation, Sink, Staged, keys};
use crate::store::credentials;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::chosen;
use crate::tui::binding::Blocked;
use crate::tui::prompt::{
    Choice, Entry, Field, Form, FormKind, KeyPurpose, KeySoFar, Picker, Prompt, Values,
};
use crate::tui::state::State;

fn key_under_cursor(state: &State) -> Option<&Key> {
    let account = state.projected().account;
    let mut keys = chosen(state, |object| match object {
        Object::Key(id) => account.keys.get(id),
        _ => None,
    });
    keys.pop()
}

pub fn no_key(state: &State) -> Blocked {
    match key_under_cursor(state) {
        None => Some("select a system key"),
        Some(key) if key.rules.is_none() => Some("its permissions could not be read"),
        Some(_) => cannot_stage(state),
    }
}

pub fn manage(state: &mut State) {
    let Some(key) = key_under_cursor(state) else {
        return;
    };
    let id = || key.id.clone();
    let ask = |purpose| Choice::Key(KeySoFar::new(purpose, None));
    let stage = |operation| Choice::Stage(vec![Staged::new(operation, state.projected())]);
    let entries = [
        Entry::new("Narrow", ask(KeyPurpose::Narrow(id())))
            .note("fewer permissions; can be undone"),
        Entry::new("Quarantine", stage(keys::quarantine(key)))
            .note("every permission to NONE; can be undone"),
        Entry::new("Replace", ask(KeyPurpose::Replace(id())))
            .note("a new key now, the old one retired after the switch"),
        Entry::new("Rotate", ask(KeyPurpose::Rotate(id())))
            .note("a new secret; the old one stops at once"),
        Entry::new("Delete", stage(Operation::DeleteKey { key: id() })).note("cannot be undone"),
    ];
    state.open(Picker::new(format!("Key {}", key.name), entries));
}

/// Asks for the first thing that is missing, or stages the operation.
pub fn go_on(state: &mut State, so_far: Box<KeySoFar>) {
    let facts = state.projected();
    if let Some(why) = facts.account.missing(Source::Keys) {
        state.warn(why);
        return;
    }
    let key = match &so_far.purpose {
        KeyPurpose::Create => None,
        KeyPurpose::Narrow(id) | KeyPurpose::Replace(id) | KeyPurpose::Rotate(id) => {
            let Some(key) = facts.account.keys.get(id) else {
                state.warn("That key is gone, or its deletion is staged.");
                return;
            };
            Some(key)
        }
    };
    if let Some(prompt) = next_question(facts.account, key, &so_far) {
        state.open(prompt);
        return;
    }
    let Some(operation) = operation(key, &so_far) else {
        return;
    };
    let mut staged = Staged::new(operation, facts);
    if let Some(finding) = &so_far.finding {
        staged = staged.answering(finding);
    }
    state.stage(vec![staged]);
}

/// `key` is the one that is narrowed, replaced or rotated.
fn next_question(account: &Account, key: Option<&Key>, so_far: &KeySoFar) -> Option<Prompt> {
    let purpose = &so_far.purpose;
    let is_new = matches!(purpose, KeyPurpose::Create | KeyPurpose::Replace(_));
    if is_new && so_far.name.is_none() {
        let suggestion = key.map(|key| keys::successor_name(account, key));
        let name = Field::new("Name")
            .hint("letters, digits and underscores")
            .value(suggestion);
        return Some(
            Form::new(
                FormKind::KeyName(Box::new(so_far.clone())),
                "New system key",
                [name],
            )
            .into(),
        );
    }
    if !matches!(purpose, KeyPurpose::Rotate(_)) && so_far.rules.is_none() {
        return Some(rules_picker(key, so_far).into());
    }
    if let KeyPurpose::Narrow(_) = purpose {
        return None;
    }
    if so_far.expiry.is_none() {
        return Some(expiry_picker(so_far).into());
    }
    so_far.sink.is_none().then(|| sink_picker(so_far).into())
}

fn operation(key: Option<&Key>, so_far: &KeySoFar) -> Option<Operation> {
    let KeySoFar {
        purpose,
        name,
        rules,
        expiry,
        sink,
        ..
    } = so_far.clone();
    Some(match purpose {
        KeyPurpose::Narrow(_) => Operation::set_key_rules(key?, rules?),
        KeyPurpose::Rotate(key) => Operation::RotateKey {
            key,
            expiry: expiry?,
            sink: sink?,
        },
        KeyPurpose::Create | KeyPurpose::Replace(_) => {
            let new = NewKey {
                name: name?,
                rules: rules?,
                expiry: expiry?,
                sink: sink?,
            };
            match key {
                Some(old) => Operation::ReplaceKey {
                    old: old.id.clone(),
                    new,
                },
                None => Operation::CreateKey { new },
            }
        }
    })
}

fn with_rules(so_far: &KeySoFar, rules: Vec<Rule>) -> Choice {
    Choice::Key(Box::new(KeySoFar {
        rules: Some(rules),
        ..so_far.clone()
    }))
}

fn rules_picker(key: Option<&Key>, so_far: &KeySoFar) -> Picker {
    let mut entries = Vec::new();
    if let Some(key) = key {
        if let KeyPurpose::Replace(_) = so_far.purpose {
            entries.push(Entry::new(
                "The same as now",
                with_rules(so_far, key.rules().to_vec()),
            ));
        }
        entries.extend(narrower_entries(key, so_far));
    }
    entries.extend(preset_entries(PRESETS.iter().collect(), so_far));
    Picker::new("What may the key do?", entries)
}

pub fn narrower_entries(key: &Key, so_far: &KeySoFar) -> Vec<Entry> {
    let narrower = [
        (
            "The same, but only reading users and teams",
            keys::without_appointing(key),
        ),
        (
            "The same, but only reading",
            keys::capped(key, &Permit::Read),
        ),
    ];
    let differing = narrower
        .into_iter()
        .filter(|(_, rules)| !Rule::same(rules, key.rules()));
    differing
        .map(|(label, rules)| Entry::new(label, with_rules(so_far, rules)))
        .collect()
}

pub fn preset_entries(presets: Vec<&'static Preset>, so_far: &KeySoFar) -> Vec<Entry> {
    let mut entries = Vec::new();
    for preset in presets {
        let choice = if preset.scoped {
            Choice::ScopeKey(Box::new(so_far.clone()), preset)
        } else {
            with_rules(so_far, preset.rules(None))
        };
        entries.push(Entry::new(&preset.title, choice));
    }
    entries
}

pub fn ask_for_destination(state: &mut State, so_far: &KeySoFar, preset: &Preset) {
    let mut entries = Vec::new();
    for destination in state
        .account()
        .destinations
        .values()
        .sorted_by_key(|destination| &destination.name)
    {
        entries.push(Entry::new(
            &destination.name,
            with_rules(so_far, preset.rules(Some(&destination.id))),
        ));
    }
    state.open(Picker::new("For which destination?", entries));
}

fn expiry_picker(so_far: &KeySoFar) -> Picker {
    let entry = |expiry| {
        Entry::new(
            expiry,
            Choice::Key(Box::new(KeySoFar {
                expiry: Some(expiry),
                ..so_far.clone()
            })),
        )
    };
    Picker::new("The key…", Expiry::iter().map(entry))
}

/// This must be settled before Fivetran makes the secret.
fn sink_picker(so_far: &KeySoFar) -> Picker {
    let to = |sink| {
        Choice::Key(Box::new(KeySoFar {
            sink: Some(sink),
            ..so_far.clone()
        }))
    };
    let pipe = Choice::PipeSecret(Box::new(so_far.clone()));
    let entries = [
        Entry::new("Show it once, on this screen", to(Sink::Show)),
        Entry::new("Store it in the system keyring", to(Sink::Keyring)),
        Entry::new(
            "Pipe it to a command, such as gh secret set or vault kv put",
            pipe,
        ),
    ];
    Picker::new("Where does the secret go?", entries)
        .intro("Fivetran gives it only once. If the place you choose fails, it is shown.")
}

pub fn ask_for_command(state: &mut State, so_far: Box<KeySoFar>) {
    let fields = [Field::new("Command").hint("gh secret set FIVETRAN_API_KEY")];
    let form = Form::new(
        FormKind::SecretCommand(so_far),
        "Pipe the secret to",
        fields,
    );
    state.open(form.intro("It runs without a shell, and gets key:secret on its standard input."));
}

pub fn submit_command(
    state: &mut State,
    mut so_far: Box<KeySoFar>,
    values: &Values,
) -> Result<(), String> {
    let [line] = values.get();
    credentials::command(line).map_err(|error| error.message)?;
    so_far.sink = Some(Sink::Command(line.to_owned()));
    go_on(state, so_far);
    Ok(())
}

pub fn submit_name(
    state: &mut State,
    mut so_far: Box<KeySoFar>,
    values: &Values,
) -> Result<(), String> {
    let [name] = values.get();
    keys::vet_name(state.projected().account, name).map_err(|error| error.message)?;
    so_far.name = Some(name.to_owned());
    go_on(state, so_far);
    Ok(())
}
