//! Every check three ways: on a tidy account, on one with its problem, and without its data.

mod case;

use strum::IntoEnumIterator;

use self::case::{Case, spoilt_subject};
use super::{Check, Input, Status};
use crate::account::{Gap, Source};
use crate::facts::Inputs;

fn refused() -> Gap {
    Gap::Failed("refused".into())
}

#[test]
fn no_check_fires_on_a_tidy_account() {
    let case = Case::tidy();
    for check in Check::all() {
        assert_eq!(case.results(check, &case.inputs()), [], "{check}");
    }
}

#[test]
fn each_check_fires_on_its_problem_and_names_it() {
    for check in Check::all() {
        let case = Case::spoilt(check);
        let expected = [(Status::Open, spoilt_subject(check).into())];
        assert_eq!(case.results(check, &case.inputs()), expected, "{check}");
    }
}

/// Digests of these are stored, so a change here posts every drift finding again.
#[test]
fn drift_findings_have_fingerprints_of_a_fixed_form_and_no_others_have_any() {
    for check in Check::all() {
        let expected = match check {
            Check::DriftConnection => Some(r#"["new"]"#),
            Check::DriftDirectGrant => Some(r#"["ann",[["destination:dev","View Destination"]]]"#),
            Check::DriftTeam => {
                Some(r#"["readers",[["destination:prod","Manage Destination"]],[]]"#)
            }
            Check::DriftAdmin => Some(r#"["ann",[[null,"Account Administrator"]]]"#),
            Check::DriftKey => Some(r#"["tf",[["USER","MANAGE",[],[]]]]"#),
            Check::DriftSchema => Some(r#"["feed","BLOCK_ALL","ALLOW_ALL"]"#),
            _ => None,
        };
        let case = Case::spoilt(check);
        let finding = &case.findings(check, &case.inputs())[0];
        assert_eq!(finding.fingerprint.as_deref(), expected, "{check}");
        let is_drift = check.about().asks == Some(Input::Baseline);
        assert_eq!(finding.fingerprint.is_some(), is_drift, "{check}");
    }
}

#[test]
fn no_check_passes_when_a_source_of_its_data_is_missing() {
    for check in Check::all() {
        for source in check.about().needs.iter().chain(&check.about().uses) {
            let mut case = Case::tidy();
            case.account.gaps.insert(*source, refused());
            let results = case.results(check, &case.inputs());
            assert!(
                results.iter().any(|(status, _)| *status == Status::Unknown),
                "{check} without {source}: {results:?}"
            );
        }
    }
}

#[test]
fn a_check_of_the_policy_alone_answers_with_nothing_read() {
    for check in
        Check::all().filter(|check| check.about().needs.is_empty() && check.about().asks.is_none())
    {
        let mut case = Case::spoilt(check);
        case.account.gaps = Source::iter().map(|source| (source, refused())).collect();
        let findings = case.findings(check, &Inputs::default());
        assert_eq!(findings[0].status, Status::Open, "{check}");
    }
}

#[test]
fn a_check_is_not_run_without_its_file_and_is_unknown_if_the_usage_failed() {
    let usage_failed = Inputs {
        usage: Some(Err("the warehouse is asleep".into())),
        ..Inputs::default()
    };
    for check in Check::all() {
        let Some(input) = check.about().asks else {
            continue;
        };
        let case = Case::spoilt(check);
        assert_eq!(case.results(check, &Inputs::default()), [], "{check}");

        let expected = match input {
            Input::Usage => vec![(Status::Unknown, "Test".into())],
            Input::Log | Input::Roster | Input::Baseline | Input::Access => Vec::new(),
        };
        assert_eq!(case.results(check, &usage_failed), expected, "{check}");
    }
}

#[test]
fn an_exception_holds_through_its_last_day() {
    for (last_day, status) in [
        ("2026-06-15", Status::Excepted),
        ("2026-06-14", Status::Open),
    ] {
        let mut case = Case::spoilt(Check::EmptyTeam);
        case.add_empty_team_exception("READERS", last_day);
        let results = case.results(Check::EmptyTeam, &Inputs::default());
        assert_eq!(results, [(status, "readers".into())]);
    }
}
