//! Editing what the policy records about keys, places and people.

use super::policy_form::{Notes, PolicyForm, record};
use super::selection::{chosen, chosen_users, emails, selected};
use crate::account::{ConnectionId, DestinationId, KeyId, Object, Role, UserId};
use crate::facts::Facts;
use crate::policy::{Day, Edit, PlaceNote, Setting};
use crate::text;
use crate::tui::binding::Blocked;
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker};
use crate::tui::state::State;

fn notable(state: &State) -> Vec<Object> {
    chosen(state, |object| match object {
        Object::User(_) | Object::Key(_) | Object::Destination(_) | Object::Connection(_) => {
            Some(object.clone())
        }
        Object::Role(role) if state.account().roles.standard(role).is_none() => {
            Some(object.clone())
        }
        Object::Account | Object::Team(_) | Object::Role(_) | Object::Webhook(_) => None,
    })
}

pub fn nothing_to_note(state: &State) -> Blocked {
    notable(state)
        .is_empty()
        .then_some("select a person, key, destination, connection or custom role")
}

pub fn edit(state: &mut State) {
    if let Some(Object::Role(role)) = selected(state).cloned()
        && state.account().roles.standard(&role).is_none()
    {
        return ask_for_level(state, &role);
    }

    match notable(state).first() {
        Some(Object::User(_)) => ask_for_job(state, &chosen_users(state)),

        Some(object) => describe(state, object),
        None => {}
    }
}

fn ask_for_level(state: &mut State, role: &Role) {
    let declare =
        |setting| Choice::decide(vec![Edit::set(&["roles", role.as_str(), "level"], setting)]);
    let levels = ["view", "create", "edit", "manage"];
    let mut entries =
        Vec::from(levels.map(|level| MenuItem::new(level, declare(Setting::typed(level)))));
    entries.push(MenuItem::new("I do not know", declare(Setting::Unset)));
    let intro = "Fivetran's API does not say. Lookups and checks will go by your answer.";
    state.open(Picker::new(format!("What does {role} amount to?"), entries).intro(intro));
}

pub fn describe(state: &mut State, object: &Object) {
    let facts = state.projected();
    let name = facts.account.name_of(object);
    let form = match object {
        Object::Key(id) => key_form(facts, id, name),
        Object::Connection(id) => connection_form(facts, id, name),
        Object::Destination(id) => destination_form(facts, id, name),
        _ => return,
    };
    state.open(form);
}

fn key_form(facts: Facts, id: &KeyId, name: String) -> Form {
    let key = facts.account.keys.get(id);
    let note = key
        .and_then(|key| facts.policy.key(key))
        .cloned()
        .unwrap_or_default();
    PolicyForm::new(format!("Key {name}"), "")
        .text(
            "system",
            Field::new("System")
                .hint("what uses it, such as Airflow")
                .value(note.system),
        )
        .text(
            "owner",
            Field::new("Owner").hint("an address").value(note.owner),
        )
        .text(
            "stored_in",
            Field::new("Stored in")
                .hint("where the secret is kept; never the secret")
                .value(note.stored_in),
        )
        .recorded_in("keys", name)
}

/// Ends a form about a place with its owner and its approval. One with no date is dated today.
fn with_approval(form: PolicyForm, note: PlaceNote, table: &'static str, name: String) -> Form {
    form.text(
        "owner",
        Field::new("Owner")
            .hint("a person or a team")
            .value(note.owner),
    )
    .text("approver", Field::new("Approver").value(note.approver))
    .text("ticket", Field::new("Ticket").value(note.ticket))
    .day(
        "approved",
        Field::new("Approved on")
            .hint("YYYY-MM-DD; today if left empty")
            .value(note.approved),
    )
    .on_submit(move |state, mut notes| {
        let is_unset = |key| notes.contains(&(key, Setting::Unset));
        if is_unset("approved") && !is_unset("approver") {
            notes.push(("approved", Setting::Day(Day(text::day(state.now)))));
        }
        record(state, table, &name, notes);
    })
}

fn connection_form(facts: Facts, id: &ConnectionId, name: String) -> Form {
    let connection = facts.account.connections.get(id);
    let note = connection.and_then(|connection| facts.policy.connection(facts.account, connection));
    let form = PolicyForm::new(format!("Connection {name}"), "");
    with_approval(form, note.cloned().unwrap_or_default(), "connections", name)
}

fn read_environment(typed: &str) -> Result<Setting, String> {
    if !["", "prod", "staging", "dev"].contains(&typed) {
        return Err("The environment is prod, staging or dev.".into());
    }
    Ok(Setting::typed(typed))
}

fn destination_form(facts: Facts, id: &DestinationId, name: String) -> Form {
    let destination = facts.account.destinations.get(id);
    let note = destination.and_then(|destination| facts.policy.destination(destination));
    let note = note.cloned().unwrap_or_default();
    let environment = facts.policy.label(facts.account, id).environment();
    let form = PolicyForm::new(format!("Destination {name}"), "")
        .with(
            "environment",
            Field::new("Environment")
                .hint("prod, staging or dev")
                .value(environment),
            read_environment,
        )
        .text(
            "domain",
            Field::new("Domain")
                .hint("such as finance")
                .value(note.domain.as_ref()),
        )
        .text(
            "cost_centre",
            Field::new("Cost centre").value(note.cost_centre.as_ref()),
        );
    with_approval(form, note, "destinations", name)
}

fn job_title(state: &State, users: &[UserId]) -> String {
    format!("The job of {}", text::list(emails(state.account(), users)))
}

pub fn ask_for_job(state: &mut State, users: &[UserId]) {
    let mut entries = Vec::new();
    for (name, job) in state.policy().jobs() {
        let choice = Choice::of(give_job, (users.to_vec(), name.to_owned()));
        entries.push(MenuItem::new(name, choice).note(job.limits()));
    }
    let clear = |state: &mut State, users: Vec<UserId>| {
        record_for_each(state, &users, &vec![("job", Setting::Unset)]);
    };
    entries.push(MenuItem::new("No job", Choice::of(clear, users.to_vec())));
    state.open(Picker::new(job_title(state, users), entries));
}

/// Asks first for an end date or a domain, where the job calls for one.
fn give_job(state: &mut State, (users, name): (Vec<UserId>, String)) {
    let addresses = emails(state.account(), &users);
    let first = addresses
        .first()
        .and_then(|address| state.policy().people.get(address));
    let known = first.cloned().unwrap_or_default();
    let job = ("job", Setting::typed(&name));
    let form = PolicyForm::new(job_title(state, &users), "");
    let form = match state.policy().job(&name) {
        Some(job) if job.needs_end_date => {
            form.day("end_date", Field::day("Last day").value(known.end_date))
        }
        Some(job) if job.in_own_domain.is_some() => {
            let hint = "as in the destinations' notes, such as finance";
            form.text(
                "domain",
                Field::new("Domain").hint(hint).value(known.domain),
            )
        }
        _ => return record_for_each(state, &users, &vec![job]),
    };
    state.open(form.on_submit(move |state, mut notes| {
        notes.insert(0, job.clone());
        record_for_each(state, &users, &notes);
    }));
}

fn record_for_each(state: &mut State, users: &[UserId], notes: &Notes) {
    let mut edits = Vec::new();
    for address in emails(state.account(), users) {
        for (field, setting) in notes {
            edits.push(Edit::set(&["people", &address, field], setting.clone()));
        }
    }
    state.screen.pane_mut().marks.clear();
    state.decide(edits);
}
