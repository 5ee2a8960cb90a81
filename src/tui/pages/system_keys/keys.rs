//! System keys from the console: a few questions, then a staged operation.

use itertools::Itertools;
use strum::IntoEnumIterator;

use crate::account::{Account, Key, KeyId, Object, Permit, Rule, Source};
use crate::checks::Finding;
use crate::plan::keys::{PRESETS, Preset};
use crate::plan::{Expiry, NewKey, Operation, Sink, Staged, keys};
use crate::store::credentials;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::chosen;
use crate::tui::binding::Blocked;
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker, Prompt, typed};
use crate::tui::state::State;

#[derive(Clone, PartialEq)]
pub enum KeyPurpose {
    Create,
    Narrow(KeyId),
    Replace(KeyId),
    Rotate(KeyId),
}

/// An operation on a key, as far as it is known. What its purpose still needs is asked for next.
#[derive(Clone)]
pub struct KeySoFar {
    purpose: KeyPurpose,
    /// The finding that it answers.
    finding: Option<Finding>,
    name: Option<String>,
    rules: Option<Vec<Rule>>,
    expiry: Option<Expiry>,
    sink: Option<Sink>,
}

impl KeySoFar {
    pub fn new(purpose: KeyPurpose, finding: Option<&Finding>) -> Self {
        Self {
            purpose,
            finding: finding.cloned(),
            name: None,
            rules: None,
            expiry: None,
            sink: None,
        }
    }
}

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
    let ask = |purpose| Choice::of(go_on, KeySoFar::new(purpose, None));
    let stage = |operation| Choice::stage(vec![Staged::new(operation, state.projected())]);
    let entries = [
        MenuItem::new("Narrow", ask(KeyPurpose::Narrow(id())))
            .note("fewer permissions; can be undone"),
        MenuItem::new("Quarantine", stage(keys::quarantine(key)))
            .note("every permission to NONE; can be undone"),
        MenuItem::new("Replace", ask(KeyPurpose::Replace(id())))
            .note("a new key now, the old one retired after the switch"),
        MenuItem::new("Rotate", ask(KeyPurpose::Rotate(id())))
            .note("a new secret; the old one stops at once"),
        MenuItem::new("Delete", stage(Operation::DeleteKey { key: id() })).note("cannot be undone"),
    ];
    state.open(Picker::new(format!("Key {}", key.name), entries));
}

/// Asks for the first thing that is missing, or stages the operation.
pub fn go_on(state: &mut State, so_far: KeySoFar) {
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
        return Some(name_form(so_far.clone(), suggestion).into());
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
    Choice::of(
        go_on,
        KeySoFar {
            rules: Some(rules),
            ..so_far.clone()
        },
    )
}

fn rules_picker(key: Option<&Key>, so_far: &KeySoFar) -> Picker {
    let mut entries = Vec::new();
    if let Some(key) = key {
        if let KeyPurpose::Replace(_) = so_far.purpose {
            entries.push(MenuItem::new(
                "The same as now",
                with_rules(so_far, key.rules().to_vec()),
            ));
        }
        entries.extend(narrower_entries(key, so_far));
    }
    entries.extend(preset_entries(PRESETS.iter().collect(), so_far));
    Picker::new("What may the key do?", entries)
}

pub fn narrower_entries(key: &Key, so_far: &KeySoFar) -> Vec<MenuItem> {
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
        .map(|(label, rules)| MenuItem::new(label, with_rules(so_far, rules)))
        .collect()
}

pub fn preset_entries(presets: Vec<&'static Preset>, so_far: &KeySoFar) -> Vec<MenuItem> {
    let mut entries = Vec::new();
    for preset in presets {
        let choice = if preset.scoped {
            Choice::of(ask_for_destination, (so_far.clone(), preset))
        } else {
            with_rules(so_far, preset.rules(None))
        };
        entries.push(MenuItem::new(&preset.title, choice));
    }
    entries
}

fn ask_for_destination(state: &mut State, (so_far, preset): (KeySoFar, &Preset)) {
    let mut entries = Vec::new();
    for destination in state
        .account()
        .destinations
        .values()
        .sorted_by_key(|destination| &destination.name)
    {
        entries.push(MenuItem::new(
            &destination.name,
            with_rules(&so_far, preset.rules(Some(&destination.id))),
        ));
    }
    state.open(Picker::new("For which destination?", entries));
}

fn expiry_picker(so_far: &KeySoFar) -> Picker {
    let entry = |expiry| {
        MenuItem::new(
            expiry,
            Choice::of(
                go_on,
                KeySoFar {
                    expiry: Some(expiry),
                    ..so_far.clone()
                },
            ),
        )
    };
    Picker::new("The key…", Expiry::iter().map(entry))
}

/// This must be settled before Fivetran makes the secret.
fn sink_picker(so_far: &KeySoFar) -> Picker {
    let to = |sink| {
        Choice::of(
            go_on,
            KeySoFar {
                sink: Some(sink),
                ..so_far.clone()
            },
        )
    };
    let pipe = Choice::of(ask_for_command, so_far.clone());
    let entries = [
        MenuItem::new("Show it once, on this screen", to(Sink::Show)),
        MenuItem::new("Store it in the system keyring", to(Sink::Keyring)),
        MenuItem::new(
            "Pipe it to a command, such as gh secret set or vault kv put",
            pipe,
        ),
    ];
    Picker::new("Where does the secret go?", entries)
        .intro("Fivetran gives it only once. If the place you choose fails, it is shown.")
}

fn ask_for_command(state: &mut State, so_far: KeySoFar) {
    let intro = "It runs without a shell, and gets key:secret on its standard input.";
    let mut form = Form::new("Pipe the secret to", intro);
    let line = form.add(
        Field::new("Command").hint("gh secret set FIVETRAN_API_KEY"),
        typed::text,
    );
    state.open(form.on_submit(move |state, values| {
        let line = line.get(values)?;
        credentials::command(&line).map_err(|error| error.message)?;
        go_on(
            state,
            KeySoFar {
                sink: Some(Sink::Command(line)),
                ..so_far.clone()
            },
        );
        Ok(())
    }));
}

fn name_form(so_far: KeySoFar, suggestion: Option<String>) -> Form {
    let mut form = Form::new("New system key", "");
    let name = form.add(
        Field::new("Name")
            .hint("letters, digits and underscores")
            .value(suggestion),
        typed::text,
    );
    form.on_submit(move |state, values| {
        let name = name.get(values)?;
        keys::vet_name(state.projected().account, &name).map_err(|error| error.message)?;
        go_on(
            state,
            KeySoFar {
                name: Some(name),
                ..so_far.clone()
            },
        );
        Ok(())
    })
}
