//! Carrying out the answer to a prompt.

use crossterm::event::KeyEvent;

use crate::account::UserId;
use crate::error::Result;
use crate::tui::actions::{
    access_file, grants, leave, navigate, notes, palette, staging, temporary,
};
use crate::tui::bindings::BINDINGS;
use crate::tui::draw::fit::prompt_fits;
use crate::tui::effect::FileEffect;
use crate::tui::pages::access_review::{alone, owners};
use crate::tui::pages::destinations::lake_keys;
use crate::tui::pages::harden::{findings, interview, pass, questions, setup, sso_keys};
use crate::tui::pages::review::run;
use crate::tui::pages::system_keys::{key_use, keys};
use crate::tui::pages::users::{joining, offboard, roster};
use crate::tui::pages::{activity, cost, history, review, teams};
use crate::tui::prompt::{Choice, Form, FormKind, Prompt, Reply, Selection, TOO_SMALL, Values};
use crate::tui::state::State;

/// Gives a key to the prompt on top.
pub fn press(state: &mut State, key: KeyEvent) {
    let Some(mut prompt) = state.prompts.pop() else {
        return;
    };
    let reply = prompt.press(key);
    let is_answer = !matches!(reply, Reply::Nothing | Reply::Chosen(Choice::Close));
    if is_answer && prompt.confirms() && !prompt_fits(&prompt, state.size) {
        state.warn(TOO_SMALL);
        state.open(prompt);
        return;
    }
    match reply {
        Reply::Nothing => state.open(prompt),
        Reply::Chosen(choice) => choose(state, choice),
        Reply::Selected(purpose, people) => select(state, purpose, people),
        Reply::Submitted(kind, values) => {
            let Prompt::Form(form) = prompt else { return };
            match submit(state, kind, &values) {
                Ok(()) => state.keep_submitted(form),
                Err(why) => state.open(Form {
                    error: Some(why),
                    ..form
                }),
            }
        }
    }
}

fn choose(state: &mut State, choice: Choice) {
    match choice {
        Choice::Close => state.views.interview = None,
        Choice::GoOn => {}
        Choice::EditTeamNames => interview::ask_for_team_names(state),
        Choice::Follow(target) => navigate::follow(state, &target),
        Choice::ShowTab(page) => navigate::tab(state, page),
        Choice::SwitchProfile(name) => leave::switch_profile(state, name),
        Choice::RunBinding(position) => palette::run(state, &BINDINGS[position]),
        Choice::Start(job) => state.start(job),
        Choice::Fetch(fetch) => state.fetch(fetch),
        Choice::Decide(edits) => state.decide(edits),
        Choice::Stage(operations) => state.stage(operations),
        Choice::Unstage(operations) => staging::unstage(state, &operations),

        Choice::Grant(so_far) => grants::go_on(state, so_far),
        Choice::Revoke(holder, scope) => grants::revoke_one(state, holder, &scope),
        Choice::GrantDirectly(holders, scope, role) => {
            grants::set_role(state, &holders, &scope, Some(&role));
        }
        Choice::AskForTerm(holders, scope, role) => {
            temporary::ask_for_term(state, holders, scope, role);
        }
        Choice::Offboard(so_far) => offboard::go_on(state, so_far),
        Choice::NewPerson => joining::ask_for_joiner(state),
        Choice::JoinTeam(users, team) => teams::keys::join(state, users, team),
        Choice::NewTeam => teams::keys::ask_for_new(state),
        Choice::MapRoster => roster::ask_for_mapping(state),
        Choice::MarkLeavers(users) => roster::mark_leavers(state, &users),
        Choice::GiveJob(users, job) => notes::give_job(state, users, job),

        Choice::Key(so_far) => keys::go_on(state, so_far),
        Choice::ScopeKey(so_far, preset) => keys::ask_for_destination(state, &so_far, preset),
        Choice::PipeSecret(so_far) => keys::ask_for_command(state, so_far),
        Choice::CopySecret(secret) => run::copy_secret(state, secret),

        Choice::Setup(so_far) => setup::go_on(state, so_far),
        Choice::TakeRemedy(finding, remedy) => findings::take(state, &finding, *remedy),
        Choice::Decline(declined) => findings::decline(state, declined),
        Choice::AccessFile(effect) => state.ask_for(FileEffect::AccessFile(effect)),
        Choice::AskForAccessFile => access_file::ask_for_path(state),
        Choice::CloseAccessReview(silence) => owners::close(state, silence),
        Choice::RestartPass => pass::restart(state),
        Choice::SavePassReport => state.ask_for(FileEffect::SavePassReport),

        Choice::OpenReview => review::keys::open(state),
        Choice::AskForSuccessor => review::keys::ask_for_successor(state),
        Choice::StageAndReview(operations) => {
            state.stage(operations);
            review::keys::open(state);
        }
        Choice::AskForWaiver => review::keys::ask_for_waiver(state),
        Choice::Apply(if_short) => run::start(state, if_short),

        Choice::SaveChargeback(month, payer) => cost::keys::save_chargeback(state, month, payer),
        Choice::TryLakePair(lake) => lake_keys::ask_for_pair(state, lake),
        Choice::EditLakeRegister(lake) => lake_keys::ask_for_register(state, &lake),
    }
}

fn select(state: &mut State, purpose: Selection, people: Vec<UserId>) {
    match purpose {
        Selection::BreakGlass(mut so_far) => {
            so_far.break_glass = Some(people);
            setup::go_on(state, so_far);
        }
        Selection::Services(so_far) => setup::finish(state, &so_far, &people),
        Selection::Analysts => questions::record_analysts(state, &people),
    }
}

/// An error is why the values are refused.
fn submit(state: &mut State, kind: FormKind, values: &Values) -> Result<(), String> {
    match kind {
        FormKind::ActivityFilter => activity::keys::submit_filter(state, values),
        FormKind::AccessFile => access_file::submit_path(state, values),
        FormKind::Exports => cost::keys::submit_exports(state, values),
        FormKind::Roster => roster::submit_file(state, values),
        FormKind::RosterMapping(path) => roster::submit_mapping(state, path, values),
        FormKind::NewTeam => teams::keys::submit_new(state, values),
        FormKind::Onboard => joining::submit_joiner(state, values),
        FormKind::Move(user) => joining::submit_move(state, &user, values),
        FormKind::Term(holders, scope, role) => {
            temporary::submit_term(state, &holders, &scope, &role, values)
        }
        FormKind::Rules => questions::submit_rules(state, values),
        FormKind::Decline(declined) => findings::submit_exception(state, &declined, values),
        FormKind::KeyUse(finding) => key_use::submit(state, &finding, values),
        FormKind::TeamNames(usual) => interview::submit_team_names(state, &usual, values),
        FormKind::CloseTask(id) => history::keys::submit_closing(state, id, values),
        FormKind::KeyName(so_far) => keys::submit_name(state, so_far, values),
        FormKind::SecretCommand(so_far) => keys::submit_command(state, so_far, values),
        FormKind::LakePair(lake) => lake_keys::submit_pair(state, lake, values),
        FormKind::LakeRegister(name) => lake_keys::submit_register(state, &name, values),
        FormKind::KeyNotes(name) => notes::submit_key(state, &name, values),
        FormKind::ConnectionNotes(name) => notes::submit_connection(state, &name, values),
        FormKind::DestinationNotes(name) => notes::submit_destination(state, &name, values),
        FormKind::LastDay { users, job } => notes::submit_last_day(state, &users, &job, values),
        FormKind::Domain { users, job } => notes::submit_domain(state, &users, &job, values),
        FormKind::Attest(stage) => sso_keys::submit(state, stage, values),
        FormKind::SignOff => alone::submit_sign_off(state, values),
        FormKind::HandOutSheets => owners::submit_folder(state, values),
        FormKind::ImportSheets => owners::submit_sheets(state, values),
        FormKind::TypedNames(ids) => review::keys::submit_names(state, &ids, values),
        FormKind::Waiver => review::keys::submit_waiver(state, values),
        FormKind::Approval => review::keys::submit_approval(state, values),
    }
}
