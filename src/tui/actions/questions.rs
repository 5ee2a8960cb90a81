//! Remedies that need answers which only a person has.

use itertools::Itertools;

use super::{fields::names, keys, lakes, navigate, notes, selection::everyone, setup};
use crate::{
    account::{User, UserId},
    checks::{Facts, Finding},
    plan::{Document, Operation, Question, Staged},
    policy::{Edit, Policy, Setting},
    tui::{
        effect::FileEffect,
        page::Page,
        prompt::{
            AfterSetup, Choice, Entry, Field, Form, FormKind, KeyPurpose, KeySoFar, Picker,
            Selection, SetupSoFar, Values,
        },
        state::State,
    },
};

const ANALYST: &str = "analyst";

pub fn ask(state: &mut State, question: Question, finding: &Finding) {
    let fix_key = |purpose| KeySoFar::new(purpose, Some(finding));
    match question {
        Question::Describe(object) => notes::describe(state, &object),
        Question::NarrowKey(id) => keys::go_on(state, fix_key(KeyPurpose::Narrow(id))),
        Question::ReplaceKey(id) => keys::go_on(state, fix_key(KeyPurpose::Replace(id))),
        Question::RotateKey(id) => keys::go_on(state, fix_key(KeyPurpose::Rotate(id))),
        // A new key does not by itself fix the finding.
        Question::NewKey => keys::go_on(state, KeySoFar::new(KeyPurpose::Create, None)),
        Question::Job(user) => notes::ask_for_job(state, &[user]),
        Question::Register(lake) => lakes::ask_for_register(state, &lake),
        Question::AccessReview => navigate::visit(state, Page::Recertify),
        Question::Setup => setup::go_on(state, SetupSoFar::new(AfterSetup::Stay)),
        Question::Promote => {
            let fix = |promotion: Staged| Choice::Stage(vec![promotion.answering(finding)]);
            state.open(successor_picker(state.projected(), fix));
        }
        Question::Analysts => analysts(state),
        Question::PlatformDestination => state.open(platform_picker(state.projected(), finding)),
        Question::Rules => ask_for_rules(state),
    }
}

/// Whom to make an administrator. `choice` says what becomes of the promotion.
pub fn successor_picker(facts: Facts, choice: impl Fn(Staged) -> Choice) -> Picker {
    let Facts {
        account,
        policy,
        now,
        ..
    } = facts;
    let mut entries = Vec::new();
    for user in everyone(account) {
        if user.can_log_in() && !policy.is_service(user) && !account.is_admin(user) {
            let entry = Entry::new(&user.email, choice(Staged::promotion(facts, &user.id)));
            entries.push(entry.note(format!("last login {}", user.last_login(now))));
        }
    }
    Picker::new("Make whom an administrator?", entries)
}

fn platform_picker(facts: Facts, finding: &Finding) -> Picker {
    let usable = facts
        .account
        .destinations
        .values()
        .filter(|destination| destination.service.is_some());
    let mut entries = Vec::new();
    for destination in usable.sorted_by_key(|destination| &destination.name) {
        let create = Operation::CreatePlatformConnector {
            destination: destination.id.clone(),
        };
        let choice = Choice::Stage(vec![Staged::new(create, facts).answering(finding)]);
        entries.push(Entry::new(&destination.name, choice).note(destination.service_name()));
    }
    Picker::new("Where should its tables land?", entries)
}

fn ask_for_rules(state: &mut State) {
    let rules = &state.policy().rules;
    let field = |label, known: &[String], usual: &str| {
        let names = if known.is_empty() {
            usual.to_owned()
        } else {
            known.join(", ")
        };
        Field::new(label).value(Some(names))
    };
    let fields = [
        field(
            "Create connections",
            &rules.create_connections,
            "platform-lead, analytics-engineer",
        ),
        field(
            "Create destinations",
            &rules.create_destinations,
            "platform-lead",
        ),
        field("Approve", &rules.approvers, &state.account().caller_name()),
    ];
    let intro = "Name addresses, teams or jobs, with commas between them.";
    state.open(Form::new(FormKind::Rules, "Who may…", fields).intro(intro));
}

pub fn submit_rules(state: &mut State, values: &Values) -> Result<(), String> {
    let rules = ["create_connections", "create_destinations", "approvers"];
    let mut edits = Vec::new();
    for (rule, typed) in rules.into_iter().zip(values.get::<3>()) {
        let names = names(typed);
        if names.is_empty() {
            return Err("Each line needs at least one name.".into());
        }
        edits.push(Edit::set(&["rules", rule], Setting::List(names)));
    }
    state.decide(edits);
    state.ask_for(FileEffect::Save(Document::Rules));
    Ok(())
}

fn is_analyst(policy: &Policy, user: &User) -> bool {
    policy.job_of(user) == Some(ANALYST)
}

pub fn analysts(state: &mut State) {
    let policy = state.policy();
    let mut people = everyone(state.account());
    people.sort_by_key(|user| !is_analyst(policy, user));
    let picker = Picker::of_people(
        "Who are the analysts?",
        &people,
        |user| is_analyst(policy, user),
        Selection::Analysts,
    );
    state.open(picker.intro("Analysts should view prod and not change it."));
}

pub fn record_analysts(state: &mut State, analysts: &[UserId]) {
    let mut edits = Vec::new();
    for user in state.account().users.values() {
        let is_chosen = analysts.contains(&user.id);
        if is_chosen != is_analyst(state.policy(), user) {
            let job = if is_chosen {
                Setting::typed(ANALYST)
            } else {
                Setting::Unset
            };
            edits.push(Edit::set(&["people", &user.email, "job"], job));
        }
    }
    state.decide(edits);
}
