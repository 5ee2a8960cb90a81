//! Editing what the policy records about keys, places and people.

use itertools::Itertools;

use super::{chosen, emails, entry};
use crate::{
    account::{Object, UserId},
    policy::{Day, Edit, PlaceNote, Setting},
    text,
    tui::{
        bindings::Blocked,
        overlay::{Form, Picker, field},
        state::{Effect, State},
    },
};

fn notable(state: &State) -> Vec<Object> {
    chosen(state, |object| {
        matches!(
            object,
            Object::User(_) | Object::Key(_) | Object::Destination(_) | Object::Connection(_)
        )
        .then(|| object.clone())
    })
}

pub fn nothing_to_note(state: &State) -> Blocked {
    notable(state)
        .is_empty()
        .then_some("select a person, key, destination or connection")
}

pub fn edit(state: &mut State) {
    match notable(state).first() {
        Some(Object::User(_)) => jobs(state, super::users(state)),
        Some(object) => describe(state, object),
        None => {}
    }
}

/// A list typed with commas.
pub fn names(text: &str) -> Vec<String> {
    text.split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

pub fn day(text: &str) -> Result<Setting, String> {
    if text.is_empty() {
        Ok(Setting::Unset)
    } else {
        text.parse().map(Setting::Day)
    }
}

pub fn shown(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

pub fn record(
    state: &mut State,
    table: &str,
    name: &str,
    fields: impl IntoIterator<Item = (&'static str, Setting)>,
) {
    state.effects.push(Effect::Decide(
        fields
            .into_iter()
            .map(|(field, setting)| Edit::set(&[table, name, field], setting))
            .collect(),
    ));
}

/// An approval with no date is dated today.
fn approval(
    state: &State,
    [owner, approver, ticket, date]: [&str; 4],
) -> Result<[(&'static str, Setting); 4], String> {
    let date = if date.is_empty() && !approver.is_empty() {
        Setting::Day(Day(text::day(state.now)))
    } else {
        day(date)?
    };
    Ok([
        ("owner", Setting::typed(owner)),
        ("approver", Setting::typed(approver)),
        ("ticket", Setting::typed(ticket)),
        ("approved", date),
    ])
}

pub fn describe(state: &mut State, object: &Object) {
    let (account, policy) = (state.projected().account, &state.loaded.policy);
    let name = account.name_of(object);
    let approval_fields = |note: &PlaceNote| {
        let date = field(
            "Approved on",
            shown(&note.approved),
            "YYYY-MM-DD; today if left empty",
        );
        [
            field("Owner", shown(&note.owner), "a person or a team"),
            field("Approver", shown(&note.approver), ""),
            field("Ticket", shown(&note.ticket), ""),
            date,
        ]
    };
    let form = match object {
        Object::Key(id) => {
            let note = account
                .keys
                .get(id)
                .and_then(|key| policy.key(key))
                .cloned()
                .unwrap_or_default();
            let stored = field(
                "Stored in",
                shown(&note.stored_in),
                "where the secret is kept; never the secret",
            );
            let fields = [
                field(
                    "System",
                    shown(&note.system),
                    "what uses it, such as Airflow",
                ),
                field("Owner", shown(&note.owner), "an address"),
                stored,
            ];
            Form::new(format!("Key {name}"), "", fields, move |state, values| {
                record(
                    state,
                    "keys",
                    &name,
                    ["system", "owner", "stored_in"]
                        .into_iter()
                        .zip(values.map(Setting::typed)),
                );
                Ok(())
            })
        }
        Object::Connection(id) => {
            let note = account
                .connections
                .get(id)
                .and_then(|found| policy.connection(account, found))
                .cloned()
                .unwrap_or_default();
            Form::new(
                format!("Connection {name}"),
                "",
                approval_fields(&note),
                move |state, values| {
                    approval(state, values)
                        .map(|fields| record(state, "connections", &name, fields))
                },
            )
        }
        Object::Destination(id) => {
            let note = account
                .destinations
                .get(id)
                .and_then(|found| policy.destination(found))
                .cloned()
                .unwrap_or_default();
            let environment = field(
                "Environment",
                shown(&policy.label(account, id).environment()),
                "prod, staging or dev",
            );
            let [owner, approver, ticket, date] = approval_fields(&note);
            let fields = [
                environment,
                field("Domain", shown(&note.domain), "such as finance"),
                field("Cost centre", shown(&note.cost_centre), ""),
                owner,
                approver,
                ticket,
                date,
            ];
            Form::new(
                format!("Destination {name}"),
                "",
                fields,
                move |state, [environment, domain, centre, rest @ ..]| {
                    if !["", "prod", "staging", "dev"].contains(&environment) {
                        return Err("The environment is prod, staging or dev.".into());
                    }
                    let labels = ["environment", "domain", "cost_centre"]
                        .into_iter()
                        .zip([environment, domain, centre].map(Setting::typed));
                    approval(state, rest)
                        .map(|fields| record(state, "destinations", &name, labels.chain(fields)))
                },
            )
        }
        _ => return,
    };
    state.open(form);
}

/// Gives one or many people a job, with a domain or an end date where the job calls for one.
pub fn jobs(state: &mut State, users: Vec<UserId>) {
    let addresses = emails(state.account(), &users);
    let jobs = state
        .loaded
        .policy
        .jobs()
        .into_iter()
        .map(|(name, job)| {
            (
                name.to_owned(),
                job.limits(),
                Some((name.to_owned(), job.clone())),
            )
        })
        .collect_vec();
    let title = format!("The job of {}", text::list(&addresses));
    state.open(Picker::one(
        title.clone(),
        jobs.into_iter().chain([entry("No job", None)]),
        move |state, job| {
            let (addresses, name) = (
                addresses.clone(),
                job.as_ref()
                    .map_or(Setting::Unset, |(name, _)| Setting::typed(name)),
            );
            let known = addresses
                .first()
                .and_then(|address| state.loaded.policy.people.get(address))
                .cloned()
                .unwrap_or_default();
            let give = move |state: &mut State, extra: Option<(&str, Setting)>| {
                let fields = [("job", name.clone())]
                    .into_iter()
                    .chain(extra)
                    .collect_vec();
                let edits = addresses.iter().cartesian_product(&fields).map(
                    |(address, (field, setting))| {
                        Edit::set(&["people", address, field], setting.clone())
                    },
                );
                state.pane_mut().marks.clear();
                state.effects.push(Effect::Decide(edits.collect()));
            };
            match job {
                Some((_, job)) if job.needs_end_date => {
                    let fields = [field("Last day", shown(&known.end_date), "YYYY-MM-DD")];
                    state.open(Form::new(&title, "", fields, move |state, [date]| {
                        day(date).map(|date| give(state, Some(("end_date", date))))
                    }));
                }
                Some((_, job)) if job.in_own_domain.is_some() => {
                    let fields = [field(
                        "Domain",
                        shown(&known.domain),
                        "as in the destinations' notes, such as finance",
                    )];
                    state.open(Form::new(&title, "", fields, move |state, [domain]| {
                        give(state, Some(("domain", Setting::typed(domain))));
                        Ok(())
                    }));
                }
                _ => give(state, None),
            }
        },
    ));
}
