//! Trying a pair against a lake's catalog, and keeping the lake's register.

use super::{entry, notes};
use crate::plan::LakeSecret;
use crate::sources::catalog::Vending;
use crate::{
    account::{Destination, DestinationId, Object},
    app::{DEMO_PAIR, LakeVerdict},
    policy::Setting,
    store::credentials::Credentials,
    tui::{
        bindings::Blocked,
        content::Sheet,
        fetch::{Fetch, LakeTrial},
        overlay::{Dialog, Field, Form, Picker, field},
        state::State,
    },
};

fn selected(state: &State) -> Option<&Destination> {
    let Object::Destination(id) = super::selected(state)? else {
        return None;
    };
    state
        .account()
        .destinations
        .get(id)
        .filter(|destination| destination.is_managed_lake())
}

pub fn no_lake(state: &State) -> Blocked {
    selected(state)
        .is_none()
        .then_some("select a managed data lake")
}

pub fn menu(state: &mut State) {
    let Some(lake) = selected(state) else { return };
    let (id, check): (_, fn(&mut State, &DestinationId)) = (lake.id.clone(), check);
    let entries = [
        entry("Try a client id and secret against the catalog", check),
        entry(
            "Record who holds its credentials, and when they were regenerated",
            register,
        ),
    ];
    state.open(Picker::one(
        format!("Lake {}", lake.name),
        entries,
        move |state, action| action(state, &id),
    ));
}

fn check(state: &mut State, lake: &DestinationId) {
    if state.setup.offline {
        return state.warn("not with --offline");
    }
    let intro = "This changes nothing in the lake. Try the old secret before and after regenerating it, to prove that it is dead.";
    let intro = if state.setup.demo {
        format!("{intro}\n{DEMO_PAIR}")
    } else {
        intro.into()
    };
    let fields = [
        field("Client id", "", ""),
        Field {
            masked: true,
            ..field("Client secret", "", "")
        },
        field("Which pair", "", "write or read, if Fivetran does not say"),
        field("Storage too", "", "yes also asks for storage credentials"),
    ];
    let lake = lake.clone();
    state.open(Form::new(
        "Try a pair",
        &intro,
        fields,
        move |state, [id, secret, which, vend]| {
            if id.is_empty()
                || secret.is_empty()
                || !["yes", "no", ""].contains(&vend)
                || !["write", "read", ""].contains(&which)
            {
                return Err(
                    "Give an id and a secret. The pair is write or read, and storage yes or no."
                        .into(),
                );
            }
            state.fetch(Fetch::Lake(LakeTrial {
                lake: lake.clone(),
                pair: Credentials::new(id, secret),
                stated: (!which.is_empty()).then(|| {
                    if which == "write" {
                        LakeSecret::WritePair
                    } else {
                        LakeSecret::ReadPair
                    }
                }),
                vend: if vend == "yes" {
                    Vending::Ask
                } else {
                    Vending::Skip
                },
                trusted: None,
            }));
            state.say("Asking the catalog…");
            Ok(())
        },
    ));
}

pub fn ask_about_host(state: &mut State, host: String, trial: LakeTrial) {
    let dialog = Dialog::new(
        "Send the secret?",
        &format!("This lake's catalog is on {host}, which is not Fivetran's."),
    );
    let trial = LakeTrial {
        trusted: Some(host),
        ..trial
    };
    state.open(Dialog {
        confirms: true,
        ..dialog.choice("y", "send it there", move |state| {
            state.fetch(Fetch::Lake(trial.clone()))
        })
    });
}

pub fn present(state: &mut State, verdict: &LakeVerdict) {
    let mut sheet = Sheet::default();
    sheet.titled(format!(
        "The pair was {}",
        if verdict.result() == "unclear" {
            "neither accepted nor refused"
        } else {
            verdict.result()
        }
    ));
    sheet.fields(
        verdict
            .steps(state.now)
            .into_iter()
            .map(|(step, result)| (step, Some(result))),
    );
    sheet.gap();
    verdict.remarks.iter().for_each(|remark| sheet.text(remark));
    state.toast = None;
    state.open(Dialog::of(sheet));
}

pub fn register(state: &mut State, id: &DestinationId) {
    let Some(lake) = state.account().destinations.get(id) else {
        return;
    };
    let policy = &state.loaded.policy;
    let (note, name) = (
        policy.lake(lake).cloned().unwrap_or_default(),
        policy
            .lakes
            .get(id.as_str())
            .map_or(lake.name.clone(), |_| id.to_string()),
    );
    let engines = |label, engines: Option<Vec<String>>| {
        field(
            label,
            engines
                .map(|engines| {
                    if engines.is_empty() {
                        "none".into()
                    } else {
                        engines.join(", ")
                    }
                })
                .unwrap_or_default(),
            "engines, with commas; or none",
        )
    };
    let fields = [
        field("Owner", notes::shown(&note.owner), "a person or a team"),
        engines("Write pair is in", note.write_engines),
        field(
            "Regenerated on",
            notes::shown(&note.regenerated),
            "YYYY-MM-DD",
        ),
        engines("Read pair is in", note.read_engines),
        field(
            "Regenerated on",
            notes::shown(&note.read_regenerated),
            "YYYY-MM-DD",
        ),
    ];
    state.open(Form::new(
        format!("Register of {}", lake.name),
        "Never the secret itself.",
        fields,
        move |state, [owner, writers, written, readers, read]| {
            let engines = |text: &str| match text {
                "" => Setting::Unset,
                "none" => Setting::List(Vec::new()),
                _ => Setting::List(notes::names(text)),
            };
            let fields = [
                ("owner", Setting::typed(owner)),
                ("write_engines", engines(writers)),
                ("regenerated", notes::day(written)?),
                ("read_engines", engines(readers)),
                ("read_regenerated", notes::day(read)?),
            ];
            notes::record(state, "lakes", &name, fields);
            Ok(())
        },
    ));
}
