//! Remedies for findings about the account, a team, a destination or a connection.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::ToSpan;
use strum::IntoEnumIterator;

use super::remedy::{Action, Question, Remedy};
use crate::account::{ConnectionId, DestinationId, Object, TeamId};
use crate::checks::{Check, Finding, Status};
use crate::facts::Facts;
use crate::plan::{Document, Operation, PolicyEdit, Proof, Task, TaskKind};
use crate::policy::{Day, Edit, Environment, Exception};

pub fn remedies(facts: Facts, finding: &Finding) -> Vec<Remedy> {
    let ask = |label, question| vec![Remedy::ask(label, question)];
    let save = |label, document: Document| {
        vec![
            Remedy::stage(document.saving(facts), facts)
                .labelled(label)
                .proposed(),
        ]
    };
    if finding.check == Check::AnalystEditsProd {
        return ask("Say who the analysts are", Question::Analysts);
    }
    if finding.status == Status::Unknown {
        return Vec::new();
    }
    match (finding.check, &finding.object) {
        (Check::TooFewAdmins, _) => ask("Promote someone", Question::Promote),
        (Check::BreakGlassUnfit, _) => ask("Change who the break-glass users are", Question::Setup),
        (Check::TeamSpansDestinations, Object::Team(id)) => spanning(facts, id, finding),
        (Check::DestinationUnlabelled, Object::Destination(id)) => labels(facts, id),
        (Check::SharedEnvironment, Object::Destination(id)) => {
            vec![separation(facts, id).proposed()]
        }
        (Check::PlatformConnectorOff, Object::Connection(id)) => connector_repair(facts, id),
        (Check::ConnectionBroken, Object::Connection(id)) => repair_or_pause(facts, id),
        (Check::PlatformConnectorOff, _) => new_connector(facts),
        (Check::LogExportOff, _) if facts.policy.has_teams(facts.account) => {
            vec![log_service(facts).proposed()]
        }
        (Check::ChangeReviewMissing, _) => {
            save("Save the query beside the policy", Document::ChangeReview)
        }
        (Check::ScheduledCheckMissing, _) => {
            save("Save a workflow and a cron line", Document::ScheduledCheck)
        }
        (Check::NoWrittenRule, _) => ask("Write the rule", Question::Rules),
        (Check::EmptyTeam, Object::Team(id)) => {
            vec![Remedy::stage(Operation::DeleteTeam { team: id.clone() }, facts).proposed()]
        }
        (Check::TeamHoldsNothing, Object::Team(id)) => {
            vec![Remedy::stage(
                Operation::DeleteTeam { team: id.clone() },
                facts,
            )]
        }
        (Check::ApprovalMissing | Check::CreatorGone | Check::CostUnowned, object) => ask(
            "Record its owner and approval",
            Question::Describe(object.clone()),
        ),
        (Check::LakeUnrecorded | Check::LakeOverdue, Object::Destination(id)) => ask(
            "Edit the register of its credentials",
            Question::Register(id.clone()),
        ),
        (Check::ReviewOverdue, _) => ask("Begin the access review", Question::AccessReview),
        (Check::ExceptionExpired, _) => Vec::from_iter(exception_removal(finding)),
        _ => Vec::new(),
    }
}

fn task(facts: Facts, task: Task) -> Remedy {
    Remedy::stage(
        Operation::AddTask {
            task: Box::new(task),
        },
        facts,
    )
}

/// A squad often works in several destinations, so a team is split only when someone asks.
fn spanning(facts: Facts, team: &TeamId, finding: &Finding) -> Vec<Remedy> {
    let exception = Exception {
        check: finding.check.to_string(),
        subject: finding.subject.clone(),
        roles: Vec::new(),
        reason: "its members work in all of these destinations".into(),
        expires: Day(facts.today().saturating_add(365.days())),
        by: Some(facts.account.caller_name()),
    };
    let keep = Action::Decide(vec![Edit::Except(exception)]);
    vec![
        Remedy::new(
            "keep",
            "Keep it for a year: its members work in all of these",
            keep,
        ),
        Remedy::stage(Operation::SplitTeam { team: team.clone() }, facts),
    ]
}

/// The environment that its name suggests comes first, and is proposed.
fn labels(facts: Facts, id: &DestinationId) -> Vec<Remedy> {
    let guess = facts.policy.label(facts.account, id).environment();
    let mut remedies = Vec::new();
    for environment in Environment::iter().sorted_by_key(|other| Some(*other) != guess) {
        let edit = Box::new(PolicyEdit::Label {
            destination: facts.account.destination_name(id).to_owned(),
            from: None,
            to: Some(environment),
        });
        let label = Remedy::stage(Operation::Record { edit }, facts)
            .labelled(format!("Label it {environment}"));
        remedies.push(if guess == Some(environment) {
            label.proposed()
        } else {
            label
        });
    }
    remedies
}

fn separation(facts: Facts, id: &DestinationId) -> Remedy {
    let separate = Task::new(
        TaskKind::SeparateEnvironments(id.clone()),
        format!(
            "Separate dev from prod in {}",
            facts.account.destination_name(id)
        ),
        "In Fivetran: Destinations > Add destination, with a database of its own. Then recreate \
         the dev connections there.",
    );
    task(facts, separate)
}

fn connector_elsewhere() -> Remedy {
    Remedy::ask(
        "Create one in a destination of your choice",
        Question::PlatformDestination,
    )
}

fn connector_repair(facts: Facts, id: &ConnectionId) -> Vec<Remedy> {
    let connection = facts.account.connections.get(id);
    if connection
        .is_some_and(|connection| connection.paused && !connection.broken && !connection.incomplete)
    {
        let resume = Operation::SetPaused {
            connection: id.clone(),
            paused: false,
        };
        return vec![
            Remedy::stage(resume, facts)
                .by_default()
                .labelled("Resume it; its rows are free"),
        ];
    }
    vec![repair(facts, id).by_default(), connector_elsewhere()]
}

fn repair(facts: Facts, id: &ConnectionId) -> Remedy {
    let name = facts.account.name_of(&Object::Connection(id.clone()));
    let repair = Task::new(
        TaskKind::RepairConnector(id.clone()),
        format!("Repair the connection {name}"),
        "In Fivetran: Connections > the connection > Status.",
    );
    Remedy {
        verb: "repair",
        ..task(facts, repair)
    }
}

fn repair_or_pause(facts: Facts, id: &ConnectionId) -> Vec<Remedy> {
    let pause = Operation::SetPaused {
        connection: id.clone(),
        paused: true,
    };
    vec![repair(facts, id), Remedy::stage(pause, facts)]
}

/// By default, in the busiest of the destinations that fivekeep can query.
fn new_connector(facts: Facts) -> Vec<Remedy> {
    let account = facts.account;
    let sizes = account
        .connections
        .values()
        .counts_by(|connection| &connection.destination);
    let usable = account
        .destinations
        .values()
        .filter(|destination| destination.service.is_some());
    let busiest = usable.max_by_key(|destination| {
        let size = sizes.get(&destination.id);
        // It does not work alone in a destination.
        (
            size.is_some(),
            destination.can_be_queried(),
            size,
            Reverse(&destination.name),
        )
    });
    let Some(busiest) = busiest else {
        return Vec::new();
    };
    let create = Operation::CreatePlatformConnector {
        destination: busiest.id.clone(),
    };
    vec![
        Remedy::stage(create, facts).by_default(),
        connector_elsewhere(),
    ]
}

fn log_service(facts: Facts) -> Remedy {
    let connect = Task::new(
        TaskKind::ConnectLogService,
        "Connect a log service for the whole account",
        "In Fivetran: Account Settings > External Logging. You need your log service's \
         credentials.",
    );
    task(facts, connect.proven_by(Proof::LogExport))
}

fn exception_removal(finding: &Finding) -> Option<Remedy> {
    let exception = finding.expired_exception.as_ref()?;
    let edit = Edit::Unexcept {
        roles: Some(exception.roles.clone()),
        check: exception.check.clone(),
        subject: exception.subject.clone(),
    };
    Some(Remedy::new(
        "remove",
        "Remove it",
        Action::Decide(vec![edit]),
    ))
}
