//! The commands in `--help`, under the job that each is for.

use clap::Command;

const JOBS: &[(&str, &[&str])] = &[
    ("Start", &["login", "logout", "init", "doctor", "status"]),
    ("Look up access", &["who", "access", "list"]),
    (
        "Harden the account",
        &["check", "explain", "write", "sso", "key", "lake"],
    ),
    (
        "Joiners, movers and leavers",
        &["onboard", "move", "offboard", "roster", "directory"],
    ),
    (
        "Everyday changes",
        &[
            "grant", "revoke", "expire", "team", "pause", "resume", "webhook",
        ],
    ),
    (
        "Plan, apply and follow up",
        &["export", "plan", "apply", "undo", "history", "tasks"],
    ),
    ("Cost and activity", &["cost", "activity", "warehouse"]),
    (
        "Evidence for auditors",
        &["review", "snapshot", "diff", "report", "terraform"],
    ),
    ("Shell", &["completions", "man"]),
];

/// clap has headings for arguments, and none for commands.
pub fn grouped_by_job(grammar: Command) -> Command {
    let heading = *grammar.get_styles().get_header();
    let literal = *grammar.get_styles().get_literal();
    let mut commands = String::new();
    for (job, names) in JOBS {
        commands += &format!("{heading}{job}:{heading:#}\n");
        for command in names
            .iter()
            .filter_map(|name| grammar.find_subcommand(name))
        {
            let about = command.get_about().unwrap_or_default();
            commands += &format!("  {literal}{:<13}{literal:#}{about}\n", command.get_name());
        }
        commands.push('\n');
    }
    grammar.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{commands}\
         {heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    #[test]
    fn every_command_is_under_one_job() {
        let grammar = crate::cli::grammar();
        let commands = grammar.get_subcommands().map(clap::Command::get_name);
        let listed = super::JOBS
            .iter()
            .flat_map(|(_, names)| names.iter().copied());
        assert_eq!(
            listed.sorted().collect_vec(),
            commands.sorted().collect_vec()
        );
    }
}
