//! Editing what the policy records about keys, places and people.

use super::fields::{
    day_field, {self},
};
use super::selection::{chosen, chosen_users, emails, selected};
use crate::account::{ConnectionId, DestinationId, KeyId, Object, Role, UserId};
use crate::facts::Facts;
use crate::policy::{Day, Edit, PlaceNote, Setting};
use crate::text;
use crate::tui::binding::Blocked;
use crate::tui::prompt::{Choice, Entry, Field, Form, FormKind, Picker, Values};
use crate::tui::state::State;

type Notes = Vec<(&'static str, Setting)>;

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
        |setting| Choice::Decide(vec![Edit::set(&["roles", role.as_str(), "level"], setting)]);
    let levels = ["view", "create", "edit", "manage"];
    let mut entries =
        Vec::from(levels.map(|level| Entry::new(level, declare(Setting::typed(level)))));
    entries.push(Entry::new("I do not know", declare(Setting::Unset)));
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
    let fields = [
        Field::new("System")
            .hint("what uses it, such as Airflow")
            .value(note.system),
        Field::new("Owner").hint("an address").value(note.owner),
        Field::new("Stored in")
            .hint("where the secret is kept; never the secret")
            .value(note.stored_in),
    ];
    Form::new(
        FormKind::KeyNotes(name.clone()),
        format!("Key {name}"),
        fields,
    )
}

pub fn submit_key(state: &mut State, name: &str, values: &Values) -> Result<(), String> {
    let [system, owner, stored_in] = values.get().map(Setting::typed);
    fields::record(
        state,
        "keys",
        name,
        vec![
            ("system", system),
            ("owner", owner),
            ("stored_in", stored_in),
        ],
    );
    Ok(())
}

fn approval_fields(note: PlaceNote) -> [Field; 4] {
    [
        Field::new("Owner")
            .hint("a person or a team")
            .value(note.owner),
        Field::new("Approver").value(note.approver),
        Field::new("Ticket").value(note.ticket),
        Field::new("Approved on")
            .hint("YYYY-MM-DD; today if left empty")
            .value(note.approved),
    ]
}

/// An approval with no date is dated today.
fn approval(state: &State, [owner, approver, ticket, date]: [&str; 4]) -> Result<Notes, String> {
    let approved = if date.is_empty() && !approver.is_empty() {
        Setting::Day(Day(text::day(state.now)))
    } else {
        fields::day(date)?
    };
    Ok(vec![
        ("owner", Setting::typed(owner)),
        ("approver", Setting::typed(approver)),
        ("ticket", Setting::typed(ticket)),
        ("approved", approved),
    ])
}

fn connection_form(facts: Facts, id: &ConnectionId, name: String) -> Form {
    let connection = facts.account.connections.get(id);
    let note = connection.and_then(|connection| facts.policy.connection(facts.account, connection));
    let fields = approval_fields(note.cloned().unwrap_or_default());
    Form::new(
        FormKind::ConnectionNotes(name.clone()),
        format!("Connection {name}"),
        fields,
    )
}

pub fn submit_connection(state: &mut State, name: &str, values: &Values) -> Result<(), String> {
    let notes = approval(state, values.get())?;
    fields::record(state, "connections", name, notes);
    Ok(())
}

fn destination_form(facts: Facts, id: &DestinationId, name: String) -> Form {
    let destination = facts.account.destinations.get(id);
    let note = destination
        .and_then(|destination| facts.policy.destination(destination))
        .cloned()
        .unwrap_or_default();
    let environment = facts.policy.label(facts.account, id).environment();
    let mut fields = vec![
        Field::new("Environment")
            .hint("prod, staging or dev")
            .value(environment),
        Field::new("Domain")
            .hint("such as finance")
            .value(note.domain.as_ref()),
        Field::new("Cost centre").value(note.cost_centre.as_ref()),
    ];
    fields.extend(approval_fields(note));
    Form::new(
        FormKind::DestinationNotes(name.clone()),
        format!("Destination {name}"),
        fields,
    )
}

pub fn submit_destination(state: &mut State, name: &str, values: &Values) -> Result<(), String> {
    let [environment, domain, cost_centre, approved @ ..] = values.get::<7>();
    if !["", "prod", "staging", "dev"].contains(&environment) {
        return Err("The environment is prod, staging or dev.".into());
    }
    let mut notes = vec![
        ("environment", Setting::typed(environment)),
        ("domain", Setting::typed(domain)),
        ("cost_centre", Setting::typed(cost_centre)),
    ];
    notes.extend(approval(state, approved)?);
    fields::record(state, "destinations", name, notes);
    Ok(())
}

fn job_title(state: &State, users: &[UserId]) -> String {
    format!("The job of {}", text::list(emails(state.account(), users)))
}

pub fn ask_for_job(state: &mut State, users: &[UserId]) {
    let mut entries = Vec::new();
    for (name, job) in state.policy().jobs() {
        let choice = Choice::GiveJob(users.to_vec(), Some(name.to_owned()));
        entries.push(Entry::new(name, choice).note(job.limits()));
    }
    entries.push(Entry::new("No job", Choice::GiveJob(users.to_vec(), None)));
    state.open(Picker::new(job_title(state, users), entries));
}

/// Asks first for an end date or a domain, where the job calls for one.
pub fn give_job(state: &mut State, users: Vec<UserId>, name: Option<String>) {
    let Some(name) = name else {
        record_for_each(state, &users, &[("job", Setting::Unset)]);
        return;
    };
    let title = job_title(state, &users);
    let addresses = emails(state.account(), &users);
    let first = addresses
        .first()
        .and_then(|address| state.policy().people.get(address));
    let known = first.cloned().unwrap_or_default();
    match state.policy().job(&name) {
        Some(job) if job.needs_end_date => {
            let fields = [day_field("Last day").value(known.end_date)];
            state.open(Form::new(
                FormKind::LastDay { users, job: name },
                title,
                fields,
            ));
        }
        Some(job) if job.in_own_domain.is_some() => {
            let hint = "as in the destinations' notes, such as finance";
            let fields = [Field::new("Domain").hint(hint).value(known.domain)];
            state.open(Form::new(
                FormKind::Domain { users, job: name },
                title,
                fields,
            ));
        }
        _ => record_for_each(state, &users, &[("job", Setting::typed(&name))]),
    }
}

pub fn submit_last_day(
    state: &mut State,
    users: &[UserId],
    job: &str,
    values: &Values,
) -> Result<(), String> {
    let [last_day] = values.get();
    record_for_each(
        state,
        users,
        &[
            ("job", Setting::typed(job)),
            ("end_date", fields::day(last_day)?),
        ],
    );
    Ok(())
}

pub fn submit_domain(
    state: &mut State,
    users: &[UserId],
    job: &str,
    values: &Values,
) -> Result<(), String> {
    let [domain] = values.get();
    record_for_each(
        state,
        users,
        &[
            ("job", Setting::typed(job)),
            ("domain", Setting::typed(domain)),
        ],
    );
    Ok(())
}

fn record_for_each(state: &mut State, users: &[UserId], notes: &[(&str, Setting)]) {
    let mut edits = Vec::new();
    for address in emails(state.account(), users) {
        for (field, setting) in notes {
            edits.push(Edit::set(&["people", &address, field], setting.clone()));
        }
    }
    state.screen.pane_mut().marks.clear();
    state.decide(edits);
}
