//! Trying a pair against a lake's catalog, and keeping the lake's register.

use crate::account::{Destination, DestinationId, Object};
use crate::app::Memory;
use crate::error::Result;
use crate::lakes;
use crate::lakes::catalog::{Admission, Vending};
use crate::lakes::{DEMO_PAIR, LakeVerdict};
use crate::plan::LakeSecret;
use crate::policy::Setting;
use crate::secret::Credentials;
use crate::tui::actions::policy_form::PolicyForm;
use crate::tui::actions::selected;
use crate::tui::binding::Blocked;
use crate::tui::content::Sheet;
use crate::tui::jobs::{Job, JobContext, JobKind};
use crate::tui::prompt::{Choice, Dialog, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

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
        MenuItem::new(
            "Try a client id and secret against the catalog",
            Choice::of(ask_for_pair, lake.id.clone()),
        ),
        MenuItem::new(
            "Record who holds its credentials, and when they were regenerated",
            Choice::of(ask_for_register, lake.id.clone()),
        ),
    ];
    state.open(Picker::new(format!("Lake {}", lake.name), entries));
}

fn ask_for_pair(state: &mut State, lake: DestinationId) {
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
    let mut form = Form::new("Test a client id and secret", &intro);
    let needed = "Give an id and a secret.";
    let id = form.add(Field::new("Client id"), typed::required(needed));
    let secret = form.add(
        Field::new("Client secret").masked(),
        typed::required(needed),
    );
    let stated = form.add(
        Field::new("They are for").hint("write or read, if Fivetran does not say"),
        read_which_pair,
    );
    let with_storage = form.add(
        Field::new("Storage too").hint("yes also asks for storage credentials"),
        typed::yes_or_no,
    );
    state.open(form.on_submit(move |state, values| {
        let trial = LakeTrial {
            lake: lake.clone(),
            pair: Credentials::new(&id.get(values)?, &secret.get(values)?),
            stated: stated.get(values)?,
            vend: if with_storage.get(values)? {
                Vending::Ask
            } else {
                Vending::Skip
            },
            trusted: None,
        };
        start_trial(state, trial);
        Ok(())
    }));
}

fn read_which_pair(typed: &str) -> Result<Option<LakeSecret>, String> {
    match typed {
        "" => Ok(None),
        "write" => Ok(Some(LakeSecret::WritePair)),
        "read" => Ok(Some(LakeSecret::ReadPair)),
        _ => Err("They are for write or read.".into()),
    }
}

#[derive(Clone)]
struct LakeTrial {
    lake: DestinationId,
    pair: Credentials,
    /// Which of the lake's pairs it is, by the user's word.
    stated: Option<LakeSecret>,
    vend: Vending,
    /// A host that is not Fivetran's, to which the user has agreed to send the secret.
    trusted: Option<String>,
}

enum TrialResult {
    /// Nothing was sent: the catalog is on this host, which is not Fivetran's.
    UntrustedHost(String, LakeTrial),
    Verdict(Box<LakeVerdict>, Box<Memory>),
}

fn start_trial(state: &mut State, trial: LakeTrial) {
    let since = state.workspace.revision();
    let then = move |state: &mut State, result| match result {
        TrialResult::UntrustedHost(host, trial) => ask_about_host(state, host, trial),
        TrialResult::Verdict(verdict, files) => {
            state.merge(*files, since);
            present(state, &verdict);
        }
    };
    state.start(Job::new(
        JobKind::Beside("lake"),
        |context| try_pair(context, trial),
        then,
    ));
    state.say("Asking the catalog…");
}

async fn try_pair(context: JobContext, trial: LakeTrial) -> Result<TrialResult> {
    let JobContext {
        session, loaded, ..
    } = &context;
    let account = &loaded.account;
    let catalog = lakes::catalog_of(account, account.find_destination(trial.lake.as_str())?)?;
    if !lakes::trusts(session, &catalog) && trial.trusted.as_deref() != Some(catalog.host()) {
        return Ok(TrialResult::UntrustedHost(catalog.host().into(), trial));
    }
    let lake = Some((loaded, &trial.lake));
    let verdict = lakes::check(
        session,
        lake,
        catalog,
        &trial.pair,
        trial.stated,
        trial.vend,
    )
    .await?;
    Ok(TrialResult::Verdict(
        Box::new(verdict),
        Box::new(session.recall(account)?),
    ))
}

fn ask_about_host(state: &mut State, host: String, trial: LakeTrial) {
    let text = format!("This lake's catalog is on {host}, which is not Fivetran's.");
    let send = Choice::of(
        start_trial,
        LakeTrial {
            trusted: Some(host),
            ..trial
        },
    );
    let dialog = Dialog::new("Send the secret?", &text).button("y", "send it there", send);
    state.open(Dialog {
        confirms: true,
        ..dialog
    });
}

fn present(state: &mut State, verdict: &LakeVerdict) {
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

fn read_engines(typed: &str) -> Result<Setting, String> {
    Ok(match typed {
        "" => Setting::Unset,
        "none" => Setting::List(Vec::new()),
        _ => Setting::List(typed::names(typed)?),
    })
}

pub fn ask_for_register(state: &mut State, id: DestinationId) {
    let Some(lake) = state.account().destinations.get(&id) else {
        return;
    };
    let policy = state.policy();
    let note = policy.lake(lake).cloned().unwrap_or_default();
    // The entry may be under the lake's id.
    let name = policy
        .lakes
        .get(id.as_str())
        .map_or(lake.name.clone(), |_| id.to_string());
    let form = PolicyForm::new(
        format!("Register of {}", lake.name),
        "Never the secret itself.",
    )
    .text(
        "owner",
        Field::new("Owner")
            .hint("a person or a team")
            .value(note.owner),
    )
    .with(
        "write_engines",
        engines_field("Write credentials in", note.write_engines),
        read_engines,
    )
    .day(
        "regenerated",
        Field::day("Regenerated on").value(note.regenerated),
    )
    .with(
        "read_engines",
        engines_field("Read credentials in", note.read_engines),
        read_engines,
    )
    .day(
        "read_regenerated",
        Field::day("Regenerated on").value(note.read_regenerated),
    );
    state.open(form.recorded_in("lakes", name));
}
