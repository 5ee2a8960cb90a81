//! System keys from the console: a few questions, then a staged proposal.

use std::rc::Rc;

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::{cannot_stage, chosen, entry};
use crate::{
    account::{Key, KeyId, Object, Permit, Rule, Source},
    plan::{
        Expiry, Proposal, Sink,
        keys::{self, NewKey, PRESETS},
    },
    policy::{Edit, Setting},
    store::credentials,
    tui::{
        bindings::Blocked,
        overlay::{Form, Picker, field},
        state::{Effect, State},
    },
};

/// What happens to the finished proposal: staged as it is, or as the answer to a finding.
pub type Stager = Rc<dyn Fn(&mut State, Proposal)>;

pub fn by_hand() -> Stager {
    Rc::new(|state, proposal| state.stage([proposal]))
}

fn key_under_cursor(state: &State) -> Option<&Key> {
    chosen(state, |object| {
        if let Object::Key(id) = object {
            state.projected().account.keys.get(id)
        } else {
            None
        }
    })
    .pop()
}

pub fn no_key(state: &State) -> Blocked {
    match key_under_cursor(state) {
        None => Some("select a system key"),
        Some(key) if key.rules.is_none() => Some("its permissions could not be read"),
        Some(_) => cannot_stage(state),
    }
}

pub fn manage(state: &mut State) {
    let Some(key) = key_under_cursor(state).cloned() else {
        return;
    };
    type Flow = fn(&mut State, Key, Stager);
    let flows: [(&str, &str, Flow); 5] = [
        ("Narrow", "fewer permissions; can be undone", narrow),
        (
            "Quarantine",
            "every permission to NONE; can be undone",
            |state, key, stage| stage(state, keys::quarantine(&key)),
        ),
        (
            "Replace",
            "a new key now, the old one retired after the switch",
            replace,
        ),
        ("Rotate", "a new secret; the old one stops at once", rotate),
        ("Delete", "cannot be undone", |state, key, stage| {
            stage(state, keys::delete(&key))
        }),
    ];
    let entries = flows.map(|(label, note, flow)| (label.to_owned(), note.to_owned(), flow));
    state.open(Picker::one(
        format!("Key {}", key.name),
        entries,
        move |state, flow| flow(state, key.clone(), by_hand()),
    ));
}

/// Starts one of the flows for a key that may have gone meanwhile.
pub fn with_key(state: &mut State, id: &KeyId, flow: fn(&mut State, Key, Stager), stage: Stager) {
    if let Some(key) = state.account().keys.get(id).cloned() {
        flow(state, key, stage);
    }
}

/// Asks for permissions: one of `own`, or a preset.
fn ask_rules(
    state: &mut State,
    own: Vec<(String, String, Vec<Rule>)>,
    then: impl Fn(&mut State, Vec<Rule>) + 'static,
) {
    let then = Rc::new(then);
    let own = own
        .into_iter()
        .map(|(label, note, rules)| (label, note, Ok(rules)));
    let presets = PRESETS.iter().map(|preset| {
        entry(
            &preset.title,
            if preset.scoped {
                Err(preset)
            } else {
                Ok(preset.rules(None))
            },
        )
    });
    state.open(Picker::one(
        "What may the key do?",
        own.chain(presets).collect_vec(),
        move |state, choice| match choice {
            Ok(rules) => then(state, rules),
            Err(preset) => {
                let destinations = state
                    .account()
                    .destinations
                    .values()
                    .sorted_by_key(|found| &found.name)
                    .map(|found| entry(&found.name, found.id.clone()))
                    .collect_vec();
                let then = then.clone();
                state.open(Picker::one(
                    "For which destination?",
                    destinations,
                    move |state, id| then(state, preset.rules(Some(&id))),
                ));
            }
        },
    ));
}

/// Asks for the expiry and for where the secret goes, which must be settled before Fivetran makes it.
fn ask_issue(state: &mut State, then: impl Fn(&mut State, Expiry, Sink) + 'static) {
    let then = Rc::new(then);
    state.open(Picker::one(
        "The key…",
        Expiry::iter().map(|expiry| entry(expiry, expiry)),
        move |state, expiry| {
            let then = then.clone();
            let sinks = [
                entry("Show it once, on this screen", Some(Sink::Show)),
                entry("Store it in the system keyring", Some(Sink::Keyring)),
                entry(
                    "Pipe it to a command, such as gh secret set or vault kv put",
                    None,
                ),
            ];
            let picker = Picker::one("Where does the secret go?", sinks, move |state, sink| {
                let Some(sink) = sink else {
                    let then = then.clone();
                    let intro =
                        "It runs without a shell, and gets key:secret on its standard input.";
                    return state.open(Form::new(
                        "Pipe the secret to",
                        intro,
                        [field("Command", "", "gh secret set FIVETRAN_API_KEY")],
                        move |state, [line]| {
                            credentials::command(line).map_err(|error| error.message)?;
                            then(state, expiry, Sink::Command(line.to_owned()));
                            Ok(())
                        },
                    ));
                };
                then(state, expiry, sink);
            });
            state.open(
                picker.intro(
                    "Fivetran gives it only once. If the place you choose fails, it is shown.",
                ),
            );
        },
    ));
}

fn ask_new(
    state: &mut State,
    name: String,
    own: Vec<(String, String, Vec<Rule>)>,
    then: impl Fn(&mut State, NewKey) + 'static,
) {
    if let Some(why) = state.account().missing(Source::Keys) {
        return state.warn(why);
    }
    let then = Rc::new(then);
    state.open(Form::new(
        "New system key",
        "",
        [field("Name", name, "letters, digits and underscores")],
        move |state, [name]| {
            keys::vet_name(state.projected().account, name).map_err(|error| error.message)?;
            let (name, then) = (name.to_owned(), then.clone());
            ask_rules(state, own.clone(), move |state, rules| {
                let (name, then) = (name.clone(), then.clone());
                ask_issue(state, move |state, expiry, sink| {
                    then(
                        state,
                        NewKey {
                            name: name.clone(),
                            rules: rules.clone(),
                            expiry,
                            sink,
                        },
                    )
                });
            });
            Ok(())
        },
    ));
}

pub fn create(state: &mut State) {
    ask_new(state, String::new(), Vec::new(), |state, new| {
        state.stage([keys::create(new)])
    });
}

fn narrower(key: &Key) -> Vec<(String, String, Vec<Rule>)> {
    let no_appointing = key.rules().iter().map(|rule| {
        if rule.appoints() {
            Rule {
                permit: Permit::Read,
                ..rule.clone()
            }
        } else {
            rule.clone()
        }
    });
    let options = [
        entry(
            "The same, but only reading users and teams",
            no_appointing.collect_vec(),
        ),
        entry(
            "The same, but only reading",
            keys::capped(key, &Permit::Read),
        ),
    ];
    options
        .into_iter()
        .filter(|(.., rules)| !Rule::same(rules, key.rules()))
        .collect()
}

pub fn narrow(state: &mut State, key: Key, stage: Stager) {
    ask_rules(state, narrower(&key), move |state, rules| {
        stage(state, keys::set_rules(&key, rules))
    });
}

pub fn rotate(state: &mut State, key: Key, stage: Stager) {
    ask_issue(state, move |state, expiry, sink| {
        stage(
            state,
            keys::rotate(&state.loaded.policy.clone(), &key, expiry, sink),
        )
    });
}

pub fn replace(state: &mut State, key: Key, stage: Stager) {
    let own = [
        vec![entry("The same as now", key.rules().to_vec())],
        narrower(&key),
    ]
    .concat();
    ask_new(
        state,
        keys::successor_name(state.projected().account, &key),
        own,
        move |state, new| {
            let policy = state.loaded.policy.clone();
            // The successor belongs to the same system.
            if let Some(note) = policy.key(&key) {
                let fields = [
                    ("system", &note.system),
                    ("owner", &note.owner),
                    ("stored_in", &note.stored_in),
                ];
                let edits = fields.map(|(field, value)| {
                    Edit::set(
                        &["keys", &new.name, field],
                        Setting::typed(value.as_deref().unwrap_or_default()),
                    )
                });
                state.effects.push(Effect::Decide(edits.into()));
            }
            stage(state, keys::replace(&policy, &key, new));
        },
    );
}
