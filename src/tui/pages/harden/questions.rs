//! Remedies that need answers which only a person has.

use itertools::Itertools;

use super::setup;
use super::setup::AfterSetup;
use crate::account::{User, UserId};
use crate::checks::{Check, Finding, FindingKey};
use crate::error::Result;
use crate::facts::Facts;
use crate::hardening::{Question, likely_analysts, likely_creators};
use crate::plan::{Cause, Document, Operation, Staged};
use crate::policy::{ANALYST, Edit, Policy, Setting};
use crate::tui::actions::policy_form::{Notes, PolicyForm};
use crate::tui::actions::selection::successor_picker;
use crate::tui::actions::{everyone, navigate, notes};
use crate::tui::page::Page;
use crate::tui::pages::destinations::lake_keys;
use crate::tui::pages::system_keys::keys::{KeyPurpose, KeySoFar};
use crate::tui::pages::system_keys::{key_use, keys};
use crate::tui::prompt::{Choice, Field, MenuItem, Picker, typed};
use crate::tui::state::State;

pub fn ask(state: &mut State, question: Question, finding: &Finding) {
    let fix_key = |purpose| KeySoFar::new(purpose, Some(finding));
    match question {
        Question::Describe(object) => notes::describe(state, &object),
        Question::KeyUse(_) => key_use::ask(state, finding),
        Question::NarrowKey(id) => keys::go_on(state, fix_key(KeyPurpose::Narrow(id))),
        Question::ReplaceKey(id) => keys::go_on(state, fix_key(KeyPurpose::Replace(id))),
        Question::RotateKey(id) => keys::go_on(state, fix_key(KeyPurpose::Rotate(id))),
        // A new key does not by itself fix the finding.
        Question::NewKey => keys::go_on(state, KeySoFar::new(KeyPurpose::Create, None)),
        Question::Job(user) => notes::ask_for_job(state, &[user]),
        Question::Register(lake) => lake_keys::ask_for_register(state, lake),
        Question::AccessReview => navigate::visit(state, Page::AccessReview),
        Question::Setup => setup::ask(state, AfterSetup::Stay),
        Question::Promote => {
            let fix = |promotion: Staged| Choice::stage(vec![promotion.answering(finding)]);
            state.open(successor_picker(state.projected(), fix));
        }
        Question::Analysts => analysts(state),
        Question::PlatformDestination => state.open(platform_picker(state.projected(), finding)),
        Question::Rules => ask_for_rules(state),
    }
}

fn platform_picker(facts: Facts, finding: &Finding) -> Picker {
    let usable = facts
        .account
        .destinations
        .values()
        .filter(|destination| destination.service.is_some());
    let mut entries = Vec::new();
    for destination in
        usable.sorted_by_key(|destination| (!destination.can_be_queried(), &destination.name))
    {
        let create = Operation::CreatePlatformConnector {
            destination: destination.id.clone(),
        };
        let choice = Choice::stage(vec![Staged::new(create, facts).answering(finding)]);
        let mut note = destination.service_name().to_owned();
        if !destination.can_be_queried() {
            note += ", which fivekeep cannot query";
        }
        entries.push(MenuItem::new(&destination.name, choice).note(note));
    }
    Picker::new("Where should its tables land?", entries)
}

fn ask_for_rules(state: &mut State) {
    let rules = &state.policy().rules;
    let mut creators = vec!["platform-lead".to_owned()];
    creators.extend(likely_creators(state.projected()));
    let creators = creators.into_iter().unique().collect_vec();
    let field = |label, known: &[String], usual: &str| {
        let names = if known.is_empty() {
            usual.to_owned()
        } else {
            known.join(", ")
        };
        Field::new(label).value(Some(names))
    };
    let intro = format!(
        "Name teams or jobs, with commas. These will be able to create connections: {}.",
        creators.join(", ")
    );
    let caller = state.account().caller_name();
    let form = PolicyForm::new("Who may…", &intro)
        .with(
            "create_connections",
            field(
                "Create connections",
                &rules.create_connections,
                &creators.join(", "),
            ),
            read_names,
        )
        .with(
            "create_destinations",
            field(
                "Create destinations",
                &rules.create_destinations,
                "platform-lead",
            ),
            read_names,
        )
        .with(
            "approvers",
            field("Approve", &rules.approvers, &caller),
            read_names,
        );
    state.open(form.on_submit(record_rules));
}

fn read_names(typed: &str) -> Result<Setting, String> {
    let names = typed::names(typed)?;
    if names.is_empty() {
        return Err("Each line needs at least one name.".into());
    }
    Ok(Setting::List(names))
}

fn record_rules(state: &mut State, rules: Notes) {
    let edits = rules
        .into_iter()
        .map(|(rule, names)| Edit::set(&["rules", rule], names))
        .collect();
    state.decide(edits);
    let facts = state.facts();
    let saving = Staged::new(Document::Rules.saving(facts), facts);
    state.stage(vec![Staged {
        cause: Some(Cause::Finding(FindingKey::of_account(
            Check::NoWrittenRule,
            facts.account,
        ))),
        ..saving
    }]);
}

fn is_analyst(policy: &Policy, user: &User) -> bool {
    policy.job_of(user) == Some(ANALYST)
}

pub fn analysts(state: &mut State) {
    let facts = state.projected();
    let likely = likely_analysts(facts);
    let mut people = everyone(facts.account);
    people.sort_by_key(|user| !likely.contains(&user.id));
    let is_likely = |user: &User| likely.contains(&user.id);
    let picker = Picker::of_people("Who are the analysts?", &people, is_likely, record_analysts);
    let intro = "They should view prod and not change it. Those in a team of analysts are marked.";
    state.open(picker.intro(intro));
}

fn record_analysts(state: &mut State, analysts: Vec<UserId>) {
    let mut edits = Vec::new();
    for user in state.projected().account.users.values() {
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
