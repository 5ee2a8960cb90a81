//! Which system uses a key, and who owns that? The answer decides what is offered.

use super::keys;
use super::keys::{KeyPurpose, KeySoFar};
use crate::account::{Key, Object};
use crate::checks::{Check, Finding, Step};
use crate::error::Result;
use crate::facts::Facts;
use crate::hardening::{Remedy, Section, personal_key_task};
use crate::plan::keys::PRESETS;
use crate::plan::{Operation, Staged};
use crate::policy::{KeyNote, Setting};
use crate::text;
use crate::tui::actions::policy_form;
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

/// `finding` is about a system key, or about someone who has a personal one.
pub fn ask(state: &mut State, finding: &Finding) {
    let account = state.account();
    let (title, note) = match &finding.object {
        Object::Key(id) => {
            let note = account.keys.get(id).and_then(|key| state.policy().key(key));
            (
                format!("What uses the key {}?", finding.subject),
                note.cloned().unwrap_or_default(),
            )
        }
        _ => (
            format!("What uses the API key of {}?", finding.subject),
            KeyNote::default(),
        ),
    };
    let mut form = Form::new(title, &format!("{}.", text::capitalised(&finding.message)));
    let system_hint = "such as Airflow; leave it empty if nobody knows";
    let system = form.add(
        Field::new("System").hint(system_hint).value(note.system),
        typed::optional,
    );
    let owner = form.add(
        Field::new("Owner")
            .hint("who looks after that system")
            .value(note.owner),
        typed::optional,
    );
    let finding = finding.clone();
    state.open(form.on_submit(move |state, values| {
        offer_what_fits(state, &finding, system.get(values)?, owner.get(values)?)
    }));
}

fn offer_what_fits(
    state: &mut State,
    finding: &Finding,
    system: Option<String>,
    owner: Option<String>,
) -> Result<(), String> {
    let facts = state.projected();
    let mut entries = match &finding.object {
        Object::Key(id) => {
            let key = facts.account.keys.get(id).ok_or("That key is gone.")?;
            for_system_key(facts, key, finding, system.as_deref())
        }
        Object::User(id) => {
            let user = facts.account.users.get(id).ok_or("That user is gone.")?;
            let task = personal_key_task(user, system.as_deref(), owner.as_deref());
            let mut entries = vec![entry(Staged::new(task, facts).answering(finding))];
            let position = if system.is_some() { 1 } else { 0 };
            entries.splice(position..position, removals(state, finding));
            entries
        }
        _ => Vec::new(),
    };
    if let (Object::Key(_), Some(system)) = (&finding.object, &system) {
        let owner = Setting::typed(owner.as_deref().unwrap_or_default());
        policy_form::record(
            state,
            "keys",
            &finding.subject,
            vec![("system", Setting::typed(system)), ("owner", owner)],
        );
    }
    let can_cut_off =
        matches!(finding.object, Object::Key(_)) || !removals(state, finding).is_empty();
    if !entries.is_empty() {
        entries.push(MenuItem::new("Leave it as it is", Choice::go_on()));
        let intro = match system {
            Some(system) => format!("{system} uses it. What fits that comes first."),
            None if !can_cut_off => {
                "Nobody knows what uses it, and only its holder can revoke it.".into()
            }
            None => {
                "Nobody knows what uses it. Cutting it off shows that, and can be undone.".into()
            }
        };
        state.open(Picker::new(format!("{}: what now?", finding.subject), entries).intro(intro));
    }
    Ok(())
}

fn entry(staged: Staged) -> MenuItem {
    MenuItem::new(staged.title.clone(), Choice::stage(vec![staged]))
}

/// For someone who is away: the one that can be undone first.
fn removals(state: &State, finding: &Finding) -> Vec<MenuItem> {
    let advice = state
        .workspace
        .analysis()
        .advice(Section::Step(Step::People))
        .iter();
    let theirs = advice.filter(|advice| advice.finding.key() == finding.key());
    let remedies = theirs.flat_map(|advice| advice.remedies.iter().rev());
    remedies
        .filter_map(Remedy::staged)
        .cloned()
        .map(entry)
        .collect()
}

/// Nothing, for a key that is in use and not too broad.
fn for_system_key(
    facts: Facts,
    key: &Key,
    finding: &Finding,
    system: Option<&str>,
) -> Vec<MenuItem> {
    let retire = entry(
        Staged::new(
            Operation::RetireKey {
                key: key.id.clone(),
            },
            facts,
        )
        .answering(finding),
    );
    let Some(system) = system else {
        return vec![retire];
    };
    let has = |check| {
        facts
            .check(check)
            .iter()
            .any(|other| other.object == finding.object && other.counts())
    };
    if has(Check::KeyUnused) {
        return vec![retire];
    }
    if !has(Check::KeyTooBroad) {
        return Vec::new();
    }
    let so_far = KeySoFar::new(KeyPurpose::Narrow(key.id.clone()), Some(finding));
    let presets = PRESETS.iter().filter(|preset| preset.is_within(key));
    let (suiting, others): (Vec<_>, Vec<_>) = presets.partition(|preset| preset.suits(system));
    let mut entries = keys::preset_entries(suiting, &so_far);
    entries.extend(keys::narrower_entries(key, &so_far));
    entries.extend(keys::preset_entries(others, &so_far));
    entries
}
