//! Trying a pair against a lake's catalog, and keeping the lake's register.

use crate::account::{Destination, DestinationId, Object};
use crate::lakes::catalog::{Admission, Vending};
use crate::lakes::{DEMO_PAIR, LakeVerdict};
use crate::plan::LakeSecret;
use crate::policy::Setting;
use crate::store::credentials::Credentials;
use crate::tui::actions::{day_field, fields, selected};
use crate::tui::binding::Blocked;
use crate::tui::content::Sheet;
use crate::tui::prompt::{Choice, Dialog, Entry, Field, Form, FormKind, Picker, Values};
use crate::tui::state::State;
use crate::tui::work::{Fetch, LakeTrial};

fn selected_lake(state: &State) -> Option<&Destination> {
    let Object::Destination(id) = selected(state)? else {
        return None;
    };
    state
        .account()
        .destinations
        .get(id)
        .filter(|destination| destination.is_managed_lake())
}

pub fn no_lake(state: &State) -> Blocked {
    selected_lake(state)
        .is_none()
        .then_some("select a managed data lake")
}

pub fn menu(state: &mut State) {
    let Some(lake) = selected_lake(state) else {
        return;
    };
    let entries = [
        Entry::new(
            "Try a client id and secret against the catalog",
            Choice::TryLakePair(lake.id.clone()),
        ),
        Entry::new(
            "Record who holds its credentials, and when they were regenerated",
            Choice::EditLakeRegister(lake.id.clone()),
        ),
    ];
    state.open(Picker::new(format!("Lake {}", lake.name), entries));
}

pub fn ask_for_pair(state: &mut State, lake: DestinationId) {
    if state.setup.offline {
        state.warn("not with --offline");
        return;
    }
    let mut intro = String::from(
        "This changes nothing in the lake. Try the old secret before and after regenerating it, \
         to prove that it is dead.",
    );
    if state.setup.demo {
        intro += &format!("\n{DEMO_PAIR}");
    }
    let fields = [
        Field::new("Client id"),
        Field {
            masked: true,
            ..Field::new("Client secret")
        },
        Field::new("They are for").hint("write or read, if Fivetran does not say"),
        Field::new("Storage too").hint("yes also asks for storage credentials"),
    ];
    state.open(
        Form::new(
            FormKind::LakePair(lake),
            "Test a client id and secret",
            fields,
        )
        .intro(&intro),
    );
}

pub fn submit_pair(state: &mut State, lake: DestinationId, values: &Values) -> Result<(), String> {
    let [id, secret, which, storage] = values.get();
    if id.is_empty() || secret.is_empty() {
        return Err("Give an id and a secret.".into());
    }
    let stated = match which {
        "" => None,
        "write" => Some(LakeSecret::WritePair),
        "read" => Some(LakeSecret::ReadPair),
        _ => return Err("They are for write or read.".into()),
    };
    let vend = match storage {
        "" | "no" => Vending::Skip,
        "yes" => Vending::Ask,
        _ => return Err("Storage is yes or no.".into()),
    };
    let pair = Credentials::new(id, secret);
    state.fetch(Fetch::Lake(LakeTrial {
        lake,
        pair,
        stated,
        vend,
        trusted: None,
    }));
    state.say("Asking the catalog…");
    Ok(())
}

pub fn ask_about_host(state: &mut State, host: String, trial: LakeTrial) {
    let text = format!("This lake's catalog is on {host}, which is not Fivetran's.");
    let send = Choice::Fetch(Fetch::Lake(LakeTrial {
        trusted: Some(host),
        ..trial
    }));
    let dialog = Dialog::new("Send the secret?", &text).button("y", "send it there", send);
    state.open(Dialog {
        confirms: true,
        ..dialog
    });
}

pub fn present(state: &mut State, verdict: &LakeVerdict) {
    let mut sheet = Sheet::default();
    sheet.titled(match verdict.admission {
        Admission::Accepted => "The credentials were accepted",
        Admission::Refused => "The credentials were refused",
        Admission::Unclear(_) => "The credentials were neither accepted nor refused",
    });
    sheet.fields(
        verdict
            .steps(state.now)
            .into_iter()
            .map(|(step, result)| (step, Some(result))),
    );
    sheet.gap();
    for remark in &verdict.remarks {
        sheet.text(remark);
    }
    state.toast = None;
    state.open(Dialog::of(sheet));
}

fn engines_field(label: &str, engines: Option<Vec<String>>) -> Field {
    let shown = engines.map(|engines| {
        if engines.is_empty() {
            "none".into()
        } else {
            engines.join(", ")
        }
    });
    Field::new(label)
        .hint("engines, with commas; or none")
        .value(shown)
}

fn engines(typed: &str) -> Setting {
    match typed {
        "" => Setting::Unset,
        "none" => Setting::List(Vec::new()),
        _ => Setting::List(fields::names(typed)),
    }
}

pub fn ask_for_register(state: &mut State, id: &DestinationId) {
    let Some(lake) = state.account().destinations.get(id) else {
        return;
    };
    let policy = state.policy();
    let note = policy.lake(lake).cloned().unwrap_or_default();
    // The entry may be under the lake's id.
    let name = policy
        .lakes
        .get(id.as_str())
        .map_or(lake.name.clone(), |_| id.to_string());
    let fields = [
        Field::new("Owner")
            .hint("a person or a team")
            .value(note.owner),
        engines_field("Write credentials in", note.write_engines),
        day_field("Regenerated on").value(note.regenerated),
        engines_field("Read credentials in", note.read_engines),
        day_field("Regenerated on").value(note.read_regenerated),
    ];
    let form = Form::new(
        FormKind::LakeRegister(name),
        format!("Register of {}", lake.name),
        fields,
    );
    state.open(form.intro("Never the secret itself."));
}

pub fn submit_register(state: &mut State, name: &str, values: &Values) -> Result<(), String> {
    let [
        owner,
        write_engines,
        regenerated,
        read_engines,
        read_regenerated,
    ] = values.get();
    let notes = vec![
        ("owner", Setting::typed(owner)),
        ("write_engines", engines(write_engines)),
        ("regenerated", fields::day(regenerated)?),
        ("read_engines", engines(read_engines)),
        ("read_regenerated", fields::day(read_regenerated)?),
    ];
    fields::record(state, "lakes", name, notes);
    Ok(())
}
