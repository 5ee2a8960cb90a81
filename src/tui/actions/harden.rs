//! The hardening pass: its opening questions, and taking, altering or declining each fix.

use std::rc::Rc;

use itertools::Itertools;
use jiff::ToSpan;

use super::{cannot_stage, emails, entry, keys, notes, people, review};
use crate::{
    account::UserId,
    checks::{Check, Finding, Status},
    plan::{
        Action, Document, Proposal, Question, Remedy, moves,
        pass::{self, Advice},
        platform_connector,
    },
    policy::{Day, Edit, Exception, Setting},
    store::Progress,
    text,
    tui::{
        bindings::{self, Blocked},
        content::Target,
        overlay::{Form, Picker, field},
        state::{Effect, Focus, Page, State},
    },
};

/// The row for the pass's current step. After the last step comes the finish.
pub fn row_of(step: u8) -> Target {
    if pass::numbers().contains(&step) {
        Target::Step(step)
    } else {
        Target::Finish
    }
}

fn current_step(state: &State) -> Option<u8> {
    if let Some(Target::Step(step)) = state.pane().selected() {
        Some(*step)
    } else {
        None
    }
}

/// The finding under the cursor, on whichever page.
fn current(state: &State) -> Option<Advice> {
    let Some(Target::Finding(key)) = state.current_line()?.subject.as_ref() else {
        return None;
    };
    let check: Check = key.split(' ').next()?.parse().ok()?;
    state
        .advice(check.about().step.map_or(0, u8::from))
        .iter()
        .find(|advice| advice.finding.key() == *key)
        .cloned()
}

fn go(state: &mut State, step: u8) {
    state.progress.step = Some(step);
    state.effects.push(Effect::SaveProgress);
    state.outdate();
    state.arrive(Page::Harden, Some(&row_of(step)), Focus::Detail);
}

fn begin(state: &mut State) {
    if state.progress.step.is_none() {
        let open = state.facts().findings().into_iter().filter(Finding::counts);
        state.progress.before = open
            .counts_by(|finding| finding.check)
            .into_iter()
            .collect();
    }
    go(state, state.progress.step.unwrap_or(1));
}

fn is_set_up(state: &State) -> bool {
    state.loaded.policy.scim.is_some() && state.loaded.policy.teams.is_some()
}

pub fn enter(state: &mut State) {
    match (state.pane().selected().cloned(), state.focus) {
        (Some(Target::Step(0) | Target::Sso), _) => super::navigate::enter(state),
        _ if state.progress.step.is_none() && !state.fresh => {
            state.warn(cannot_stage(state).unwrap_or_default())
        }
        (Some(Target::Overview), _) if state.progress.step.is_some() => setup(state, |_| {}),
        _ if state.progress.step.is_none() && !is_set_up(state) => setup(state, begin),
        (Some(Target::Overview), _) => begin(state),
        (Some(Target::Finish), _) => finish(state),
        (Some(Target::Step(step)), Focus::List) => {
            begin(state);
            go(state, step);
        }
        _ => super::navigate::enter(state),
    }
}

/// The opening questions. Their answers go into the policy, so they are asked once.
fn setup(state: &mut State, then: fn(&mut State)) {
    let yes_no = |yes: &str, no: &str, likely: bool| {
        let answers = [
            ("Yes".to_owned(), yes.to_owned(), true),
            ("No".to_owned(), no.to_owned(), false),
        ];
        answers
            .into_iter()
            .sorted_by_key(move |(.., answer)| *answer != likely)
    };
    let answers = yes_no(
        "Okta or Entra creates users and teams",
        "they are managed in Fivetran",
        state.loaded.policy.uses_scim(),
    );
    let picker = Picker::one("1 of 4: Is SCIM on?", answers, move |state, scim| {
        let likely = state
            .loaded
            .policy
            .teams
            .unwrap_or(!state.account().teams.is_empty());
        let answers = yes_no(
            "Enterprise or Business Critical",
            "Free or Standard",
            likely,
        );
        let picker = Picker::one(
            "2 of 4: Does your plan have teams?",
            answers,
            move |state, teams| {
                ask_people(
                    state,
                    vec![
                        Edit::set(&["scim"], Setting::Flag(scim)),
                        Edit::set(&["teams"], Setting::Flag(teams)),
                    ],
                    then,
                );
            },
        );
        state.open(picker.intro("Without teams the pass uses direct roles."));
    });
    state.open(picker.intro(
        "The API does not show it. With SCIM, changes to users and teams become a request for your identity provider.",
    ));
}

fn ask_people(state: &mut State, edits: Vec<Edit>, then: fn(&mut State)) {
    let (account, policy) = (state.account(), &state.loaded.policy);
    let is_break_glass = |id: &UserId| {
        account
            .users
            .get(id)
            .is_some_and(|user| policy.is_break_glass(user))
    };
    let candidates = people(
        account
            .users
            .values()
            .filter(|user| account.is_admin(user) || policy.is_break_glass(user)),
    );
    let picker = Picker::several(
        "3 of 4: Who are the break-glass users?",
        candidates,
        is_break_glass,
        move |state, chosen| {
            let (account, policy) = (state.account(), &state.loaded.policy);
            let edits = [
                edits.clone(),
                vec![Edit::set(
                    &["break_glass"],
                    Setting::List(emails(account, &chosen)),
                )],
            ]
            .concat();
            let is_service = |id: &UserId| {
                account
                    .users
                    .get(id)
                    .is_some_and(|user| policy.is_service(user))
            };
            let everyone = people(account.users.values())
                .into_iter()
                .sorted_by_key(|(.., id)| !is_service(id));
            let picker = Picker::several(
                "4 of 4: Which users are services?",
                everyone,
                is_service,
                move |state, chosen| {
                    let services = Edit::set(
                        &["service_users"],
                        Setting::List(emails(state.account(), &chosen)),
                    );
                    state
                        .effects
                        .push(Effect::Decide([edits.clone(), vec![services]].concat()));
                    then(state);
                },
            );
            state.open(
                picker.intro("Logins that a program uses. They never look active, and are never removed by default."),
            );
        },
    );
    state.open(
        picker.intro("The emergency way in when single sign-on fails. fivekeep refuses to remove or demote them."),
    );
}

fn finish(state: &mut State) {
    let restart: fn(&mut State) = |state| {
        let Progress {
            staged, decisions, ..
        } = std::mem::take(&mut state.progress);
        state.progress = Progress {
            staged,
            decisions,
            ..Progress::default()
        };
        begin(state);
    };
    let review: fn(&mut State) = |state| bindings::dispatch(state, "p");
    let options = [
        review::nothing_staged(state)
            .is_none()
            .then(|| entry("Review and apply what is staged", review)),
        Some(entry("Save the before-and-after report", |state| {
            state.effects.push(Effect::SavePassReport)
        })),
        Some(entry("Start the pass afresh, with a new clock", restart)),
    ];
    state.open(Picker::one(
        "Finish",
        options.into_iter().flatten(),
        |state, action| action(state),
    ));
}

pub fn not_on_a_step(state: &State) -> Blocked {
    match current_step(state) {
        None | Some(0) => Some("select a step"),
        Some(_) => state
            .progress
            .step
            .is_none()
            .then_some("press enter to begin the pass"),
    }
}

pub fn next(state: &mut State) {
    let Some(step) = current_step(state) else {
        return;
    };
    state.progress.steps_done.insert(step);
    go(state, step + 1);
}

pub fn no_finding(state: &State) -> Blocked {
    (!matches!(state.subject(), Some(Target::Finding(_)))).then_some("put the cursor on a finding")
}

pub fn cannot_toggle(state: &State) -> Blocked {
    no_finding(state).or_else(|| cannot_stage(state))
}

pub fn toggle(state: &mut State) {
    let Some(Advice { finding, remedies }) = current(state) else {
        return;
    };
    if state.unstage(|_, proposal| proposal.answers == Some(finding.key())) > 0 {
        return state.say("Unstaged.");
    }
    match remedies.first() {
        Some(remedy) if remedy.by_default => take(state, &finding, remedy),
        _ => options(state),
    }
}

fn defaults(state: &State) -> impl Iterator<Item = &Remedy> {
    let advice = current_step(state)
        .map(|step| state.advice(step))
        .unwrap_or_default();
    let staged: std::collections::HashSet<_> = state
        .progress
        .staged
        .proposals
        .iter()
        .filter_map(|proposal| proposal.answers.as_deref())
        .collect();
    advice
        .iter()
        .filter(move |advice| !staged.contains(advice.finding.key().as_str()))
        .filter_map(Advice::default_remedy)
}

pub fn nothing_to_accept(state: &State) -> Blocked {
    not_on_a_step(state)
        .or_else(|| cannot_stage(state))
        .or_else(|| {
            defaults(state)
                .next()
                .is_none()
                .then_some("this step proposes nothing more by default")
        })
}

pub fn accept_all(state: &mut State) {
    let (mut proposals, mut edits, mut documents) = (Vec::new(), Vec::new(), Vec::new());
    for remedy in defaults(state) {
        match &remedy.action {
            Action::Stage(proposal) => proposals.push((**proposal).clone()),
            Action::Decide(more) => edits.extend(more.clone()),
            Action::Save(document) => documents.push(Effect::Save(*document)),
            Action::Ask(_) => {}
        }
    }
    state.stage(proposals);
    state.effects.extend(
        (!edits.is_empty())
            .then_some(Effect::Decide(edits))
            .into_iter()
            .chain(documents),
    );
}

pub fn options(state: &mut State) {
    let Some(Advice { finding, remedies }) = current(state) else {
        return state.warn("What is staged already deals with that.");
    };
    enum Pick {
        Take(Remedy),
        Key(fn(&mut State)),
        Visit(Target),
    }
    let about = finding.check.about();
    let cautions = remedies
        .iter()
        .filter_map(|remedy| remedy.caution.as_deref())
        .unique()
        .join(" ");
    let intro = [
        format!("{}.", finding.message),
        about.why.clone(),
        if remedies.is_empty() {
            about.fix.clone()
        } else {
            cautions
        },
    ]
    .join("\n");
    let decline = if finding.status == Status::Excepted {
        "Reopen it"
    } else {
        "Decline, with a reason and a date"
    };
    let entries = itertools::chain!(
        state
            .staged_for(&finding.key())
            .map(|staged| entry(format!("Unstage: {}", staged.title), Pick::Key(toggle))),
        remedies
            .into_iter()
            .map(|remedy| entry(remedy.label.clone(), Pick::Take(remedy))),
        [entry(decline, Pick::Key(self::decline))],
        (finding.object != crate::account::Object::Account).then(|| entry(
            format!("Go to {}", finding.subject),
            Pick::Visit(finding.object.clone().into())
        )),
    );
    let entries = entries
        .map(|(label, note, pick)| (label, note, Rc::new(pick)))
        .collect_vec();
    let picker = Picker::one(
        format!("{}: {}", finding.subject, about.title),
        entries,
        move |state, pick| match &*pick {
            Pick::Take(remedy) => take(state, &finding, remedy),
            Pick::Key(action) => action(state),
            Pick::Visit(target) => super::navigate::follow(state, target),
        },
    );
    state.open(picker.intro(intro));
}

fn take(state: &mut State, finding: &Finding, remedy: &Remedy) {
    if let Some(why) = cannot_stage(state) {
        return state.warn(why);
    }
    let finding = finding.clone();
    let stage: keys::Stager =
        Rc::new(move |state, proposal: Proposal| state.stage([proposal.answering(&finding)]));
    match &remedy.action {
        Action::Stage(proposal) => state.stage([(**proposal).clone()]),
        Action::Decide(edits) => state.effects.push(Effect::Decide(edits.clone())),
        Action::Save(document) => state.effects.push(Effect::Save(*document)),
        Action::Ask(question) => ask(state, question, stage),
    }
}

fn ask(state: &mut State, question: &Question, stage: keys::Stager) {
    let facts = state.projected();
    let (account, policy) = (facts.account, facts.policy);
    match question {
        Question::Describe(object) => notes::describe(state, object),
        Question::NarrowKey(id) => keys::with_key(state, id, keys::narrow, stage),
        Question::ReplaceKey(id) => keys::with_key(state, id, keys::replace, stage),
        Question::RotateKey(id) => keys::with_key(state, id, keys::rotate, stage),
        Question::NewKey => keys::create(state),
        Question::Job(user) => notes::jobs(state, vec![user.clone()]),
        Question::Register(lake) => super::lakes::register(state, lake),
        Question::AccessReview => super::recertify::open(state),
        Question::Setup => setup(state, |_| {}),
        Question::Promote => successor(state, move |state, proposal| stage(state, proposal)),
        Question::Analysts => analysts(state),
        Question::PlatformDestination => {
            let usable = account
                .destinations
                .values()
                .filter(|found| found.service.is_some())
                .sorted_by_key(|found| &found.name);
            let entries = usable
                .map(|found| {
                    (
                        found.name.clone(),
                        found.service_name().to_owned(),
                        platform_connector(account, &found.id),
                    )
                })
                .collect_vec();
            state.open(Picker::one(
                "Where should its tables land?",
                entries,
                move |state, proposal| stage(state, proposal),
            ));
        }
        Question::Rules => {
            let known = |names: &[String], usual: String| {
                if names.is_empty() {
                    usual
                } else {
                    names.join(", ")
                }
            };
            let fields = [
                field(
                    "Create connections",
                    known(
                        &policy.rules.create_connections,
                        "platform-lead, analytics-engineer".into(),
                    ),
                    "",
                ),
                field(
                    "Create destinations",
                    known(&policy.rules.create_destinations, "platform-lead".into()),
                    "",
                ),
                field(
                    "Approve",
                    known(&policy.rules.approvers, account.caller_name()),
                    "",
                ),
            ];
            state.open(Form::new(
                "Who may…",
                "Name addresses, teams or jobs, with commas between them.",
                fields,
                |state, answers| {
                    let lists = answers.map(notes::names);
                    if lists.iter().any(Vec::is_empty) {
                        return Err("Each line needs at least one name.".into());
                    }
                    let edits = ["create_connections", "create_destinations", "approvers"]
                        .into_iter()
                        .zip(lists)
                        .map(|(rule, names)| Edit::set(&["rules", rule], Setting::List(names)));
                    state.effects.extend([
                        Effect::Decide(edits.collect()),
                        Effect::Save(Document::Rules),
                    ]);
                    Ok(())
                },
            ));
        }
    }
}

/// Asks whom to make an administrator.
pub fn successor(state: &mut State, then: impl Fn(&mut State, Proposal) + 'static) {
    let facts = state.projected();
    let fit = facts.account.users.values().filter(|user| {
        user.can_log_in() && !facts.policy.is_service(user) && !facts.account.is_admin(user)
    });
    let entries = fit.sorted_by_key(|user| &user.email).map(|user| {
        (
            user.email.clone(),
            format!("last login {}", user.last_login(facts.now)),
            moves::promote(facts.account, user),
        )
    });
    let entries = entries.collect_vec();
    state.open(Picker::one("Make whom an administrator?", entries, then));
}

pub fn analysts(state: &mut State) {
    let (account, policy) = (state.account(), &state.loaded.policy);
    let is_analyst = |id: &UserId| {
        account
            .users
            .get(id)
            .is_some_and(|user| policy.job_of(user) == Some("analyst"))
    };
    let everyone = people(account.users.values())
        .into_iter()
        .sorted_by_key(|(.., id)| !is_analyst(id));
    let picker = Picker::several(
        "Who are the analysts?",
        everyone,
        is_analyst,
        |state, chosen| {
            let edit = |user: &crate::account::User| match (
                chosen.contains(&user.id),
                state.loaded.policy.job_of(user) == Some("analyst"),
            ) {
                (is, was) if is == was => None,
                (is, _) => Some(Edit::set(
                    &["people", &user.email, "job"],
                    Setting::typed(if is { "analyst" } else { "" }),
                )),
            };
            let edits = state.account().users.values().filter_map(edit).collect();
            state.effects.push(Effect::Decide(edits));
        },
    );
    state.open(picker.intro("Analysts should view prod and not change it."));
}

pub fn decline(state: &mut State) {
    let Some(Advice { finding, .. }) = current(state) else {
        return;
    };
    let (check, subject) = (finding.check.to_string(), finding.subject.clone());
    if finding.status == Status::Excepted {
        return state
            .effects
            .push(Effect::Decide(vec![Edit::Unexcept { check, subject }]));
    }
    let today = text::day(state.now);
    let fields = [
        field("Reason", "", "why it is acceptable"),
        field(
            "Until",
            today.saturating_add(90.days()).to_string(),
            "YYYY-MM-DD",
        ),
    ];
    let intro = "It stays visible as excepted, and opens again after the date.";
    state.open(Form::new(
        format!("Decline {check} for {subject}"),
        intro,
        fields,
        move |state, [reason, until]| {
            let expires: Day = until.parse()?;
            if reason.is_empty() || expires.0 < today {
                return Err("An exception needs a reason, and a date that has not passed.".into());
            }
            state.unstage(|_, proposal| proposal.answers == Some(finding.key()));
            let exception = Exception {
                check: check.clone(),
                subject: subject.clone(),
                reason: reason.into(),
                expires,
                by: Some(state.account().caller_name()),
            };
            state
                .effects
                .push(Effect::Decide(vec![Edit::Except(exception)]));
            Ok(())
        },
    ));
}
